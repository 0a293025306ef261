#pragma once

#include <unistd.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstring>

#include "format/environment.hpp"

namespace perfloom::probe {

// One write that bypasses the application's stdio. Only one rank a host speaks: the cause is usually
// the same for all, and the report names every rank that is missing.
template <class... Parts>
void warn(const char* pattern, Parts... parts) {
  if (!format::first_rank_on_host()) return;
  std::array<char, std::size_t{4} * PATH_MAX> text{};
  std::snprintf(text.data(), text.size(), pattern, parts...);
  dprintf(STDERR_FILENO, "perfloom: %s\n", text.data());
}

}  // namespace perfloom::probe
