#pragma once

#include "bench/harness/case.hpp"

namespace perfloom::bench {

// Runs a case at one size, on every rank of `team`, and gives all of them the same result. `serial` differs
// for each call, which makes the payloads differ.
Result measure(const Case& chosen, std::size_t size, Team& team, const Options& options,
               std::uint64_t serial);

}  // namespace perfloom::bench
