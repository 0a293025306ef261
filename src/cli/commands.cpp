#include "cli/commands.hpp"

#include <algorithm>
#include <iostream>
#include <sstream>

#include "io/inputs.hpp"
#include "report/render.hpp"

namespace perfloom {

void tell(std::string_view message) {
  std::istringstream lines{std::string(message)};
  for (std::string line; std::getline(lines, line);) std::cerr << "perfloom: " + terminal_safe(line) + "\n";
}

Ensemble load(const InputOptions& options) {
  Inputs inputs = read_inputs(options.paths, options.keep_going);
  for (const std::string& warning : inputs.warnings) tell(warning);
  return std::move(inputs.ensemble);
}

std::string extension_of(const std::filesystem::path& path) {
  std::string extension = path.extension().string().erase(0, 1);
  std::transform(extension.begin(), extension.end(), extension.begin(),
                 [](unsigned char c) { return std::tolower(c); });
  return extension;
}

}  // namespace perfloom
