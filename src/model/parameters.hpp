// Metadata that varies among the runs of an ensemble.
#pragma once

#include <functional>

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

Parameter make_parameter(std::string name, std::size_t runs,
                         const std::function<const Value&(std::size_t)>& value_of);

// Throws if no run has such metadata.
Parameter parameter_named(const RegionEnsemble& ensemble, const RunList& runs, const std::string& name);

// The numbers that vary in texts that are otherwise the same, as "NOUN 1" and so on; nothing if the texts are
// not.
std::optional<std::vector<Parameter>> numbers_in(const std::vector<std::string_view>& texts,
                                                 std::string_view noun);

// Numbers the combinations of values in their sorted order.
struct Partition {
  explicit Partition(std::size_t runs) : of_run(runs) {}
  // By all parameters but the one at `except`.
  Partition(std::size_t runs, const std::vector<Parameter>& parameters, std::size_t except = SIZE_MAX);
  [[nodiscard]] Partition refined(const Parameter& parameter) const;

  std::vector<std::uint32_t> of_run;
  std::size_t count = 1;
};

}  // namespace perfloom
