#include "profiler/recorder/entry_table.hpp"

#include "profiler/recorder/image.hpp"
#include "profiler/recorder/modules.hpp"

namespace perfloom::probe {
namespace {

using format::Entry;
using format::EntryKey;

std::atomic<std::uint32_t> entries_in_rank{0};

// Keeps the top three bits, so a range spans at most a quarter of its lower bound.
EntryKey with_size_range(const EntryKey& key) {
  const int dropped = std::max(64 - std::countl_zero(key.size()) - 3, 0);
  if (dropped == 0) return key;
  return EntryKey::of(key.call(), key.flags() | format::kSizeRange, key.peer(), key.where,
                      key.bytes >> dropped << dropped);
}

EntryKey with_merged_peers(const EntryKey& key) {
  return key.peer() < 0 ? key
                        : EntryKey::of(key.call(), key.flags(), format::kMergedPeers, key.where, key.bytes);
}

}  // namespace

Entry*& EntryTable::slot_for(const EntryKey& key) {
  std::size_t at = home(key);
  while (slots_[at] != &vacant_ && slots_[at]->key != key) at = (at + 1) & (capacity() - 1);
  return slots_[at];
}

bool EntryTable::grow() {
  constexpr int kFirstShift = 64 - 11;
  const std::span old(slots_, capacity());
  const int shift = std::min(shift_ - 1, kFirstShift);
  auto* slots = static_cast<Entry**>(std::malloc(sizeof(void*) << (64 - shift)));
  if (slots == nullptr) {
    image.give_up(ENOMEM);
    return false;
  }
  slots_ = slots;
  shift_ = shift;
  std::fill_n(slots_, capacity(), &vacant_);
  for (Entry* entry : old) {
    if (entry != &vacant_) slot_for(entry->key) = entry;
  }
  if (old.data() != first_slots_.data()) std::free(old.data());
  return true;
}

Entry& EntryTable::find_or_add(std::uint64_t what, std::uint64_t where, std::uint64_t bytes) {
  EntryKey key{what, where, bytes};
  if (key.region() == kPausedRegion) return vacant_;
  Entry* entry = slot_for(key);
  if (entry != &vacant_) return *entry;
  const std::uint32_t entries = entries_in_rank.load(std::memory_order_relaxed);
  if (entries >= kMaxExactEntries) entry = slot_for(key = with_size_range(key));
  if (entry == &vacant_ && entries >= kMaxEntriesWithPeers) entry = slot_for(key = with_merged_peers(key));
  if (entry != &vacant_ || !image.recording()) return *entry;

  if (2 * (size_ + 1) >= capacity() && !grow()) return vacant_;
  note_module(key.address());
  entry = image.add(Entry{key, 0, 0, 0, UINT64_MAX, 0});
  if (entry == nullptr) return vacant_;
  slot_for(key) = entry;
  ++size_;
  ++entries_in_rank;
  return *entry;
}

}  // namespace perfloom::probe
