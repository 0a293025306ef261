#pragma once

#include <cstddef>
#include <functional>

namespace perfloom {

// Calls `work` for each index below `count`, on all usable cores. Loops may nest. An exception reaches the
// caller.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work);

// Holds for the rest of the process.
void limit_threads(std::size_t most);

}  // namespace perfloom
