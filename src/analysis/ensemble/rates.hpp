// Bytes and flops a second, over all ranks, of regions that state their work.
#pragma once

#include "analysis/ensemble/study.hpp"

namespace perfloom {

class Rates {
 public:
  explicit Rates(const Study& study);

  // Empty where they are unknown.
  [[nodiscard]] std::vector<Study::Summary> bytes(const Study::Region& region) const;
  [[nodiscard]] std::vector<Study::Summary> flops(const Study::Region& region) const;

 private:
  [[nodiscard]] double per_second(double per_rank, const RegionRun& run, std::size_t row) const;
  [[nodiscard]] double repetitions(const RegionRun& run, std::size_t row) const;

  const Study& study_;
  MetricColumn seconds_;
  MetricColumn bytes_;
  MetricColumn flops_;
  MetricColumn repetitions_;
  MetricColumn passes_;
  MetricColumn counted_flops_;
  std::vector<double> ranks_;  // for each run of the ensemble
};

// Whether the y axis is a size per rank, by its name or by how the regions' own problem sizes change with x.
bool size_is_per_rank(const Study& study);

}  // namespace perfloom
