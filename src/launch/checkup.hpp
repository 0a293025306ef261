// What this installation can use on this machine.
#pragma once

#include <string>
#include <vector>

namespace perfloom {

struct Checkup {
  std::string subject;
  std::string state;
  std::string remedy{};  // empty if nothing is missing
};

std::vector<Checkup> check_installation();

}  // namespace perfloom
