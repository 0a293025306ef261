#pragma once

#include <functional>

namespace perfloom {

// Gives the exit status of `program`. Whatever else ends it, the cause is told and no partial file stays.
int run_to_an_orderly_end(const std::function<int()>& program);

}  // namespace perfloom
