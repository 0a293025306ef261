#pragma once

#include <filesystem>
#include <functional>
#include <ostream>
#include <vector>

namespace perfloom {

// Writes to standard output if `path` is empty. A file appears under its name only once it is whole. Several
// threads may call it at once.
void write_output(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write);

// None of the files appears until all are whole. `write` gets the index of each.
void write_outputs(const std::vector<std::filesystem::path>& paths,
                   const std::function<void(std::size_t, std::ostream&)>& write);

// Throws unless a profile can be written to `output` (a file, or a folder ending in '/') without
// destroying anything but an earlier profile.
void require_profile_destination(const std::filesystem::path& output);

}  // namespace perfloom
