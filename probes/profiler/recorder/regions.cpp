#include "profiler/recorder/regions.hpp"

#include "profiler/recorder/clock.hpp"
#include "profiler/recorder/image.hpp"

namespace perfloom::probe {
namespace {

constexpr std::uint32_t kMaxRegions = 4096;
constexpr std::uint32_t kMaxDepth = 64;
constexpr std::size_t kMaxNameBytes = 256;
std::atomic<std::uint32_t> regions_in_rank{0};

std::string_view name_of(const format::Region& region) {
  return {reinterpret_cast<const char*>(&region + 1), region.head.text_bytes};
}

}  // namespace

Regions::Node* Regions::find_or_add_child(const char* name) {
  const std::string_view wanted(name, strnlen(name, kMaxNameBytes));
  for (Node* child = current_->first_child; child != nullptr; child = child->next_sibling) {
    if (name_of(*child->record) == wanted) return child;
  }
  std::uint32_t depth = 0;
  for (const Node* node = current_; node != &root_; node = node->parent) ++depth;
  if (depth >= kMaxDepth || regions_in_rank >= kMaxRegions) return nullptr;
  const auto parent = static_cast<std::uint32_t>(key_bits_ >> format::kRegionShift);
  format::Region* record = image.add(format::Region{{}, ++regions_in_rank, parent, 0, 0, 0}, {wanted});
  auto* child = static_cast<Node*>(record != nullptr ? std::malloc(sizeof(Node)) : nullptr);
  if (child == nullptr) return nullptr;
  *child = {record, current_, nullptr, current_->first_child, CounterTotals::make(record->id)};
  return current_->first_child = child;
}

void Regions::move_to(Node* node) {
  current_ = node;
  key_bits_ = node == &root_ ? 0 : std::uint64_t{node->record->id} << format::kRegionShift;
}

void Regions::begin(const char* name) {
  Node* child =
      dropped_depth_ == 0 ? find_or_add_child(name != nullptr && *name != '\0' ? name : "unnamed") : nullptr;
  if (child == nullptr) {
    ++dropped_depth_;
    image.set_flag(format::kRegionsDropped);
    return;
  }
  ++child->record->visits;
  if (child->counters != nullptr) child->counters->open();
  child->record->opened_tick = image.header().unpaused(now());
  move_to(child);
}

void Regions::end() {
  if (dropped_depth_ > 0) {
    --dropped_depth_;
  } else if (current_ != &root_) {
    format::Region& record = *current_->record;
    record.total_ticks += std::max(image.header().unpaused(now()), record.opened_tick) - record.opened_tick;
    record.opened_tick = 0;
    if (current_->counters != nullptr) current_->counters->close();
    move_to(current_->parent);
  }
}

bool Regions::may_be_in(std::string_view name) const {
  return dropped_depth_ > 0 || (current_ != &root_ && name_of(*current_->record) == name);
}

void Regions::end_all() {
  dropped_depth_ = 0;
  while (current_ != &root_) end();
}

}  // namespace perfloom::probe
