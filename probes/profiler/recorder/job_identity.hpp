#pragma once

#include <cstdint>

namespace perfloom::probe {

// The same number on all ranks of a job and on no other job, found without communication. It keeps
// apart jobs that share an output: those of one script, a job array, spawned children, an earlier crash.
std::uint64_t job_identity(int ranks);

}  // namespace perfloom::probe
