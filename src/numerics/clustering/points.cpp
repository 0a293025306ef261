#include "numerics/clustering/points.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "numerics/lanes.hpp"
#include "numerics/parallel.hpp"

namespace perfloom {
namespace {

// Enough to place a centre or a median.
constexpr std::size_t kSampleSize = 1000;

// Not every n-th, because ranks repeat in patterns.
Indices sample_of(std::size_t count) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): results must repeat
  Indices sample(std::min(count, kSampleSize));
  for (std::size_t at = 0; at < sample.size(); ++at) {
    const std::size_t first = count * at / sample.size();
    sample[at] = first + random() % (count * (at + 1) / sample.size() - first);
  }
  return sample;
}

using Centre = std::vector<double>;

// Each axis counts by how tight the groups are along it, or axes of noise would blur a clean split in one.
struct Grouping {
  std::vector<Centre> centres;
  std::vector<double> weights;
  std::vector<Indices> members{};
  double scatter = INFINITY;  // the summed logarithms of the axes' variances within the groups

  [[nodiscard]] double distance(std::span<const double> point, const Centre& centre) const {
    double sum = 0;
    for (std::size_t axis = 0; axis < centre.size(); ++axis)
      sum += weights[axis] * (point[axis] - centre[axis]) * (point[axis] - centre[axis]);
    return sum;
  }

  [[nodiscard]] std::size_t nearest(std::span<const double> point) const {
    std::pair<double, std::size_t> best{INFINITY, 0};
    for (std::size_t at = 0; at < centres.size(); ++at)
      best = std::min(best, {distance(point, centres[at]), at});
    return best.second;
  }
};

class KMeans {
 public:
  explicit KMeans(const ColumnMatrix& points) : points_(points), sample_(sample_of(points.columns())) {}

  [[nodiscard]] Grouping best_of_starts(std::size_t count) const {
    constexpr unsigned kStarts = 6;
    constexpr std::size_t kMostAxes = 50;
    Grouping best;
    const auto start_from = [&](Grouping start) {
      Grouping other = settle(std::move(start));
      if (other.scatter < best.scatter) best = std::move(other);
    };
    for (unsigned seed = 0; seed < kStarts; ++seed) start_from(spread_centres(count, seed));
    // Among many axes, chance seldom hits on the one that parts two groups.
    for (std::size_t axis = 0; count == 2 && axis < std::min(points_.rows(), kMostAxes); ++axis) {
      Grouping start{{2, Centre(points_.rows())}, std::vector<double>(points_.rows(), 1)};
      start.centres[0][axis] = -1;
      start.centres[1][axis] = 1;
      start_from(std::move(start));
    }
    return best;
  }

  // The least, over pairs of groups, of their centres' distance over the sum of their spreads along that
  // line. The halves of a normal cloud give 1.3, and those of an even one 1.7.
  [[nodiscard]] double separation(const Grouping& grouping) const {
    double least = INFINITY;
    for (std::size_t a = 0; a < grouping.centres.size(); ++a) {
      if (grouping.members[a].size() < 2) return 0;
      for (std::size_t b = 0; b < a; ++b) {
        const double apart = grouping.distance(grouping.centres[a], grouping.centres[b]);
        // Few points in many dimensions fall apart by chance, and two or three are easily close.
        const auto [fewer, more] = std::minmax({static_cast<double>(grouping.members[a].size()),
                                                static_cast<double>(grouping.members[b].size())});
        const double luck =
            1 + static_cast<double>(2 + points_.rows()) / (fewer + more) + 3 / ((fewer - 1) * (fewer - 1));
        least = std::min(least, apart / (spread(grouping, a, b) + spread(grouping, b, a)) / luck);
      }
    }
    return least;
  }

 private:
  // Of a group along the line to another, times that line's length.
  [[nodiscard]] double spread(const Grouping& grouping, std::size_t own, std::size_t other) const {
    const Centre& centre = grouping.centres[own];
    double squares = 0;
    for (const std::size_t point : grouping.members[own]) {
      double along = 0;
      for (std::size_t axis = 0; axis < centre.size(); ++axis)
        along += grouping.weights[axis] * (points_(axis, point) - centre[axis]) *
                 (grouping.centres[other][axis] - centre[axis]);
      squares += along * along;
    }
    return std::sqrt(squares / static_cast<double>(grouping.members[own].size() - 1));
  }

  // k-means++: far points are the likelier.
  [[nodiscard]] Grouping spread_centres(std::size_t count, unsigned seed) const {
    std::mt19937 random(seed);
    Grouping start{{}, std::vector<double>(points_.rows(), 1)};
    std::vector<Centre>& centres = start.centres;
    std::vector<double> sums(sample_.size());
    while (centres.size() < count) {
      double sum = 0;
      for (std::size_t at = 0; at < sample_.size(); ++at) {
        const auto point = points_.column(sample_[at]);
        sums[at] = sum += centres.empty() ? 1 : squared_distance(point, centres[start.nearest(point)]);
      }
      if (sum == 0) break;
      const auto drawn =
          std::upper_bound(sums.begin(), sums.end(), sum * std::ldexp(static_cast<double>(random()), -32));
      const auto point = points_.column(sample_[static_cast<std::size_t>(drawn - sums.begin())]);
      centres.emplace_back(point.begin(), point.end());
    }
    return start;
  }

  [[nodiscard]] Grouping fitted_to(std::vector<Indices> members) const {
    const std::size_t axes = points_.rows();
    const auto count = static_cast<double>(sample_.size());
    // Few points can be tight along an axis by chance.
    const double least_variance = 0.02 + 4 / count;
    Grouping grouping{{}, {}, std::move(members), 0};
    std::vector<double> squares(axes);
    for (const Indices& group : grouping.members) {
      Centre& centre = grouping.centres.emplace_back(axes);
      for (const std::size_t point : group) {
        for (std::size_t axis = 0; axis < axes; ++axis) centre[axis] += points_(axis, point);
      }
      for (double& value : centre) value /= static_cast<double>(group.size());
      for (const std::size_t point : group) {
        for (std::size_t axis = 0; axis < axes; ++axis)
          squares[axis] += (points_(axis, point) - centre[axis]) * (points_(axis, point) - centre[axis]);
      }
    }
    for (const double sum : squares)
      grouping.scatter -= std::log(grouping.weights.emplace_back(1 / (sum / count + least_variance)));
    return grouping;
  }

  [[nodiscard]] Grouping settle(Grouping grouping) const {
    constexpr int kMostRounds = 20;
    constexpr double kSettled = 0.005;
    for (int round = 0; round < kMostRounds; ++round) {
      std::vector<Indices> members(grouping.centres.size());
      for (const std::size_t point : sample_)
        members[grouping.nearest(points_.column(point))].push_back(point);
      std::erase(members, Indices());
      const double before = grouping.scatter;
      grouping = fitted_to(std::move(members));
      if (grouping.scatter > before - kSettled) break;
    }
    return grouping;
  }

  const ColumnMatrix& points_;
  Indices sample_;
};

Grouping distinct_groups(const KMeans& k_means) {
  constexpr std::size_t kMostGroups = 8;
  constexpr double kLeastSeparation = 1.9;
  std::vector<Grouping> tries(kMostGroups);
  parallel_for(tries.size(), [&](std::size_t at) { tries[at] = k_means.best_of_starts(at + 1); });
  while (k_means.separation(tries.back()) < kLeastSeparation && tries.size() > 1) tries.pop_back();
  return tries.back();
}

// With `above` of them larger.
double ranked(std::vector<double>& values, std::size_t above) {
  const auto place = values.end() - 1 - static_cast<std::ptrdiff_t>(above);
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

}  // namespace

double squared_distance(std::span<const double> a, std::span<const double> b) {
  double sum = 0;
  for (std::size_t axis = 0; axis < a.size(); ++axis) sum += (a[axis] - b[axis]) * (a[axis] - b[axis]);
  return sum;
}

Membership group_points(const ColumnMatrix& points, std::size_t count) {
  const KMeans k_means(points);
  const Grouping grouping = count > 0 ? k_means.best_of_starts(count) : distinct_groups(k_means);
  Membership partition(points.columns());
  for (std::size_t point = 0; point < partition.size(); ++point)
    partition[point] = grouping.nearest(points.column(point));
  std::vector<Indices> members = members_of(renumbered(partition));
  std::stable_sort(members.begin(), members.end(),
                   [](const auto& a, const auto& b) { return a.size() > b.size(); });
  for (std::size_t group = 0; group < members.size(); ++group) {
    for (const std::size_t point : members[group]) partition[point] = group;
  }
  return partition;
}

std::size_t most_far_values(std::size_t count) {
  return std::max(count / 10, std::min<std::size_t>(count / 4, 3));
}

std::vector<FarValues> far_values(std::span<const double> values, std::size_t tests, double least_distance) {
  constexpr std::size_t kFewestValues = 4;
  constexpr std::size_t kEnoughForRange = 30;
  constexpr double kWideGap = 1.2;  // of the range; steps of a count are as wide as it
  constexpr double kFalseAlarms = 0.01;
  // In a normal distribution's standard deviations.
  constexpr double kMedianDeviation = 0.6745;
  constexpr double kNinthDecile = 1.645;
  constexpr double kInnerEdge = 0.6;  // of the gap, as a share of the outer
  std::vector<double> sample;
  for (const std::size_t place : sample_of(values.size())) {
    if (!std::isnan(values[place])) sample.push_back(values[place]);
  }
  if (sample.size() < kFewestValues) return {};
  const double median = ranked(sample, (sample.size() - 1) / 2);
  for (double& value : sample) value = std::abs(value - median);
  // Where most values are equal, those that are too many to be outliers give the scale.
  const double spread =
      std::max({ranked(sample, (sample.size() - 1) / 2) / kMedianDeviation,
                ranked(sample, most_far_values(sample.size())) / kNinthDecile, least_distance / 100});
  // The spread of few values is itself uncertain.
  const double doubt = 1 + 7 / static_cast<double>(sample.size() - 3);
  const double least = std::max(
      spread * std::sqrt(2 * std::log(static_cast<double>(tests) / kFalseAlarms)) * doubt, least_distance);
  const std::size_t most = most_far_values(values.size());
  std::vector<FarValues> found;
  const auto [lowest, highest] = lanes::range_of(values);
  for (const double side : {1, -1}) {
    const double furthest = side * ((side > 0 ? highest : lowest) - median);
    const double other_edge = side * ((side > 0 ? lowest : highest) - median);
    if (furthest < least && furthest <= kWideGap * -other_edge) continue;  // as it is on most axes
    std::vector<std::pair<double, std::size_t>> tail;
    double near_edge = 0;
    for (std::size_t place = 0; place < values.size(); ++place) {
      const double distance = side * (values[place] - median);
      if (distance > kInnerEdge * least) {
        tail.emplace_back(distance, place);
      } else {
        near_edge = std::max(near_edge, distance);  // this skips NaN
      }
    }
    std::sort(tail.rbegin(), tail.rend());
    for (std::size_t taken = std::min(most, tail.size()); taken > 0; --taken) {
      const double outer = tail[taken - 1].first;
      const double inner = taken < tail.size() ? tail[taken].first : near_edge;
      // An even bulk ends sooner than a normal one.
      const bool is_past_range = sample.size() >= kEnoughForRange && outer >= least_distance &&
                                 outer - inner > kWideGap * (inner - other_edge);
      if ((outer < least && !is_past_range) || inner > kInnerEdge * outer) continue;
      FarValues& far = found.emplace_back(FarValues{{}, outer / spread});
      for (std::size_t at = 0; at < taken; ++at) far.places.push_back(tail[at].second);
      std::sort(far.places.begin(), far.places.end());
      break;
    }
  }
  return found;
}

}  // namespace perfloom
