#pragma once

#include <string_view>

namespace perfloom {

// Prints each line to standard error after the program's name.
void tell(std::string_view message);

}  // namespace perfloom
