#include "bench/harness/host_space.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "bench/data/host_kernels.hpp"
#include "bench/harness/system.hpp"
#include "bench/text.hpp"

namespace perfloom::bench {

std::byte* HostSpace::allocate(std::size_t bytes) {
  void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED) throw Refusal("cannot allocate ", bytes, " bytes: ", std::strerror(errno));
  if (node_ != nullptr && !topology_.place(data, bytes, *node_)) {
    munmap(data, bytes);
    throw Refusal("this system does not let memory be placed on ", node_->name);
  }
  return static_cast<std::byte*>(data);
}

void HostSpace::release(std::byte* data, std::size_t bytes) { munmap(data, bytes); }

std::size_t HostSpace::available() {
  if (available_ == 0) {
    available_ = free_host_memory();
    if (node_ != nullptr && node_->bytes > 0) available_ = std::min(available_, node_->bytes / 2);
  }
  return available_ / static_cast<std::size_t>(sharing_ranks_);
}

std::size_t HostSpace::in_use() { return resident_bytes(); }

void HostSpace::fill(std::span<const Piece> pieces) {
  for (const Piece& piece : pieces) fill_on_host(piece);
}

std::size_t HostSpace::first_bad(std::span<const Piece> pieces) {
  return static_cast<std::size_t>(std::find_if_not(pieces.begin(), pieces.end(), matches_on_host) -
                                  pieces.begin());
}

void HostSpace::copy(std::byte* to, const std::byte* from, std::size_t bytes) {
  std::memcpy(to, from, bytes);
}

void HostSpace::start(const Move& move) { move_on_host(move); }

}  // namespace perfloom::bench
