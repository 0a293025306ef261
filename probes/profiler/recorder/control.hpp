// What MPI_Pcontrol controls: pauses, and regions.
#pragma once

#include <atomic>
#include <cstdint>

namespace perfloom::probe {

// In a pause, kPausedRegion's part of EntryKey::where; else 0.
inline std::atomic<std::uint64_t> paused_bits{0};

void start_measuring();
void stop_measuring();

// `second` is whatever followed the level. False if the call was meant for Perfloom alone.
bool obey_pcontrol(int level, const char* second);

}  // namespace perfloom::probe
