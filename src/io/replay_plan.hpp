// From a profile to the plan of its replay, which holds no name, command or call site.
#pragma once

#include <filesystem>

#include "format/replay_plan.hpp"
#include "model/ensemble.hpp"

namespace perfloom {

// Throws an Error if the run has nothing that can be replayed.
format::ReplayPlan replay_plan_of(const Run& run);

std::string text_of(const format::ReplayPlan& plan);

bool is_replay_plan(const std::filesystem::path& path);

}  // namespace perfloom
