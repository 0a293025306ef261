#pragma once

#include "bench/harness/case.hpp"

namespace perfloom::bench {

// The sentences that end a run: what passed, what to distrust, what was skipped and why, and which way won.
std::vector<std::string> conclusions(const std::vector<Result>& results);

}  // namespace perfloom::bench
