// What two sets of runs measured, matched by name.
#pragma once

#include "analysis/ensemble/study_options.hpp"
#include "model/ensemble.hpp"

namespace perfloom {

struct ComparedSide {
  std::vector<double> values;  // one for each repeat
  // The interval that a benchmark gives its own figure.
  std::optional<std::pair<double, double>> interval{};
};

struct ComparedItem {
  const char* kind;  // region, call or case
  std::string name;
  std::string where;  // the parameters or the size
  ComparedSide base{};
  ComparedSide next{};
  bool has_children = false;
};

struct ComparedItems {
  std::deque<ComparedItem> items;
  std::string metric;
  bool is_seconds = true;
  bool are_benchmarks = false;
  std::vector<std::string> warnings{};
};

// Runs are matched by the parameters that vary within a side. Throws if the sides are of different kinds.
ComparedItems match_items(const Ensemble& base, const Ensemble& next, const StudyOptions& options);

}  // namespace perfloom
