#include "bench/data/diagnosis.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <optional>
#include <span>

#include "bench/text.hpp"

namespace perfloom::bench {
namespace {

constexpr std::size_t kEvidenceBytes = 16;

bool holds(std::span<const std::byte> found, Payload payload, std::size_t offset) {
  return std::all_of(found.begin(), found.end(),
                     [&](std::byte byte) { return byte == payload.byte(offset++); });
}

// Modulo 2^32, by Newton's iteration; right for odd numbers.
std::uint32_t inverse(std::uint32_t number) {
  std::uint32_t result = number;
  for (int doubling = 0; doubling < 4; ++doubling) result *= 2 - number * result;
  return result;
}

// The offset in `payload` that the bytes come from, trying `likely` first.
std::optional<std::size_t> locate(std::span<const std::byte> found, Payload payload, std::size_t likely) {
  if (holds(found, payload, likely)) return likely;
  if (found.size() < 2 * kLaneBytes) return std::nullopt;  // any four bytes occur in any payload
  for (std::size_t skipped = 0; skipped < kLaneBytes; ++skipped) {
    std::uint32_t lane = 0;
    std::memcpy(&lane, &found[skipped], sizeof lane);
    const std::uint32_t index = (lane - payload.first) * inverse(payload.step);
    const std::size_t offset = index * kLaneBytes - skipped;
    if (holds(found, payload, offset)) return offset;
  }
  return std::nullopt;
}

std::string spelled(std::size_t offset, std::size_t slot_pitch) {
  return slot_pitch > 0 ? cat("offset ", offset % slot_pitch, " of slot ", offset / slot_pitch)
                        : cat("offset ", offset);
}

}  // namespace

const char* name_of(Fault fault) {
  constexpr std::array kNames{
      "none", "bit flip", "stale", "misplaced", "truncated", "overrun", "send buffer changed", "garbled"};
  return kNames.at(static_cast<std::size_t>(fault));
}

Diagnosis diagnose(const Piece& piece, const std::vector<Suspect>& suspects) {
  const Box& box = piece.region.box;
  Diagnosis result;
  std::size_t bad_bits = 0;
  std::size_t passed = 0;
  for_each_row(box, [&](const Position& row) {
    const std::byte* found = piece.base + offset_of(piece.region.layout, row);
    const std::size_t source = offset_of(piece.source, row);
    for (std::size_t at = 0; at < box.width; ++at, ++passed) {
      const auto difference = std::to_integer<unsigned>(found[at] ^ piece.payload.byte(source + at));
      if (difference != 0 && result.bad_bytes++ == 0) result.first_bad = passed;
      bad_bits += static_cast<std::size_t>(std::popcount(difference));
    }
  });
  const auto conclude = [&](Fault fault, std::string detail) {
    result.fault = fault;
    result.detail = std::move(detail);
    return result;
  };
  if (result.bad_bytes == 0) return conclude(Fault::kStale, "");
  if (bad_bits == 8 * result.bad_bytes) return conclude(Fault::kTruncated, "they were never written");

  const Position first = position_of(box, result.first_bad);
  const std::size_t wanted_offset = offset_of(piece.source, first);
  const std::span<const std::byte> evidence(piece.base + offset_of(piece.region.layout, first),
                                            std::min(kEvidenceBytes, box.width - first.in_row));
  for (const Suspect& suspect : suspects) {
    const auto offset = locate(evidence, suspect.payload, wanted_offset);
    if (offset && (bad_bits > 1 || evidence.size() >= kLaneBytes))
      return conclude(suspect.fault,
                      cat("they are from ", spelled(*offset, suspect.slot_pitch), " in ", suspect.name));
  }
  if (bad_bits <= 2 * result.bad_bytes) return conclude(Fault::kBitFlip, cat("wrong bits: ", bad_bits));
  return conclude(Fault::kGarbled, "they belong to no recent message");
}

}  // namespace perfloom::bench
