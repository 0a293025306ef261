#include "analysis/surrogate/process.hpp"

#include <algorithm>
#include <numeric>

#include "numerics/parallel.hpp"

namespace perfloom::surrogate {
namespace {

using regression::Evidence;
using regression::Kernel;

constexpr double kLeastNoise = 1e-7;  // keeps the covariance well conditioned
constexpr double kTrendDoubt = 0.25;  // of the spread of its coefficients among the groups
constexpr double kLeastVariance = 1e-12;

// The kernel's coordinates, after one for each parameter.
enum Extra : std::uint8_t { kDiagonal, kCliff, kRegime, kShare, kExtras };

// A box of the space: the samples in it come first, then the nearest others.
struct Tile {
  Indices samples;
  std::size_t own;
  Indices sites;  // those to predict
};

void add_tiles(const Training& training, Indices samples, const std::vector<Site>& sites, Indices asked,
               std::vector<Tile>& tiles) {
  constexpr std::size_t kMostOwn = 128;
  constexpr std::size_t kTileSamples = 256;
  const Space& space = *training.space;
  if (training.size() <= kMostUntiled) return tiles.push_back({samples, samples.size(), std::move(asked)});
  Point low = training.sites[samples[0]].u;
  Point high = low;
  std::pair<double, std::size_t> widest{0, 0};
  for (std::size_t index = 0; index < space.size(); ++index) {
    for (const std::size_t at : samples) {
      low[index] = std::min(low[index], training.sites[at].u[index]);
      high[index] = std::max(high[index], training.sites[at].u[index]);
    }
    widest = std::max(widest, {(high[index] - low[index]) / space.span(index), index});
  }
  if (samples.size() > kMostOwn) {
    const auto place = [&](std::size_t at) { return std::pair(training.sites[at].u[widest.second], at); };
    std::sort(samples.begin(), samples.end(),
              [&](std::size_t a, std::size_t b) { return place(a) < place(b); });
    const auto middle = samples.begin() + std::ssize(samples) / 2;
    const double cut = (place(*middle).first + place(*(middle - 1)).first) / 2;
    const auto above = std::partition(asked.begin(), asked.end(),
                                      [&](std::size_t at) { return sites[at].u[widest.second] < cut; });
    add_tiles(training, {samples.begin(), middle}, sites, {asked.begin(), above}, tiles);
    add_tiles(training, {middle, samples.end()}, sites, {above, asked.end()}, tiles);
    return;
  }
  if (asked.empty() && !sites.empty()) return;
  std::vector<std::pair<double, std::size_t>> distances(training.size());
  for (std::size_t at = 0; at < training.size(); ++at) {
    Point nearest = training.sites[at].u;
    for (std::size_t index = 0; index < space.size(); ++index)
      nearest[index] = std::clamp(nearest[index], low[index], high[index]);
    distances[at] = {space.distance(nearest, training.sites[at].u), at};
  }
  for (const std::size_t at : samples) distances[at].first = -1;
  std::partial_sort(distances.begin(), distances.begin() + kTileSamples, distances.end());
  Tile& tile = tiles.emplace_back(Tile{{}, samples.size(), std::move(asked)});
  for (std::size_t at = 0; at < kTileSamples; ++at) tile.samples.push_back(distances[at].second);
}

// Those that hold any of the sites or, without sites, all.
std::vector<Tile> tiles_of(const Training& training, const std::vector<Site>& sites) {
  const auto all = [](std::size_t count) { return some_of(count, count); };
  std::vector<Tile> tiles;
  add_tiles(training, all(training.size()), sites, all(sites.size()), tiles);
  return tiles;
}

// Adds what a tile says of each variance, and judges each of its own samples by the others.
void weigh_tile(const ProcessView& view, double noise, const Training& training, const Tile& tile,
                std::vector<Evidence>& total, Vector& doubts) {
  constexpr double kOutlier = 2.5;  // standard deviations
  const Training local = training.only(tile.samples);
  const regression::GaussianProcess fitted = view.conditioned(local);
  const Matrix precision = fitted.precision();
  const std::vector<Evidence> evidence = fitted.evidence(precision);
  for (std::size_t term = 0; term < evidence.size(); ++term) {
    total[term].energy += std::max(0.0, evidence[term].energy);
    total[term].freedom += std::max(0.0, evidence[term].freedom);
  }
  for (std::size_t at = 0; at < local.size(); ++at) {
    total.back().energy += local.doubts[at] * squared(noise * fitted.weights()[at]);
    total.back().freedom += local.doubts[at] * noise * precision(at, at);
    if (at >= tile.own) continue;
    const double usual = view.noise(local, local.counts[at]);
    const double expected = std::max(0.0, 1 / precision(at, at) - local.doubts[at] * usual) + usual;
    const double error = fitted.weights()[at] / precision(at, at);
    doubts[tile.samples[at]] = 1 + 2 * std::max(0.0, squared(error / kOutlier) - expected) / usual;
  }
}

std::vector<Evidence> weigh(Training& training, const Structure& structure, const Process& process) {
  const ProcessView view(*training.space, structure, process);
  const std::vector<Tile> tiles = tiles_of(training, {});
  std::vector<std::vector<Evidence>> parts(tiles.size(), std::vector<Evidence>(process.variances.size()));
  Vector doubts(training.size());
  parallel_for(tiles.size(), [&](std::size_t at) {
    weigh_tile(view, process.variances.back(), training, tiles[at], parts[at], doubts);
  });
  training.doubts = std::move(doubts);
  for (std::size_t at = 1; at < parts.size(); ++at) {
    for (std::size_t term = 0; term < parts[0].size(); ++term) {
      parts[0][term].energy += parts[at][term].energy;
      parts[0][term].freedom += parts[at][term].freedom;
    }
  }
  return parts[0];
}

// The size of a group's variances, given their usual proportions.
double magnitude(const std::vector<Evidence>& evidence, const Vector& proportions, double otherwise) {
  Evidence sum{0.1 * otherwise, 0.1};
  for (std::size_t term = 0; term < evidence.size(); ++term) {
    // The noise has most of the freedom, and would decide alone.
    const double weight = 1 / (1 + evidence[term].freedom / 5);
    sum.energy += weight * evidence[term].energy / proportions[term];
    sum.freedom += weight * evidence[term].freedom;
  }
  return std::max(sum.energy / sum.freedom, kLeastVariance);
}

void update(Process& process, const std::vector<Evidence>& evidence, const Vector& proportions, double size) {
  constexpr double kPriorFreedom = 1;
  for (std::size_t term = 0; term < evidence.size(); ++term) {
    process.variances[term] =
        std::max(kLeastVariance, (evidence[term].energy + kPriorFreedom * size * proportions[term]) /
                                     (evidence[term].freedom + kPriorFreedom));
  }
}

}  // namespace

Kernel kernel_of(const Space& space, const Structure& structure) {
  // Reaches, with a coordinate's range as the unit.
  constexpr double kLong = 1.2;
  constexpr double kMedium = 0.3;
  constexpr double kShort = 0.06;
  constexpr double kAliasing = 0.005;  // effects of the exact size, as of a cache's sets
  Kernel kernel;
  const auto factor = [&](std::size_t coordinate, double reach) {
    kernel.factors.push_back({coordinate, reach});
    return kernel.factors.size() - 1;
  };
  Indices broad;
  Indices medium;
  for (std::size_t index = 0; index < space.size(); ++index) {
    broad.push_back(factor(index, kLong));
    medium.push_back(factor(index, kMedium));
    kernel.terms.push_back({medium.back()});
    kernel.terms.push_back({factor(index, kShort)});
    if (space.size() <= 2) continue;
    kernel.terms.push_back({broad.back()});
    for (std::size_t other = 0; other < index; ++other) kernel.terms.push_back({broad[other], broad[index]});
  }
  kernel.terms.push_back(broad);
  const std::size_t share = factor(space.size() + kShare, Kernel::Factor::kAmplitude);
  kernel.terms.push_back({share, factor(space.size() + kCliff, kMedium)});
  if (space.size() > 1) {
    kernel.terms.push_back(medium);
    kernel.terms.push_back({factor(space.size() + kDiagonal, kMedium)});
    kernel.terms.push_back({factor(space.size() + kDiagonal, kAliasing)});
  }
  if (!structure.steps.empty()) {
    broad.push_back(factor(space.size() + kRegime, 1));
    kernel.terms.push_back(broad);
    medium.push_back(broad.back());
    medium.push_back(share);
    kernel.terms.push_back(medium);
  }
  return kernel;
}

ProcessView::ProcessView(const Space& space, const Structure& structure, const Process& process)
    : space_(space),
      structure_(structure),
      process_(process),
      trend_(space, structure),
      kernel_(kernel_of(space, structure)) {
  kernel_.variances = process.variances;
}

// The trend's gradients are the basis, so the process knows how uncertain the trend is.
regression::Sites ProcessView::sites(const std::vector<Site>& sites, Vector* means) const {
  Trend::Values trend = trend_.at(process_.trend, trend_.features(sites));
  const std::size_t extra = space_.size();
  const double diagonal_span = space_.span(structure_.diagonal);
  const double cliff_span = space_.span(structure_.cliff);
  Matrix coordinates(sites.size(), extra + kExtras);
  for (std::size_t at = 0; at < sites.size(); ++at) {
    for (std::size_t index = 0; index < extra; ++index)
      coordinates(at, index) = sites[at].u[index] / space_.span(index);
    coordinates(at, extra + kDiagonal) = along(structure_.diagonal, sites[at].u) / diagonal_span;
    coordinates(at, extra + kCliff) = along(structure_.cliff, sites[at].u) / cliff_span;
    coordinates(at, extra + kShare) = trend.shares[at];
    // Any two regimes lie at least 1 apart.
    for (auto step = structure_.steps.rbegin(); step != structure_.steps.rend(); ++step)
      coordinates(at, extra + kRegime) = 1000 * coordinates(at, extra + kRegime) +
                                         std::round(regime_of(*step, sites[at].x[step->parameter]));
    for (std::size_t index = 0; index < trend_.size(); ++index)
      trend.gradients(index, at) *= kTrendDoubt * structure_.spreads[index];
  }
  if (means != nullptr) *means = std::move(trend.means);
  return {std::move(coordinates), transposed(trend.gradients)};
}

double ProcessView::noise(const Training& training, double count) const {
  return kLeastNoise + process_.variances.back() + training.repeat_variance / count;
}

regression::GaussianProcess ProcessView::conditioned(const Training& training) const {
  Vector means;
  regression::Sites known = sites(training.sites, &means);
  Vector residuals = training.values;
  lanes::add_scaled(residuals, -1, means);
  Vector noises = training.doubts;
  for (std::size_t at = 0; at < noises.size(); ++at) noises[at] *= noise(training, training.counts[at]);
  return {kernel_, std::move(known), residuals, noises};
}

std::vector<Estimate> ProcessView::predict(const Training& training, const std::vector<Site>& asked) const {
  constexpr std::size_t kBatch = 256;
  if (asked.empty()) return {};
  double usual_noise = 0;
  for (const double count : training.counts) usual_noise += noise(training, count) / length_of(training);
  std::vector<Estimate> estimates(asked.size());
  const std::vector<Tile> tiles = tiles_of(training, asked);
  parallel_for(tiles.size(), [&](std::size_t index) {
    const Tile& tile = tiles[index];
    const regression::GaussianProcess fitted = conditioned(training.only(tile.samples));
    parallel_for((tile.sites.size() + kBatch - 1) / kBatch, [&](std::size_t number) {
      const auto rest = std::span(tile.sites).subspan(number * kBatch);
      const Indices batch(rest.begin(), rest.begin() + std::min<std::ptrdiff_t>(kBatch, std::ssize(rest)));
      Vector means;
      const std::vector<Estimate> residuals = fitted.predict(sites(picked(asked, batch), &means));
      for (std::size_t at = 0; at < batch.size(); ++at)
        estimates[batch[at]] = {means[at] + residuals[at].mean, residuals[at].variance + usual_noise};
    });
  });
  return estimates;
}

std::vector<Process> fit_processes(std::vector<Training>& groups, const Structure& structure,
                                   const std::vector<TrendFit>& trends, bool rough) {
  const int pooled_rounds = rough ? 0 : 6;
  constexpr int kOwnRounds = 3;
  constexpr std::size_t kMostPooledSamples = 160;
  const std::size_t terms = kernel_of(*groups[0].space, structure).terms.size() + 1;
  Vector proportions(terms, 0.2);
  proportions.back() = 0.4;
  const auto start = [&](std::size_t group, double size) {
    Process process{trends[group].coefficients, proportions};
    for (double& variance : process.variances) variance *= size;
    return process;
  };

  const Indices judges = some_of(groups.size(), groups[0].size() <= 64 ? 48 : 12);
  std::vector<Training> thinned;
  std::vector<Process> processes(groups.size());
  Vector sizes(groups.size());
  for (std::size_t group = 0; group < groups.size(); ++group) sizes[group] = squared(trends[group].spread);
  for (const std::size_t judge : judges) {
    thinned.push_back(groups[judge].thinned(kMostPooledSamples));
    processes[judge] = start(judge, sizes[judge]);
  }
  std::vector<std::vector<Evidence>> evidence(judges.size());
  for (int round = 0; round < pooled_rounds; ++round) {
    parallel_for(judges.size(), [&](std::size_t at) {
      evidence[at] = weigh(thinned[at], structure, processes[judges[at]]);
      sizes[judges[at]] = magnitude(evidence[at], proportions, sizes[judges[at]]);
    });
    for (std::size_t term = 0; term < terms; ++term) {
      Evidence sum{proportions[term], 1};
      for (std::size_t at = 0; at < judges.size(); ++at) {
        sum.energy += evidence[at][term].energy / sizes[judges[at]];
        sum.freedom += evidence[at][term].freedom;
      }
      proportions[term] = sum.energy / sum.freedom;
    }
    for (std::size_t at = 0; at < judges.size(); ++at)
      update(processes[judges[at]], evidence[at], proportions, sizes[judges[at]]);
  }

  parallel_for(groups.size(), [&](std::size_t group) {
    if (processes[group].trend.empty()) processes[group] = start(group, sizes[group]);
    for (int round = 0; round < kOwnRounds; ++round) {
      const std::vector<Evidence> own = weigh(groups[group], structure, processes[group]);
      sizes[group] = magnitude(own, proportions, sizes[group]);
      update(processes[group], own, proportions, sizes[group]);
    }
  });
  return processes;
}

}  // namespace perfloom::surrogate
