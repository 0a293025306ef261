#pragma once

#include <string>
#include <string_view>

namespace perfloom {

// A path under which this process, and the program that it becomes, can read the text. It needs no disk, and
// leaves nothing behind.
std::string memory_file(std::string_view text);

}  // namespace perfloom
