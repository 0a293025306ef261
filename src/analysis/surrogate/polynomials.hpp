// The methods poly, hyppo and knn: polynomials through all samples or through the nearest ones.
#pragma once

#include "analysis/surrogate/space.hpp"

namespace perfloom::surrogate {

// One surface, of the degree that predicts left-out samples best.
std::vector<Estimate> predict_surface(const Training& training, const std::vector<Site>& sites);
std::size_t surface_degree(const Training& training);

// A polynomial through each site's neighbours: their mean (knn), or of the degree that predicts them best
// (hyppo).
std::vector<Estimate> predict_locally(const Training& training, Method method, std::size_t neighbours,
                                      const std::vector<Site>& sites);
// The count that predicts left-out samples best.
std::size_t choose_neighbours(const Training& training, Method method);

}  // namespace perfloom::surrogate
