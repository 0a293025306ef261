#pragma once

#include "profiler/interface.hpp"

namespace perfloom::probe {

// Loads the recorder that matches the MPI in this process and returns its wrappers. Without one it says
// why and returns null.
const Function* load_recorder();

}  // namespace perfloom::probe
