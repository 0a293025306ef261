#pragma once

#include "analysis/surrogate/trend_fit.hpp"

namespace perfloom::surrogate {

// Chooses the shape of the second term, learns a prior from all groups together and fits each under it.
std::vector<TrendFit> fit_trends(const std::vector<Training>& groups, Structure& structure, Prior& prior);

}  // namespace perfloom::surrogate
