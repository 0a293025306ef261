#include "analysis/surrogate/space.hpp"

#include <algorithm>
#include <numeric>

#include "numerics/statistics.hpp"

namespace perfloom::surrogate {

Space::Space(const std::vector<Parameter>& parameters) : parameters_(parameters) {
  for (std::size_t index = 0; index < size(); ++index) {
    const double low = parameters[index].warp.forward(parameters[index].lowest);
    const double high = parameters[index].warp.forward(parameters[index].highest);
    centres_[index] = (low + high) / 2;
    spans_[index] = high > low ? high - low : 1;
    per_span_[index] = 1 / spans_[index];
  }
}

Site Space::site(const Point& x) const {
  Site site{x, {}};
  for (std::size_t index = 0; index < size(); ++index)
    site.u[index] = parameters_[index].warp.forward(x[index]) - centres_[index];
  return site;
}

double Space::span(const Point& direction) const {
  double sum = 0;
  for (std::size_t index = 0; index < size(); ++index) sum += std::abs(direction[index]) * spans_[index];
  return sum > 0 ? sum : 1;
}

Training::Training(const Space* space, Warp warp, double repeat_variance)
    : space(space), warp(warp), repeat_variance(repeat_variance) {}

Training::Training(const Space& space, const Group& group)
    : Training(&space, group.warp, group.repeat_variance) {
  for (const Sample& sample : group.samples) {
    sites.push_back(space.site(sample.at));
    values.push_back(warp.forward(sample.value));
    counts.push_back(sample.count);
    doubts.push_back(sample.doubt);
  }
}

Training Training::only(const Indices& kept) const {
  Training some(space, warp, repeat_variance);
  some.sites = picked(sites, kept);
  some.values = picked(values, kept);
  some.counts = picked(counts, kept);
  some.doubts = picked(doubts, kept);
  return some;
}

Training Training::thinned(std::size_t most) const { return only(some_of(size(), most)); }

double Coverage::Band::beyond(const Site& site) const {
  constexpr double kRounding = 1e-9;
  const double place = along(direction, site.u);
  const double distance = std::max(low - place, place - high);
  return distance > kRounding ? distance : 0;
}

Coverage::Coverage(const Space& space, const std::vector<Site>& sites) {
  constexpr double kTiedCorrelation = 0.9;
  constexpr double kMargin = 0.02;  // for sizes that were rounded
  const auto band = [&](const Point& direction, double margin) {
    Band found{direction, HUGE_VAL, -HUGE_VAL};
    for (const Site& site : sites) {
      found.low = std::min(found.low, along(direction, site.u) - margin);
      found.high = std::max(found.high, along(direction, site.u) + margin);
    }
    return found;
  };
  std::vector<Vector> centred(space.size());
  for (std::size_t second = 0; second < space.size(); ++second) {
    Point direction{};
    direction[second] = 1;
    ranges_.push_back(band(direction, 0));
    for (const Site& site : sites) centred[second].push_back(site.u[second] - sites[0].u[second]);
    const double middle = mean(centred[second]);
    for (double& u : centred[second]) u -= middle;
    for (std::size_t first = 0; first < second; ++first) {
      const double common = lanes::dot(centred[first], centred[second]);
      const double own = lanes::dot(centred[first], centred[first]);
      if (squared(common) <= squared(kTiedCorrelation) * own * lanes::dot(centred[second], centred[second]))
        continue;
      Point across = direction;
      across[first] = -common / own;
      ties_.emplace_back(band(across, kMargin)).pair = {first, second};
    }
  }
}

Point Coverage::beyond(const Site& site) const {
  Point distances{};
  for (std::size_t index = 0; index < ranges_.size(); ++index) distances[index] = ranges_[index].beyond(site);
  return distances;
}

double Coverage::astray(const Site& site) const {
  double distance = 0;
  for (const Band& tie : ties_) distance = std::max(distance, tie.beyond(site));
  return distance;
}

std::vector<std::pair<std::size_t, std::size_t>> Coverage::tied_pairs() const {
  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  pairs.reserve(ties_.size());
  for (const Band& tie : ties_) pairs.push_back(tie.pair);
  return pairs;
}

// std::shuffle differs between libraries.
Indices shuffled(std::size_t count) {
  Indices order(count);
  std::iota(order.begin(), order.end(), 0);
  std::uint64_t state = count;
  for (std::size_t left = count; left > 1; --left) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    std::swap(order[left - 1], order[(state >> 33) % left]);
  }
  return order;
}

Indices some_of(std::size_t count, std::size_t most) {
  Indices some = shuffled(count);
  some.resize(std::min(count, most));
  std::sort(some.begin(), some.end());
  return some;
}

Vector levels_of(const std::vector<Site>& sites, std::size_t parameter) {
  Vector levels;
  levels.reserve(sites.size());
  for (const Site& site : sites) levels.push_back(site.x[parameter]);
  std::sort(levels.begin(), levels.end());
  levels.erase(std::unique(levels.begin(), levels.end()), levels.end());
  return levels;
}

double robust_spread(Vector errors) {
  for (double& error : errors) error = std::abs(error);
  return 1.4826 * median(std::move(errors));
}

}  // namespace perfloom::surrogate
