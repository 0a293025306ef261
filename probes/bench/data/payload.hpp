// What messages hold: 32-bit lanes in arithmetic progression. Each lane tells its own offset, a vector
// takes one addition to make, and sums and complements of payloads are payloads again.
#pragma once

#include "bench/data/geometry.hpp"

namespace perfloom::bench {

constexpr std::size_t kLaneBytes = 4;

struct Payload {
  std::uint32_t first = 0;
  std::uint32_t step = 0;

  [[nodiscard]] PERFLOOM_SHARED std::uint32_t lane(std::size_t index) const {
    return first + step * static_cast<std::uint32_t>(index);
  }
  [[nodiscard]] PERFLOOM_SHARED std::byte byte(std::size_t offset) const {
    return static_cast<std::byte>(lane(offset / kLaneBytes) >> (offset % kLaneBytes * 8));
  }
  // Differs in every bit, so no missing byte can pass by chance.
  [[nodiscard]] Payload poison() const { return {~first, 0U - step}; }
  Payload operator+(Payload other) const { return {first + other.first, step + other.step}; }
};

// The step is odd, so no lane repeats within 16 GiB. The lowest byte is not left to chance, so that even
// one-byte messages differ between neighbouring iterations, senders and slots.
inline Payload payload_for(std::uint64_t iteration, int sender, int stream) {
  const auto who = static_cast<std::uint64_t>(sender) << 24 | static_cast<std::uint64_t>(stream);
  std::uint64_t bits = (iteration + 1) * 0x9E3779B97F4A7C15 ^ (who + 1) * 0xD1B54A32D192ED03;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  bits ^= bits >> 31;
  const auto low =
      static_cast<std::uint8_t>(iteration + static_cast<std::uint64_t>(101 * sender + 59 * stream));
  return {(static_cast<std::uint32_t>(bits) & ~0xFFU) | low,
          (static_cast<std::uint32_t>(bits >> 32) & ~0xFFU) | 0x4D};
}

// A region of memory and what belongs in it: the bytes of `payload` at the offsets that `source` gives.
struct Piece {
  std::byte* base;
  Region region;
  Payload payload;
  Layout source;
};

}  // namespace perfloom::bench
