// What the operating system knows of this rank.
#pragma once

namespace perfloom::probe {

// Host, command, CPU binding and performance settings.
void record_process_start();

// Turned on and off in turn.
void count_cpu_time(bool counts);

// CPU time since the start, peak memory and OpenMP threads.
void record_process_end();

}  // namespace perfloom::probe
