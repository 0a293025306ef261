#pragma once

#include <filesystem>
#include <functional>
#include <ostream>

namespace perfloom {

// Writes to standard output if `path` is empty. A file appears under its name only once it is whole.
void write_output(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write);

// Throws unless a profile can be written to `output` (a file, or a folder ending in '/') without
// destroying anything but an earlier profile.
void require_profile_destination(const std::filesystem::path& output);

}  // namespace perfloom
