// What MPI_Pcontrol controls: pauses, and regions.
#pragma once

#include <atomic>
#include <cstdint>

namespace perfloom::probe {

// In a pause, kPausedRegion's part of EntryKey::where; else 0.
inline std::atomic<std::uint64_t> paused_bits{0};

// The end of the last pause, or the largest tick during one.
inline std::atomic<std::uint64_t> measured_since{0};

// The time of a call that began before `measured_since`, less the pauses that other threads made in it.
[[gnu::cold]] std::uint64_t ticks_outside_pauses(std::uint64_t start, std::uint64_t end);

void start_measuring();
void stop_measuring();

// `second` is whatever followed the level. False if the call was meant for Perfloom alone.
bool obey_pcontrol(int level, const char* second);

}  // namespace perfloom::probe
