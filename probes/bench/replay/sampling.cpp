#include "bench/replay/sampling.hpp"

#include <cmath>

namespace perfloom::bench {
namespace {

constexpr std::size_t kPasses = 12;
constexpr double kGrowth = 4;
constexpr double kTrialShare = 0.02;  // of the budget
// The median of passes with fewer steps would miss the costly ones.
constexpr std::int64_t kFewestSteps = 8;

class Sampler {
 public:
  Sampler(const std::vector<Segment>& segments, const Options& options, const Pass& pass)
      : segments_(segments), options_(options), pass_(pass), played_(segments.size()) {}

  Estimates take() {
    // The first step of a way has all its lanes, so this also makes every connection.
    play(0, true);
    const double opening = spent_;
    const auto share_per_second = [&] { return share_ / (spent_ - opening); };
    std::int64_t longest = 1;
    for (const Segment& segment : segments_) longest = std::max(longest, segment.steps());
    do play(std::min(1.0, kGrowth * std::max(share_, 0.5 / static_cast<double>(longest))), false);
    while (share_ < 1 && spent_ - opening < kTrialShare * options_.budget_seconds);

    const std::size_t wanted = options_.iterations > 0 ? options_.iterations : kPasses;
    const auto next_share = [&] {
      const double seconds = (options_.budget_seconds - spent_) / static_cast<double>(wanted - taken_.size());
      return std::clamp(seconds * share_per_second(), 0.0, 1.0);
    };
    // Whole passes from a whole start leave the traffic an exact multiple of the original's.
    if (next_share() == 1 && share_ < 1) play(1, false);
    while (taken_.size() < wanted) {
      const double share = next_share();
      taken_.push_back(play(share_ + share, taken_.empty() || options_.iterations > 0));
      if (options_.iterations == 0 && spent_ >= options_.budget_seconds) break;
    }
    return estimates();
  }

 private:
  struct Taken {
    std::vector<Stretch> stretches;
    std::vector<double> seconds;
  };

  Taken play(double up_to_share, bool needs_every_segment) {
    share_ = up_to_share;
    std::vector<Stretch> stretches;
    for (std::size_t at = 0; at < segments_.size(); ++at) {
      const std::int64_t end = std::llround(share_ * static_cast<double>(segments_[at].steps()));
      stretches.push_back(
          {played_[at], std::max<std::int64_t>(end - played_[at], needs_every_segment ? 1 : 0)});
      played_[at] += stretches.back().count;
    }
    PassTimes times = pass_(stretches);
    spent_ += std::max(times.elapsed, 1e-9);
    return {std::move(stretches), std::move(times.seconds)};
  }

  [[nodiscard]] Estimates estimates() const {
    Estimates all{std::vector<std::vector<double>>(taken_.size()), share_};
    for (std::size_t at = 0; at < segments_.size(); ++at) {
      const std::int64_t steps = segments_[at].steps();
      const auto whole = [&](double seconds, std::int64_t count) {
        return seconds * static_cast<double>(steps) / static_cast<double>(count);
      };
      double pooled_seconds = 0;
      std::int64_t pooled_count = 0;
      for (const Taken& taken : taken_) {
        pooled_seconds += taken.seconds[at];
        pooled_count += taken.stretches[at].count;
      }
      std::vector<double> seconds;
      for (const Taken& taken : taken_) {
        const std::int64_t count = taken.stretches[at].count;
        seconds.push_back(count >= std::min(steps, kFewestSteps) ? whole(taken.seconds[at], count)
                                                                 : whole(pooled_seconds, pooled_count));
      }
      std::sort(seconds.begin(), seconds.end());
      for (std::size_t sample = 0; sample < seconds.size(); ++sample)
        all.seconds[sample].push_back(seconds[sample]);
    }
    return all;
  }

  const std::vector<Segment>& segments_;
  const Options& options_;
  const Pass& pass_;
  std::vector<std::int64_t> played_;
  std::vector<Taken> taken_;
  double share_ = 0;
  double spent_ = 0;
};

}  // namespace

Estimates sample_within_budget(const std::vector<Segment>& segments, const Options& options,
                               const Pass& pass) {
  return Sampler(segments, options, pass).take();
}

}  // namespace perfloom::bench
