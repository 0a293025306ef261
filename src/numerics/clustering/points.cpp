#include "numerics/clustering/points.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "numerics/parallel.hpp"

namespace perfloom {
namespace {

// Enough to place a centre or a median.
constexpr std::size_t kSampleSize = 1000;

// Not every n-th, because ranks repeat in patterns.
Indices sample_of(std::size_t count) {
  std::mt19937_64 random(1);
  Indices sample(std::min(count, kSampleSize));
  for (std::size_t at = 0; at < sample.size(); ++at) {
    const std::size_t first = count * at / sample.size();
    sample[at] = first + random() % (count * (at + 1) / sample.size() - first);
  }
  return sample;
}

using Centre = std::vector<double>;

std::size_t nearest(std::span<const double> point, const std::vector<Centre>& centres) {
  std::pair<double, std::size_t> best{INFINITY, 0};
  for (std::size_t at = 0; at < centres.size(); ++at)
    best = std::min(best, {squared_distance(point, centres[at]), at});
  return best.second;
}

struct Grouping {
  std::vector<Centre> centres;
  std::vector<Indices> members;
  double scatter = 0;
};

class KMeans {
 public:
  explicit KMeans(const ColumnMatrix& points) : points_(points), sample_(sample_of(points.columns())) {}

  [[nodiscard]] Grouping best_of_starts(std::size_t count) const {
    constexpr unsigned kStarts = 6;
    Grouping best = settle(spread_centres(count, 0));
    for (unsigned seed = 1; seed < kStarts; ++seed) {
      Grouping other = settle(spread_centres(count, seed));
      if (other.scatter < best.scatter) best = std::move(other);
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
        const double apart = squared_distance(grouping.centres[a], grouping.centres[b]);
        // Few points in many dimensions fall apart by chance.
        const double luck =
            1 + static_cast<double>(2 + points_.rows()) /
                    static_cast<double>(grouping.members[a].size() + grouping.members[b].size());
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
        along += (points_(axis, point) - centre[axis]) * (grouping.centres[other][axis] - centre[axis]);
      squares += along * along;
    }
    return std::sqrt(squares / static_cast<double>(grouping.members[own].size() - 1));
  }

  // k-means++: far points are the likelier.
  [[nodiscard]] std::vector<Centre> spread_centres(std::size_t count, unsigned seed) const {
    std::mt19937 random(seed);
    std::vector<Centre> centres;
    std::vector<double> sums(sample_.size());
    while (centres.size() < count) {
      double sum = 0;
      for (std::size_t at = 0; at < sample_.size(); ++at) {
        const auto point = points_.column(sample_[at]);
        sums[at] = sum += centres.empty() ? 1 : squared_distance(point, centres[nearest(point, centres)]);
      }
      if (sum == 0) break;
      const auto drawn =
          std::upper_bound(sums.begin(), sums.end(), sum * std::ldexp(static_cast<double>(random()), -32));
      const auto point = points_.column(sample_[static_cast<std::size_t>(drawn - sums.begin())]);
      centres.emplace_back(point.begin(), point.end());
    }
    return centres;
  }

  [[nodiscard]] Grouping settle(std::vector<Centre> centres) const {
    constexpr int kMostRounds = 20;
    constexpr double kSettled = 0.998;
    Grouping grouping{std::move(centres), {}};
    for (int round = 0; round < kMostRounds; ++round) {
      std::vector<Indices> members(grouping.centres.size());
      for (const std::size_t point : sample_)
        members[nearest(points_.column(point), grouping.centres)].push_back(point);
      std::erase(members, Indices());
      if (members == grouping.members) break;
      const double before = round > 0 ? grouping.scatter : INFINITY;
      grouping = {{}, std::move(members)};
      for (const Indices& group : grouping.members) {
        Centre& centre = grouping.centres.emplace_back(points_.rows());
        for (const std::size_t point : group) {
          for (std::size_t axis = 0; axis < centre.size(); ++axis) centre[axis] += points_(axis, point);
        }
        for (double& value : centre) value /= static_cast<double>(group.size());
        for (const std::size_t point : group)
          grouping.scatter += squared_distance(points_.column(point), centre);
      }
      if (grouping.scatter > kSettled * before) break;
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

double middle_of(std::vector<double>& values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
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
    partition[point] = nearest(points.column(point), grouping.centres);
  std::vector<Indices> members = members_of(renumbered(partition));
  std::stable_sort(members.begin(), members.end(),
                   [](const auto& a, const auto& b) { return a.size() > b.size(); });
  for (std::size_t group = 0; group < members.size(); ++group) {
    for (const std::size_t point : members[group]) partition[point] = group;
  }
  return partition;
}

std::vector<FarValues> far_values(std::span<const double> values, std::size_t tests) {
  constexpr std::size_t kFewestValues = 6;
  constexpr double kFalseAlarms = 0.01;
  constexpr double kNormalSpread = 1.4826;  // over the median deviation
  constexpr double kInnerEdge = 0.6;        // of the gap, as a share of the outer
  std::vector<double> sample;
  for (const std::size_t place : sample_of(values.size())) {
    if (!std::isnan(values[place])) sample.push_back(values[place]);
  }
  if (sample.size() < kFewestValues) return {};
  const double median = middle_of(sample);
  for (double& value : sample) value = std::abs(value - median);
  const auto count = static_cast<double>(sample.size());
  // Where most values are equal, the others give the scale.
  const double mean_deviation = std::accumulate(sample.begin(), sample.end(), 0.0) / count;
  const double spread = std::max(kNormalSpread * middle_of(sample), mean_deviation / 2);
  // The spread of few values is itself uncertain.
  const double least =
      spread * std::sqrt(2 * std::log(static_cast<double>(tests) / kFalseAlarms)) * (1 + 10 / count);
  const std::size_t most = std::max<std::size_t>(values.size() / 10, 1);
  std::vector<FarValues> found;
  for (const double side : {1, -1}) {
    std::vector<std::pair<double, std::size_t>> tail;
    for (std::size_t place = 0; place < values.size(); ++place) {
      if (side * (values[place] - median) > kInnerEdge * least)
        tail.emplace_back(side * (values[place] - median), place);
    }
    std::sort(tail.rbegin(), tail.rend());
    for (std::size_t taken = std::min(most, tail.size()); taken > 0; --taken) {
      const double outer = tail[taken - 1].first;
      if (outer < least || (taken < tail.size() && tail[taken].first > kInnerEdge * outer)) continue;
      FarValues& far = found.emplace_back(FarValues{{}, outer, outer / spread});
      for (std::size_t at = 0; at < taken; ++at) far.places.push_back(tail[at].second);
      std::sort(far.places.begin(), far.places.end());
      break;
    }
  }
  return found;
}

}  // namespace perfloom
