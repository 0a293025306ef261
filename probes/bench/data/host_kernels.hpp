// Work on memory that the CPU can touch.
#pragma once

#include "bench/data/payload.hpp"

namespace perfloom::bench {

void fill_on_host(const Piece& piece);
bool matches_on_host(const Piece& piece);
void move_on_host(const Move& move);

// to = first + 3 * second, lane by lane.
void triad_on_host(std::byte* to, const std::byte* first, const std::byte* second, std::size_t bytes);

// Writes the range back to memory and drops it from every CPU cache. Does nothing unless kCanFlush.
void flush_from_caches(const std::byte* data, std::size_t bytes);

#if defined(__x86_64__) || defined(__aarch64__) || defined(__powerpc64__)
constexpr bool kCanFlush = true;
#else
constexpr bool kCanFlush = false;
#endif

}  // namespace perfloom::bench
