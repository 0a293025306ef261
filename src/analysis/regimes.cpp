#include "analysis/regimes.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace perfloom {
namespace {

constexpr std::size_t kFewestPoints = 3;  // any line fits two
constexpr std::size_t kMostPoints = 2000;
// A further regime must remove as much squared error as one point that is 15% off.
constexpr double kLeastPenalty = 0.15 * 0.15;

// Least squares of the relative error, so that small and large sizes weigh alike.
class Line {
 public:
  void add(Timing timing) {
    const double u = 1 / timing.seconds;
    const double v = timing.bytes / timing.seconds;
    ++count_;
    u_ += u, v_ += v, uu_ += u * u, uv_ += u * v, vv_ += v * v;
  }

  // Latency, seconds a byte, and the sum of squared errors.
  [[nodiscard]] Regime fit() const {
    const auto with = [&](double latency, double slope) {
      return Regime{0, 0, latency, slope, std::max(count_ - latency * u_ - slope * v_, 0.0)};
    };
    const double determinant = uu_ * vv_ - uv_ * uv_;
    const Regime free = with((u_ * vv_ - v_ * uv_) / determinant, (v_ * uu_ - u_ * uv_) / determinant);
    if (determinant > 0 && free.latency >= 0 && free.seconds_per_byte >= 0) return free;
    const Regime flat = with(u_ / uu_, 0);
    const Regime proportional = with(0, v_ / vv_);
    return vv_ > 0 && proportional.error < flat.error ? proportional : flat;
  }

 private:
  double count_ = 0, u_ = 0, v_ = 0, uu_ = 0, uv_ = 0, vv_ = 0;
};

// From how far each point lies off the line through its neighbours.
double noise_variance(const std::vector<Timing>& timings) {
  std::vector<double> misses;
  for (std::size_t at = 1; at + 1 < timings.size(); ++at) {
    const auto [before, own, after] = std::tie(timings[at - 1], timings[at], timings[at + 1]);
    const double share =
        after.bytes > before.bytes ? (own.bytes - before.bytes) / (after.bytes - before.bytes) : 0;
    misses.push_back(std::abs(std::lerp(before.seconds, after.seconds, share) / own.seconds - 1));
  }
  std::sort(misses.begin(), misses.end());
  return std::pow(1.2 * misses[misses.size() / 2], 2);
}

}  // namespace

std::vector<Regime> fit_regimes(const std::vector<Timing>& timings) {
  if (timings.size() > kMostPoints) {
    std::vector<Timing> thinned;
    thinned.reserve(kMostPoints);
    for (std::size_t at = 0; at < kMostPoints; ++at)
      thinned.push_back(timings[at * (timings.size() - 1) / (kMostPoints - 1)]);
    return fit_regimes(thinned);
  }
  const std::size_t count = timings.size();
  if (count < kFewestPoints) return {};
  const double penalty =
      std::max(kLeastPenalty, 5 * std::log(static_cast<double>(count)) * noise_variance(timings));

  // The cheapest way to cover the first n points, and its last piece.
  struct Best {
    double cost = HUGE_VAL;
    std::size_t start = 0;
    Regime last{};
  };
  std::vector<Best> best(count + 1);
  best[0].cost = 0;
  for (std::size_t start = 0; start < count; ++start) {
    Line line;
    for (std::size_t end = start + 1; end <= count; ++end) {
      line.add(timings[end - 1]);
      const Regime piece = line.fit();
      const double cost = best[start].cost + piece.error + penalty;
      if (end - start >= kFewestPoints && cost < best[end].cost) best[end] = {cost, start, piece};
    }
  }
  if (best[count].cost == HUGE_VAL) return {};
  std::vector<Regime> regimes;
  for (std::size_t end = count; end > 0; end = best[end].start) {
    Regime piece = best[end].last;
    piece.first_bytes = timings[best[end].start].bytes;
    piece.last_bytes = timings[end - 1].bytes;
    piece.error = std::sqrt(piece.error / static_cast<double>(end - best[end].start));
    regimes.insert(regimes.begin(), piece);
  }
  return regimes;
}

}  // namespace perfloom
