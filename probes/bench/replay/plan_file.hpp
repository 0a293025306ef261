#pragma once

#include <istream>

#include "format/replay_plan.hpp"

namespace perfloom::bench {

// Every rank, group and root of what it returns exists. Throws a Refusal that names the line.
format::ReplayPlan read_plan(std::istream& in, const std::string& name);

}  // namespace perfloom::bench
