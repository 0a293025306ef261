// Numbers as spreadsheets spell them: "1,234.5", "1 234,5", "45%".
#pragma once

#include <optional>
#include <string_view>

#include "model/table.hpp"

namespace perfloom {

// As programs write it: whole if it can be, and missing if the text is none.
Cell plain_number(std::string_view text);

// `decimal_mark` is '.' or ','; the other of the two, or a space, may part the thousands.
Cell spelled_number(std::string_view text, char decimal_mark);

}  // namespace perfloom
