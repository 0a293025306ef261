#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "bench/data/diagnosis.hpp"
#include "bench/data/host_kernels.hpp"
#include "bench/data/words.hpp"

namespace perfloom::bench {
namespace {

using Bytes = std::vector<std::byte>;
constexpr std::byte kUntouched{0xA5};

std::size_t any(std::size_t least, std::size_t most) {
  return *rc::gen::resize(100, rc::gen::inRange(least, most + 1));
}

Layout any_layout(const Box& box, std::size_t unit) {
  Layout layout{unit * any(0, 9)};
  std::size_t extent = box.width;
  for (int axis = 0; axis < kOuterAxes; ++axis) {
    layout.stride[axis] = extent + unit * any(0, 2);
    extent = layout.stride[axis] * box.count[axis];
  }
  return layout;
}

// A piece of any shape and alignment, in memory of its own.
struct Scene {
  std::size_t unit = *rc::gen::element<std::size_t>(1, 4, 8, 16);
  Box box{unit * any(1, 40), {any(1, 4), any(1, 3), any(1, 3)}};
  Region region{box, any_layout(box, unit)};
  Bytes memory = Bytes(region.end() + 32, kUntouched);
  Piece piece{memory.data(), region, payload_for(any(0, 999), 1, 2), any_layout(box, unit)};

  [[nodiscard]] std::size_t offset(std::size_t byte) const {
    return offset_of(region.layout, position_of(box, byte));
  }

  [[nodiscard]] Bytes expected() const {
    Bytes bytes(memory.size(), kUntouched);
    for_each_row(box, [&](const Position& row) {
      for (std::size_t at = 0; at < box.width; ++at)
        bytes[offset_of(region.layout, row) + at] = piece.payload.byte(offset_of(piece.source, row) + at);
    });
    return bytes;
  }

  [[nodiscard]] bool words_match() const {
    bool is_wrong = false;
    with_widest_word(alignment_bits(piece), [&](auto bytes) {
      for (std::size_t word = 0; word < box.bytes() / bytes; ++word)
        is_wrong |= is_word_wrong<bytes.value>(piece, word);
    });
    return !is_wrong;
  }
};

RC_GTEST_PROP(Payload, HostAndDeviceCodeFillTheSameBytesAndNoOthers, ()) {
  Scene scene;
  fill_on_host(scene.piece);
  RC_ASSERT(scene.memory == scene.expected());
  std::fill(scene.memory.begin(), scene.memory.end(), kUntouched);
  with_widest_word(alignment_bits(scene.piece), [&](auto bytes) {
    for (std::size_t word = 0; word < scene.box.bytes() / bytes; ++word)
      fill_word<bytes.value>(scene.piece, word);
  });
  RC_ASSERT(scene.memory == scene.expected());
}

RC_GTEST_PROP(Payload, AnyFlippedBitIsFoundAndLocated, ()) {
  Scene scene;
  fill_on_host(scene.piece);
  RC_ASSERT(matches_on_host(scene.piece) && scene.words_match());
  const std::size_t victim = any(0, scene.box.bytes() - 1);
  scene.memory[scene.offset(victim)] ^= std::byte{1} << any(0, 7);
  RC_ASSERT(!matches_on_host(scene.piece) && !scene.words_match());
  const Diagnosis found = diagnose(scene.piece, {{scene.piece.payload, Fault::kMisplaced, "itself"}});
  RC_ASSERT(found.fault == Fault::kBitFlip && found.first_bad == victim && found.bad_bytes == 1U);
}

RC_GTEST_PROP(Payload, PoisonDiffersInEveryByte, ()) {
  Scene scene;
  Piece poisoned = scene.piece;
  poisoned.payload = poisoned.payload.poison();
  fill_on_host(poisoned);
  const Diagnosis found = diagnose(scene.piece, {});
  RC_ASSERT(found.fault == Fault::kTruncated && found.bad_bytes == scene.box.bytes());
}

RC_GTEST_PROP(Payload, ShiftedDataTellsWhereItCameFrom, ()) {
  Bytes memory(64);
  const Payload payload = payload_for(any(0, 999), 3, 0);
  const std::size_t shift = any(1, 1 << 30);
  fill_on_host({memory.data(), range(0, 64), payload, {shift}});
  const Diagnosis found =
      diagnose({memory.data(), range(0, 64), payload, {}}, {{payload, Fault::kMisplaced, "it"}});
  RC_ASSERT(found.detail == "they are from offset " + std::to_string(shift + found.first_bad) + " in it");
}

RC_GTEST_PROP(Payload, EvenOneByteDiffersBetweenNeighbouringIterationsAndSenders, ()) {
  const std::size_t iteration = any(0, 1 << 30);
  const std::size_t offset = kLaneBytes * any(0, 1 << 20);
  const std::size_t apart = any(1, 255);
  const std::byte own = payload_for(iteration, 0, 0).byte(offset);
  RC_ASSERT(own != payload_for(iteration + apart, 0, 0).byte(offset));
  RC_ASSERT(own != payload_for(iteration, static_cast<int>(apart), 0).byte(offset));
}

RC_GTEST_PROP(Move, PackingOnTheHostAndUnpackingByWordsRestoresAPiece, ()) {
  Scene scene;
  fill_on_host(scene.piece);
  Bytes dense(scene.box.bytes());
  const auto [box, layout] = simplified(scene.region);
  move_on_host({box, dense.data(), packed(box), scene.memory.data(), layout});
  for (std::size_t byte = 0; byte < dense.size(); ++byte)
    RC_ASSERT(dense[byte] == scene.memory[scene.offset(byte)]);
  std::fill(scene.memory.begin(), scene.memory.end(), kUntouched);
  const Move unpack{scene.box, scene.memory.data(), scene.region.layout, dense.data(), packed(scene.box)};
  with_widest_word(alignment_bits(unpack), [&](auto bytes) {
    for (std::size_t word = 0; word < dense.size() / bytes; ++word) move_word<bytes.value>(unpack, word);
  });
  RC_ASSERT(scene.memory == scene.expected());
}

TEST(Chase, NoticesAWrongHop) {
  Bytes memory(1024);
  const Payload payload = payload_for(1, 0, 0);
  fill_on_host({memory.data(), range(0, memory.size()), payload, {}});
  const Piece hops{memory.data(), {{8, {8, 1, 1}}, {0, {128}}}, payload, {0, {128}}};
  EXPECT_TRUE(chase_rows(hops));
  memory[384] ^= std::byte{4};
  EXPECT_FALSE(chase_rows(hops));
}

}  // namespace
}  // namespace perfloom::bench
