// The GPUs that cases are made for, and why one may not run.
#pragma once

#include "bench/harness/machine.hpp"

namespace perfloom::bench::gpu {

// Without a GPU, one stands in, so that its cases can be listed.
inline std::vector<int> listed_gpus(Machine& machine) {
  return machine.gpus.absence().empty() ? machine.gpus.chosen(machine.options.gpus) : std::vector{0};
}

}  // namespace perfloom::bench::gpu
