// Metadata taken from the runs' paths, by a pattern such as "custom_{ranks}_{size}".
#pragma once

#include "model/region_ensemble.hpp"

namespace perfloom {

class PathPattern {
 public:
  // Throws unless the pattern is empty or well formed.
  explicit PathPattern(std::string_view pattern);

  [[nodiscard]] bool matches(const std::string& path) const {
    return names_.empty() || match(path).has_value();
  }
  // To runs whose paths match. A field is a number if it is one in every path.
  void add_fields(Ensemble& ensemble) const;

 private:
  using Match = std::vector<std::string_view>;

  [[nodiscard]] std::optional<std::vector<std::string>> match(const std::string& path) const;
  [[nodiscard]] std::optional<Match> match_at(std::string_view rest) const;

  std::vector<std::string> names_;     // empty for a `*`
  std::vector<std::string> literals_;  // before, between and after them
  std::string folder_;
};

}  // namespace perfloom
