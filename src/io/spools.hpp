// Finding spools, and turning those of a finished job into profiles.
#pragma once

#include <filesystem>

#include "model/ensemble.hpp"

namespace perfloom {

bool is_spool(const std::filesystem::path& path);

// The spools of jobs with this output (a file, or a folder ending in '/'), oldest first.
std::vector<std::filesystem::path> spools_of(const std::filesystem::path& output);

// Those among them whose probes were given this supervisor's token.
std::vector<std::filesystem::path> supervised_spools(const std::filesystem::path& output,
                                                     std::string_view token);

// Whether a rank may still write to it. Ranks on other hosts cannot be asked, so an unfinished one counts
// as alive unless the launcher has ended.
bool spool_in_use(const std::filesystem::path& spool, bool launcher_ended);

// Resolves call sites, writes the profile, deletes the spool, and returns the run under its new path.
// Only with `may_replace` does an existing file give way.
Run pack_spool(const std::filesystem::path& spool, const std::filesystem::path& output, bool may_replace);

}  // namespace perfloom
