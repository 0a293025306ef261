// What the name of a Caliper attribute says about its values.
#pragma once

#include "model/region_ensemble.hpp"

namespace perfloom::caliper {

struct Attribute {
  std::string name;
  std::string alias;
  std::string unit;
  bool is_whole = false;
  bool is_aggregatable = false;
};

enum class Rule : std::uint8_t {
  kSum,
  kMinimum,
  kMaximum,
  kMean,
  kMeanByTime,
  kMeanByCount,
  kFirst,
  kAgreed  // the value if all records have the same, else none
};

struct TimeMeaning {
  enum class Over : std::uint8_t { kMeanOfRanks, kSum, kOther };

  Over over;
  std::optional<bool> is_inclusive;
  std::optional<double> seconds_per_unit;
  bool is_on_device;
};

struct MetricRules {
  Rule within_rank;  // for records that split the same ranks' time
  Rule across_ranks;
  ColumnRole role;
  std::optional<TimeMeaning> time;
};

MetricRules rules_of(const Attribute& attribute);

}  // namespace perfloom::caliper
