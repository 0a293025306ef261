// The groups of cases that need no MPI.
#pragma once

#include "bench/harness/machine.hpp"

namespace perfloom::bench {

void add_host_cases(Machine& machine, Cases& cases);
void add_gpu_cases(Machine& machine, Cases& cases);
void add_gpu_runtime_cases(Machine& machine, Cases& cases);
// Plants each kind of fault in each kind of buffer.
void add_self_tests(Machine& machine, Cases& cases);

}  // namespace perfloom::bench
