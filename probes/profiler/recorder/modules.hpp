#pragma once

#include <cstdint>

namespace perfloom::probe {

// Stores the path and build id of the program or library that holds `address`, unless that is done.
void note_module(std::uint64_t address);

}  // namespace perfloom::probe
