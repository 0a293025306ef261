// Holds samples out, inside the range and at its edges, to weigh the methods and to size the intervals.
#pragma once

#include "analysis/surrogate/space.hpp"

namespace perfloom::surrogate {

struct Fold {
  Indices kept;
  Indices held;
  std::optional<std::size_t> edge;                 // the parameter whose largest values are held out
  std::vector<std::vector<Estimate>> estimates{};  // of the held samples, for each member
};

std::vector<Fold> folds_of(const Training& training);

// How a sample fared when it was held out.
struct HeldOut {
  std::size_t sample;
  double error;  // of the prediction, relative
};

// Sets the errors, weights, intervals and growth of every group, given each one's estimated folds. Returns
// the errors inside the range.
std::vector<std::vector<HeldOut>> calibrate(std::vector<Group>& groups,
                                            const std::vector<Training>& trainings,
                                            const std::vector<std::vector<Fold>>& folds);

}  // namespace perfloom::surrogate
