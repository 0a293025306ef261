// Fits a replay into its budget. Each pass plays the same share of every segment, which keeps the traffic in
// proportion, and gives one estimate of the whole.
#pragma once

#include <functional>

#include "bench/harness/options.hpp"
#include "bench/replay/schedule.hpp"

namespace perfloom::bench {

// Indices for Segment::step_at.
struct Stretch {
  std::int64_t first = 0;
  std::int64_t count = 0;
};

// Alike on all ranks, which therefore take the same decisions.
struct PassTimes {
  std::vector<double> seconds;  // by segment; the mean over ranks
  double elapsed = 0;           // with filling and checking
};

// Plays a stretch of each segment.
using Pass = std::function<PassTimes(const std::vector<Stretch>&)>;

struct Estimates {
  // By sample and segment, for the whole segment. Each segment's are in rising order, so that the median of a
  // sum is the sum of the medians, and a disturbance of one segment does not spoil a pass's others.
  std::vector<std::vector<double>> seconds;
  double share = 0;  // of the profile that was played in all
};

Estimates sample_within_budget(const std::vector<Segment>& segments, const Options& options,
                               const Pass& pass);

}  // namespace perfloom::bench
