#include "numerics/clustering/stability.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "numerics/lanes.hpp"
#include "numerics/parallel.hpp"

namespace perfloom {
namespace {

struct Resample {
  Associations associations;
  Indices variables;  // those that are not constant in it
};

Resample draw(const StandardTable& table, std::mt19937_64 random) {
  const ColumnMatrix& z = table.z;
  std::vector<double> counts(z.rows());
  for (std::size_t drawn = 0; drawn < z.rows(); ++drawn) ++counts[random() % z.rows()];
  Resample resample{{gram_matrix(z, counts), {}}, {}};
  ColumnMatrix& gram = resample.associations.gram;
  // The columns are standardised anew, which the Gram matrix can follow by itself.
  std::vector<double> means(z.columns());
  std::vector<double> scales(z.columns());
  for (std::size_t column = 0; column < z.columns(); ++column) {
    const double mean = means[column] = lanes::dot(counts, z.column(column)) / static_cast<double>(z.rows());
    const double variance = gram(column, column) - mean * mean;
    const double frequency = table.frequencies[column];
    if (variance > 1e-10 * gram(column, column))
      scales[column] = 1 / std::sqrt(frequency > 0 ? 1 + mean / std::sqrt(frequency) : variance);
  }
  for (std::size_t column = 0; column < z.columns(); ++column) {
    for (std::size_t row = 0; row < z.columns(); ++row)
      gram(row, column) = (gram(row, column) - means[row] * means[column]) * (scales[row] * scales[column]);
  }
  for (std::size_t variable = 0; variable < table.associations.columns.size(); ++variable) {
    const Indices& columns = table.associations.columns[variable];
    if (std::none_of(columns.begin(), columns.end(), [&](auto column) { return scales[column] > 0; }))
      continue;
    resample.associations.columns.push_back(columns);
    resample.variables.push_back(variable);
  }
  return resample;
}

// A constant variable belongs nowhere, so the partitions are compared on the others.
std::vector<double> agreement(const Resample& resample, const std::vector<Membership>& cuts) {
  if (resample.variables.empty()) return std::vector<double>(cuts.size());
  const std::vector<Merge> merges = cluster_variables(resample.associations);
  std::vector<double> agreements;
  for (const Membership& cut : cuts) {
    Indices labels;
    for (const std::size_t variable : resample.variables) labels.push_back(cut[variable]);
    const Membership original = renumbered(labels);
    const std::size_t clusters = *std::max_element(original.begin(), original.end()) + 1;
    agreements.push_back(adjusted_rand_index(original, cut_tree(merges, clusters)));
  }
  return agreements;
}

}  // namespace

double adjusted_rand_index(const Membership& first, const Membership& second) {
  double in_first = 0;
  double in_second = 0;
  double in_both = 0;
  std::vector<double> seen(second.size());
  for (const std::size_t cluster : second) in_second += seen[cluster]++;
  for (const Indices& members : members_of(first)) {
    for (const std::size_t member : members) seen[second[member]] = 0;
    for (const std::size_t member : members) in_both += seen[second[member]]++;
    in_first += static_cast<double>(members.size() * (members.size() - 1)) / 2;
  }
  if (in_both == in_first && in_both == in_second) return 1;
  const double by_chance = 2 * in_first * in_second / static_cast<double>(first.size() * (first.size() - 1));
  return (in_both - by_chance) / ((in_first + in_second) / 2 - by_chance);
}

std::vector<Stability> bootstrap_stability(const StandardTable& table, const std::vector<Merge>& merges,
                                           std::size_t most_clusters, std::size_t resamples, unsigned seed) {
  std::vector<Membership> cuts;
  for (std::size_t clusters = 2; clusters <= most_clusters; ++clusters)
    cuts.push_back(cut_tree(merges, clusters));
  if (cuts.empty() || resamples == 0) return {};
  std::vector<std::vector<double>> agreements(resamples);
  parallel_for(resamples, [&](std::size_t index) {
    agreements[index] = agreement(draw(table, std::mt19937_64(std::uint64_t{seed} << 32 | index)), cuts);
  });
  const auto count = static_cast<double>(resamples);
  std::vector<Stability> curve;
  for (std::size_t cut = 0; cut < cuts.size(); ++cut) {
    double sum = 0;
    double squares = 0;
    for (const auto& values : agreements) sum += values[cut];
    for (const auto& values : agreements) squares += std::pow(values[cut] - sum / count, 2);
    curve.push_back({cut + 2, sum / count, std::sqrt(squares / std::max(count - 1, 1.0) / count)});
  }
  return curve;
}

std::size_t choose_clusters(const std::vector<Stability>& curve, const std::vector<Merge>& merges) {
  // Parting two variables gains 1 - |r|. Splits that gain less are often stable, and tell nothing.
  constexpr double kLeastGain = 0.5;
  constexpr double kSure = 0.95;
  const std::size_t variables = merges.size() + 1;
  const auto is_idle = [&](const Stability& point) {
    return merges[variables - point.clusters].height < kLeastGain;
  };
  auto end = std::find_if(curve.begin(), curve.end(), is_idle);
  if (end == curve.begin()) return merges.back().height < kLeastGain ? 1 : 2;
  for (auto point = end - 1; point != curve.begin(); --point) {
    // One arbitrary split among many large clusters hardly shows in the index, so it must not lower it at
    // all, unless it gains far more than the next.
    const std::size_t step = variables - point->clusters;
    const bool is_real =
        point->mean >= (point - 1)->mean - 1e-9 || merges[step].height > 2 * merges[step - 1].height;
    if (point->mean >= kSure && is_real) return point->clusters;
  }
  // Stability rises by itself as clusters shrink to single variables.
  end = std::find_if(curve.begin() + 1, end, [&](auto& point) {
    return point.clusters > std::max<std::size_t>((variables + 2) / 3, variables > 4 ? 3 : 2);
  });
  const Stability& best =
      *std::max_element(curve.begin(), end, [](auto& a, auto& b) { return a.mean < b.mean; });
  return std::find_if(curve.begin(), end,
                      [&](auto& point) { return point.mean >= best.mean - best.standard_error; })
      ->clusters;
}

}  // namespace perfloom
