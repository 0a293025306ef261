// One thread's index of its entries in the image. Finding an entry takes no lock.
#pragma once

#include <cstdint>

#include "format/rank_image.hpp"

namespace perfloom::probe {

// Entries a rank, after which new ones merge their sizes into ranges, and then their peers too.
constexpr std::uint32_t kMaxExactEntries = 1U << 15;
constexpr std::uint32_t kMaxEntriesWithPeers = 1U << 18;

// What happens in a pause is still tracked, since a request may outlast it, but is counted nowhere.
constexpr std::uint16_t kPausedRegion = 0xFFFF;

class EntryTable {
 public:
  EntryTable() = default;
  EntryTable(const EntryTable&) = delete;
  EntryTable& operator=(const EntryTable&) = delete;

  // Always gives something to count in, even after the probe has given up.
  [[gnu::always_inline]] format::Entry& operator[](const format::EntryKey& key) {
    format::Entry* entry = slots_[home(key)];
    if (entry->key == key) [[likely]]
      return *entry;
    return find_or_add(key.what, key.where, key.bytes);
  }

 private:
  [[nodiscard]] std::size_t home(const format::EntryKey& key) const {
    constexpr std::uint64_t kGolden = 0x9e3779b97f4a7c15;
    constexpr std::uint64_t kOther = 0xd6e8feb86659fd93;
    return ((key.where ^ std::rotl(key.what, 20)) * kOther + key.bytes * kGolden) >> shift_;
  }
  [[nodiscard]] std::size_t capacity() const { return std::size_t{1} << (64 - shift_); }

  // The key comes in registers, so that the common path never stores it.
  format::Entry& find_or_add(std::uint64_t what, std::uint64_t where, std::uint64_t bytes);
  format::Entry*& slot_for(const format::EntryKey& key);
  bool grow();

  // Free slots point here, which spares the common path a test for null. Its key matches no call.
  format::Entry vacant_{};
  std::array<format::Entry*, 2> first_slots_{&vacant_, &vacant_};
  format::Entry** slots_ = first_slots_.data();
  int shift_ = 63;
  std::size_t size_ = 0;
};

}  // namespace perfloom::probe
