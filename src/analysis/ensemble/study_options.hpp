#pragma once

#include <string>
#include <vector>

namespace perfloom {

struct StudyOptions {
  std::vector<std::string> parameters{};  // others that vary are added
  std::vector<std::string> repeats{};
  std::string metric{};  // empty for inclusive seconds
};

}  // namespace perfloom
