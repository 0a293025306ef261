#pragma once

#include "bench/harness/machine.hpp"

namespace perfloom::bench {

constexpr int kCheckFailed = 1;
constexpr int kBadUsage = 2;

// Lists or runs the cases on all ranks, and returns the exit status.
int sweep(const Cases& cases, Machine& machine, Team& world);

// Parses the command line and calls `body`. Tells of a Refusal once for the whole job.
int run_program(int argc, char** argv, const std::function<int(Machine&)>& body);

}  // namespace perfloom::bench
