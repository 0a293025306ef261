#pragma once

#include <string>
#include <vector>

namespace perfloom {

// For an error about an unknown name: "Did you mean 'a' or 'b'?" if some are close, else all or the first
// few.
std::string suggest_names(std::string_view unknown, const std::vector<std::string>& names);

// `*` stands for any text, and `?` for one character.
bool matches_pattern(std::string_view text, std::string_view pattern);

}  // namespace perfloom
