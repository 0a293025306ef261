#pragma once

#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <optional>
#include <vector>

#include "model/error.hpp"

namespace perfloom {

inline void require_range(const char* option, std::optional<std::int64_t> value, std::int64_t least,
                          std::int64_t most = std::numeric_limits<std::int32_t>::max()) {
  if (value && *value < least) throw Error("{} must be at least {}", option, least);
  if (value && *value > most) throw Error("{} may be at most {}", option, most);
}

inline void require_choice(const char* option, const std::string& value,
                           const std::vector<std::string>& choices) {
  if (std::find(choices.begin(), choices.end(), value) == choices.end())
    throw Error("{} has no '{}'. It takes {}.", option, value, fmt::join(choices, ", "));
}

}  // namespace perfloom
