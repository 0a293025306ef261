#include "bench/harness/arena.hpp"

#include <algorithm>

#include "bench/harness/options.hpp"
#include "bench/text.hpp"

namespace perfloom::bench {
namespace {

constexpr std::size_t kSmallestBlock = 2 * kMiB;
constexpr std::size_t kPage = 4 * kKiB;
constexpr std::size_t kCacheLine = 64;

}  // namespace

std::byte* Arena::allocate(std::size_t bytes) {
  if (pieces_ == 0) {
    used_ = 0;
    if (blocks_.size() > 1 || bytes > held_) {
      const std::size_t all = std::max(held_, bytes);
      release_blocks();
      add_block(all);
    }
  }
  const std::size_t alignment = bytes >= kPage ? kPage : kCacheLine;
  used_ = (used_ + alignment - 1) / alignment * alignment;
  if (used_ + bytes > blocks_.back().size()) add_block(bytes);
  ++pieces_;
  used_ += bytes;
  return blocks_.back().data() + used_ - bytes;
}

void Arena::release(std::byte* /*data*/, std::size_t /*bytes*/) { --pieces_; }

void Arena::add_block(std::size_t bytes) {
  bytes = std::max(bytes, kSmallestBlock);
  if (limit_ == 0) limit_ = usable_bytes(source_);
  if (held_ + bytes > limit_) throw Refusal(shortage_of_memory(held_ + bytes, limit_));
  blocks_.emplace_back(source_.allocate(bytes), bytes);
  held_ += bytes;
  used_ = 0;
}

void Arena::release_blocks() {
  for (const std::span<std::byte> block : blocks_) source_.release(block.data(), block.size());
  blocks_.clear();
  held_ = 0;
}

}  // namespace perfloom::bench
