// The parts of a replay's plan that come from each kind of call.
#pragma once

#include "io/replay_plan.hpp"

namespace perfloom {

// Each call's name as the plan spells it: "reduce-scatter" for MPI_Reduce_scatter_c.
std::vector<std::string> plain_call_names(const MpiProfile& profile);

void add_message_flows(const Run& run, format::ReplayPlan& plan);
void add_access_flows(const Run& run, format::ReplayPlan& plan);
void add_collective_flows(const Run& run, format::ReplayPlan& plan);

}  // namespace perfloom
