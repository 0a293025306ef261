// Tells what was varied on purpose from what merely differs between runs.
#pragma once

#include "model/parameters.hpp"

namespace perfloom {

// The fewest keys that tell the runs apart, after those in `first`. Keys that differ between repeats of one
// run (dates, hosts, results) are passed over, as are those named in `repeats` and those that follow from
// others.
std::vector<Parameter> find_parameters(const RegionEnsemble& ensemble, const RunList& runs,
                                       std::vector<Parameter> first = {},
                                       const std::vector<std::string>& repeats = {});

// Makes the parameters after the first `fixed` better to draw, without changing which runs are repeats: takes
// a number in the folders' names where it forms a smaller grid, and adds a second axis that the first one
// implies.
void improve_axes(const RegionEnsemble& ensemble, const RunList& runs, std::vector<Parameter>& parameters,
                  std::size_t fixed);

}  // namespace perfloom
