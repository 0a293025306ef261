// The work of one GPU thread on one word of a piece. It is plain code, and is tested on the host.
#pragma once

#include <type_traits>

#include "bench/data/payload.hpp"

namespace perfloom::bench {

template <std::size_t kBytes>
struct alignas(kBytes) Word {
  std::uint32_t lanes[kBytes / kLaneBytes];

  PERFLOOM_SHARED static Word of(Payload payload, std::size_t offset) {
    Word word{};
    for (std::size_t lane = 0; lane < kBytes / kLaneBytes; ++lane)
      word.lanes[lane] = payload.lane(offset / kLaneBytes + lane);
    return word;
  }
  [[nodiscard]] PERFLOOM_SHARED bool differs_from(const Word& other) const {
    std::uint32_t difference = 0;
    for (std::size_t lane = 0; lane < kBytes / kLaneBytes; ++lane)
      difference |= lanes[lane] ^ other.lanes[lane];
    return difference != 0;
  }
};

template <>
struct Word<1> {
  std::byte value;

  PERFLOOM_SHARED static Word of(Payload payload, std::size_t offset) { return {payload.byte(offset)}; }
  [[nodiscard]] PERFLOOM_SHARED bool differs_from(const Word& other) const { return value != other.value; }
};

template <std::size_t kBytes>
PERFLOOM_SHARED void fill_word(const Piece& piece, std::size_t index) {
  const Position at = position_of(piece.region.box, index * kBytes);
  *reinterpret_cast<Word<kBytes>*>(piece.base + offset_of(piece.region.layout, at)) =
      Word<kBytes>::of(piece.payload, offset_of(piece.source, at));
}

template <std::size_t kBytes>
PERFLOOM_SHARED bool is_word_wrong(const Piece& piece, std::size_t index) {
  const Position at = position_of(piece.region.box, index * kBytes);
  const Word<kBytes> found =
      *reinterpret_cast<const Word<kBytes>*>(piece.base + offset_of(piece.region.layout, at));
  return found.differs_from(Word<kBytes>::of(piece.payload, offset_of(piece.source, at)));
}

template <std::size_t kBytes>
PERFLOOM_SHARED void move_word(const Move& move, std::size_t index) {
  const Position at = position_of(move.box, index * kBytes);
  *reinterpret_cast<Word<kBytes>*>(move.to + offset_of(move.to_layout, at)) =
      *reinterpret_cast<const Word<kBytes>*>(move.from + offset_of(move.from_layout, at));
}

// Reads the first lane of each row of a box with one outer axis. Each address depends on the value before it,
// so the reads cannot overlap; a wrong value moves the next one by a lane at most. True if all were right.
PERFLOOM_SHARED inline bool chase_rows(const Piece& piece) {
  std::uint32_t last = 0;
  std::uint32_t all = 0;
  for (std::size_t row = 0; row < piece.region.box.count[0]; ++row) {
    const Position at{last & kLaneBytes, {row, 0, 0}};
    last = *reinterpret_cast<const volatile std::uint32_t*>(piece.base + offset_of(piece.region.layout, at)) ^
           piece.payload.lane(offset_of(piece.source, at) / kLaneBytes);
    all |= last;
  }
  return all == 0;
}

// The bits of all that is added up to a row's address.
inline std::size_t address_bits(const void* base, const Box& box, const Layout& layout) {
  std::size_t bits = reinterpret_cast<std::uintptr_t>(base) + layout.offset;
  for (int axis = 0; axis < kOuterAxes; ++axis) bits |= box.count[axis] > 1 ? layout.stride[axis] : 0;
  return bits;
}

// Calls `use` with the widest word that these bits leave aligned, as an integral_constant.
template <class Use>
void with_widest_word(std::size_t bits, Use use) {
  if (bits % 16 == 0) return use(std::integral_constant<std::size_t, 16>());
  if (bits % 8 == 0) return use(std::integral_constant<std::size_t, 8>());
  if (bits % 4 == 0) return use(std::integral_constant<std::size_t, 4>());
  use(std::integral_constant<std::size_t, 1>());
}

inline std::size_t alignment_bits(const Piece& piece) {
  const Box& box = piece.region.box;
  return box.width | address_bits(piece.base, box, piece.region.layout) |
         address_bits(nullptr, box, piece.source) % kLaneBytes;
}

inline std::size_t alignment_bits(const Move& move) {
  return move.box.width | address_bits(move.to, move.box, move.to_layout) |
         address_bits(move.from, move.box, move.from_layout);
}

}  // namespace perfloom::bench
