// What varies among the runs of an ensemble.
#pragma once

#include "model/region_ensemble.hpp"

namespace perfloom {

using RunList = std::vector<const RegionRun*>;

struct Parameter {
  std::string name;
  std::vector<Value> values{};          // distinct and sorted; "missing" is one too
  std::vector<std::uint32_t> of_run{};  // places in `values`
  bool is_guess = false;                // a number in the runs' folders, whose meaning is unknown

  [[nodiscard]] bool is_numeric() const;
  [[nodiscard]] std::string text(std::uint32_t level) const;
  [[nodiscard]] double number(std::uint32_t level) const;
};

// The runs whose times can be trusted: profiles that are complete.
RunList complete_profiles(const RegionEnsemble& ensemble);

// Throws if no run has such metadata.
Parameter parameter_named(const RegionEnsemble& ensemble, const RunList& runs, const std::string& name);

// The fewest keys that tell the runs apart, after those in `first`. Keys that differ between repeats of one
// run (dates, hosts, results) are passed over, as are those named in `repeats` and those that follow from
// others.
std::vector<Parameter> find_parameters(const RegionEnsemble& ensemble, const RunList& runs,
                                       std::vector<Parameter> first = {},
                                       const std::vector<std::string>& repeats = {});

// Numbers the combinations of values in their sorted order.
struct Partition {
  explicit Partition(std::size_t runs) : of_run(runs) {}
  [[nodiscard]] Partition refined(const Parameter& parameter) const;

  std::vector<std::uint32_t> of_run;
  std::size_t count = 1;
};

}  // namespace perfloom
