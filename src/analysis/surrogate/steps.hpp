// Finds where the metric jumps: at each multiple of a core count, or once, as at a change of protocol.
#pragma once

#include "analysis/surrogate/space.hpp"

namespace perfloom::surrogate {

// Gives the diagonal and the steps: those that are `given` or, without any, those that make the samples much
// likelier than a smooth surface does.
Structure find_structure(const std::vector<Training>& groups, const std::optional<std::vector<Step>>& given);

// The first jump of each of the model's steps in a group, as a difference of warped values.
Vector jumps_of(const Space& space, const Structure& structure, const Training& training,
                const Process& process);

}  // namespace perfloom::surrogate
