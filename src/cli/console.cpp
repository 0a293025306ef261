#include "cli/console.hpp"

#include <cstdlib>
#include <iostream>
#include <sstream>

#include "report/render.hpp"

namespace perfloom {

void tell(std::string_view message) {
  std::istringstream lines{std::string(message)};
  for (std::string line; std::getline(lines, line);) std::cerr << "perfloom: " + terminal_safe(line) + "\n";
}

void finish(int status) {
  std::cout.flush();
  std::_Exit(status);
}

}  // namespace perfloom
