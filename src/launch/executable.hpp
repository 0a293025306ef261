// What can be told about a command before it runs.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace perfloom {

// Throws if the command cannot start, or names a program with its MPI linked in, where no probe can reach.
void require_profilable(const std::vector<std::string>& command);

// The first word of the command that names a statically linked program.
std::optional<std::string> find_static_program(const std::vector<std::string>& command);

}  // namespace perfloom
