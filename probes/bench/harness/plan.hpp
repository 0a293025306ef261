// Which cases run at which sizes, settled and agreed before anything is measured.
#pragma once

#include "bench/harness/case.hpp"

namespace perfloom::bench {

struct Planned {
  const Case* of;
  std::vector<std::size_t> sizes;
  std::string obstacle;  // if not empty, the case is skipped
};

// Those that --filter leaves.
std::vector<const Case*> matching(const Cases& cases, const Options& options);

// Throws a Refusal, on all ranks alike, if nothing matches or can run, or a size does not fit.
std::vector<Planned> plan(const Cases& cases, const Options& options, Team& world);

}  // namespace perfloom::bench
