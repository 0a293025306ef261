// Yasin's top-down method (ISPASS 2014): where a core's issue slots go.
#pragma once

#include <array>

#include "model/region_ensemble.hpp"

namespace perfloom {

struct TopDown {
  enum Category : std::uint8_t { kRetiring, kBadSpeculation, kFrontEnd, kBackEnd, kCategories };

  std::array<double, kCategories> shares{};  // they add up to 1
  // The part of each that is heavy operations, mispredicted branches, fetch latency, and memory. NaN if
  // unknown.
  std::array<double, kCategories> first_parts{};
  bool is_sound = true;      // level 1 lies between 0 and 1
  bool was_clamped = false;  // level 2 did not
};

enum class Bottleneck : std::uint8_t { kMemory, kCore, kBackEnd, kFrontEnd, kBadSpeculation, kRetiring };

Bottleneck bottleneck_of(const TopDown& measured);
const char* name_of(Bottleneck bottleneck);
const char* advice_for(Bottleneck bottleneck);

// The mean of those that are sound, if any is.
std::optional<TopDown> mean_of(std::span<const TopDown> records);

// Reads Caliper's old fractions and new percentages, the topdown-* events, or the raw counters of a four-wide
// core.
class TopDownReader {
 public:
  explicit TopDownReader(const RegionEnsemble& ensemble);

  explicit operator bool() const;
  std::optional<TopDown> operator()(const RegionRun& run, std::size_t row) const;

 private:
  std::vector<std::vector<MetricColumn>> columns_;  // for each input, the metrics that may hold it
};

// By each region's name and by its path, over all runs.
std::map<std::string, Bottleneck, std::less<>> classify_regions(const RegionEnsemble& ensemble);

}  // namespace perfloom
