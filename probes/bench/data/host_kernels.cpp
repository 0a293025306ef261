#include "bench/data/host_kernels.hpp"

#include <cstring>

#ifdef __x86_64__
#include <cpuid.h>
#define PERFLOOM_VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define PERFLOOM_VECTORISED
#endif

namespace perfloom::bench {
namespace {

using Lanes = std::uint32_t __attribute__((vector_size(32), aligned(1), may_alias));
using Lane = std::uint32_t __attribute__((aligned(1), may_alias));
constexpr std::uint32_t kLanesPerVector = sizeof(Lanes) / kLaneBytes;

// Calls `visit(place, wanted)` over a piece in vectors, lanes and bytes.
template <class Visit>
[[gnu::always_inline]] inline void walk(const Piece& piece, Visit visit) {
  const Payload payload = piece.payload;
  const Region region = piece.region;
  const Layout source = piece.source;
  const Lanes ramp = Lanes{0, 1, 2, 3, 4, 5, 6, 7} * payload.step;
  for (std::size_t third = 0; third < region.box.count[2]; ++third) {
    for (std::size_t second = 0; second < region.box.count[1]; ++second) {
      for (std::size_t first = 0; first < region.box.count[0]; ++first) {
        const Position row{0, {first, second, third}};
        std::byte* at = piece.base + offset_of(region.layout, row);
        std::size_t offset = offset_of(source, row);
        const std::size_t end = offset + region.box.width;
        for (; offset < end && offset % kLaneBytes != 0; ++offset) visit.byte(at++, payload.byte(offset));
        Lanes wanted = ramp + payload.lane(offset / kLaneBytes);
#pragma GCC unroll 4
        for (; offset + sizeof(Lanes) <= end; offset += sizeof(Lanes), at += sizeof(Lanes)) {
          visit.lanes(at, wanted);
          wanted += payload.step * kLanesPerVector;
        }
        for (; offset + kLaneBytes <= end; offset += kLaneBytes, at += kLaneBytes)
          visit.lane(at, payload.lane(offset / kLaneBytes));
        for (; offset < end; ++offset) visit.byte(at++, payload.byte(offset));
      }
    }
  }
}

struct Write {
  static void lanes(std::byte* at, const Lanes& wanted) { *reinterpret_cast<Lanes*>(at) = wanted; }
  static void lane(std::byte* at, std::uint32_t wanted) { *reinterpret_cast<Lane*>(at) = wanted; }
  static void byte(std::byte* at, std::byte wanted) { *at = wanted; }
};

struct Compare {
  Lanes wide{};
  std::uint32_t narrow = 0;

  void lanes(const std::byte* at, const Lanes& wanted) {
    wide |= *reinterpret_cast<const Lanes*>(at) ^ wanted;
  }
  void lane(const std::byte* at, std::uint32_t wanted) {
    narrow |= *reinterpret_cast<const Lane*>(at) ^ wanted;
  }
  void byte(const std::byte* at, std::byte wanted) { narrow |= std::to_integer<std::uint32_t>(*at ^ wanted); }
};

// A constant width makes the copy of a short row a load and a store, as in an application's own loop.
template <std::size_t kWidth>
void move_rows(const Move move) {
  for_each_row(move.box, [&](const Position& row) {
    std::memcpy(move.to + offset_of(move.to_layout, row), move.from + offset_of(move.from_layout, row),
                kWidth > 0 ? kWidth : move.box.width);
  });
}

}  // namespace

PERFLOOM_VECTORISED void fill_on_host(const Piece& piece) { walk(piece, Write()); }

PERFLOOM_VECTORISED bool matches_on_host(const Piece& piece) {
  Compare differences;
  walk<Compare&>(piece, differences);
  for (std::uint32_t lane = 0; lane < kLanesPerVector; ++lane) differences.narrow |= differences.wide[lane];
  return differences.narrow == 0;
}

PERFLOOM_VECTORISED void triad_on_host(std::byte* to, const std::byte* first, const std::byte* second,
                                       std::size_t bytes) {
  for (std::size_t at = 0; at < bytes / sizeof(Lanes); ++at) {
    reinterpret_cast<Lanes*>(to)[at] =
        reinterpret_cast<const Lanes*>(first)[at] + 3 * reinterpret_cast<const Lanes*>(second)[at];
  }
}

void move_on_host(const Move& move) {
  switch (move.box.width) {
    case 8: return move_rows<8>(move);
    case 16: return move_rows<16>(move);
    case 24: return move_rows<24>(move);
    case 32: return move_rows<32>(move);
    default: return move_rows<0>(move);
  }
}

void flush_from_caches(const std::byte* data, std::size_t bytes) {
  constexpr std::uintptr_t kSmallestLine = 64;
  const auto each_line = [&](auto flush) {
    const auto begin = reinterpret_cast<std::uintptr_t>(data);
    for (auto line = begin / kSmallestLine * kSmallestLine; line < begin + bytes; line += kSmallestLine)
      flush(line);
  };
#if defined(__x86_64__)
  static const bool has_fast_flush = [] {
    unsigned unused = 0;
    unsigned features = 0;
    return __get_cpuid_count(7, 0, &unused, &features, &unused, &unused) != 0 &&
           (features & bit_CLFLUSHOPT) != 0;
  }();
  if (has_fast_flush) {
    each_line([](std::uintptr_t line) { asm volatile("clflushopt (%0)" : : "r"(line) : "memory"); });
  } else {
    each_line([](std::uintptr_t line) { asm volatile("clflush (%0)" : : "r"(line) : "memory"); });
  }
  asm volatile("mfence" : : : "memory");
#elif defined(__aarch64__)
  each_line([](std::uintptr_t line) { asm volatile("dc civac, %0" : : "r"(line) : "memory"); });
  asm volatile("dsb sy" : : : "memory");
#elif defined(__powerpc64__)
  each_line([](std::uintptr_t line) { asm volatile("dcbf 0, %0" : : "r"(line) : "memory"); });
  asm volatile("sync" : : : "memory");
#else
  each_line([](std::uintptr_t /*line*/) {});
#endif
}

}  // namespace perfloom::bench
