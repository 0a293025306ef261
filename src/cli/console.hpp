#pragma once

#include <string_view>

namespace perfloom {

// Prints each line to standard error after the program's name.
void tell(std::string_view message);

// Ends the process once its output is written. Freeing a large ensemble piece by piece would take a tenth of
// the time.
[[noreturn]] void finish(int status);

}  // namespace perfloom
