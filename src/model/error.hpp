#pragma once

#include <fmt/format.h>

#include <stdexcept>

namespace perfloom {

constexpr int kBadInput = 2;  // the exit status after an Error

// Bad usage or bad input. The message names the file, the place, the cause and, where it can, a remedy.
class Error : public std::runtime_error {
 public:
  template <class... Parts>
  explicit Error(fmt::format_string<Parts...> pattern, Parts&&... parts)
      : std::runtime_error(fmt::format(pattern, std::forward<Parts>(parts)...)) {}
};

}  // namespace perfloom
