#pragma once

#include "analysis/surrogate/fit.hpp"
#include "report/data.hpp"

namespace perfloom {

// What web/surrogate.js draws of one group: its surface, slices and held-out errors.
Data::Object surrogate_pictures(const surrogate::Fit& fit, std::size_t group);

}  // namespace perfloom
