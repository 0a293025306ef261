#include "analysis/ensemble/study.hpp"

#include <fmt/ranges.h>

#include <iterator>
#include <numeric>
#include <sstream>

#include "model/error.hpp"
#include "model/names.hpp"
#include "model/parameter_search.hpp"
#include "model/text.hpp"
#include "numerics/parallel.hpp"
#include "numerics/statistics.hpp"

namespace perfloom {
namespace {

bool counts_processors(const Parameter& parameter) {
  const std::string name = lower_case(parameter.name);
  for (const char* pattern : {"*ranks", "jobsize", "mpi.world.size", "np", "*procs", "*processes", "*tasks",
                              "*threads", "*nodes", "*gpus", "*cores"}) {
    if (matches_pattern(name, pattern)) return parameter.number(0) > 0;
  }
  return false;
}

std::string with_parent(const RegionTree& tree, NodeId id) {
  return tree[tree[id].parent].name + "/" + tree[id].name;
}

// A name for each value. Words that all share, as compiler flags do, are left out.
std::vector<std::string> short_names(const Parameter& parameter) {
  std::vector<std::vector<std::string>> words;
  std::map<std::string, std::size_t> uses;
  for (std::uint32_t level = 0; level < parameter.values.size(); ++level) {
    std::istringstream text(parameter.text(level));
    words.emplace_back(std::istream_iterator<std::string>(text), std::istream_iterator<std::string>());
    for (const std::string& word : std::set(words.back().begin(), words.back().end())) ++uses[word];
  }
  std::vector<std::string> names;
  for (std::vector<std::string>& own : words) {
    std::erase_if(own, [&](const std::string& word) { return uses[word] == words.size(); });
    names.push_back(fmt::to_string(fmt::join(own, " ")));
  }
  const std::set distinct(names.begin(), names.end());
  const bool is_numeric = parameter.is_numeric();
  for (std::uint32_t level = 0; level < names.size(); ++level) {
    if (distinct.size() < names.size() || distinct.contains("")) names[level] = parameter.text(level);
    if (is_numeric) names[level] = parameter.name + " " + names[level];
  }
  return names;
}

// In a loop of its own: each sample lies in another part of memory, and so many are fetched at once.
std::vector<double> gather(const Study& study, const Study::Region& region, const auto& get) {
  std::vector<double> values;
  values.reserve(region.samples.size());
  for (const Study::Sample& sample : region.samples)
    values.push_back(get(*study.runs[sample.run], sample.row));
  return values;
}

std::vector<Study::Summary> summaries_of(const Study::Region& region, const std::vector<double>& values) {
  std::vector<Study::Summary> summaries;
  std::vector<double> finite;
  for (std::size_t at = 0; at < values.size(); finite.clear()) {
    const std::uint32_t configuration = region.samples[at].configuration;
    for (; at < values.size() && region.samples[at].configuration == configuration; ++at) {
      if (std::isfinite(values[at])) finite.push_back(values[at]);
    }
    if (finite.empty()) continue;
    const auto [low, high] = std::minmax_element(finite.begin(), finite.end());
    summaries.push_back({configuration, static_cast<std::uint32_t>(finite.size()),
                         low == high ? *low : median(finite), *low, *high});
  }
  return summaries;
}

}  // namespace

std::vector<Parameter> choose_parameters(const RegionEnsemble& ensemble, const RunList& runs,
                                         const StudyOptions& options) {
  std::vector<Parameter> named;
  named.reserve(options.parameters.size());
  for (const std::string& name : options.parameters) named.push_back(parameter_named(ensemble, runs, name));
  for (const std::string& name : options.repeats) {
    if (!name.starts_with("argument")) parameter_named(ensemble, {}, name);
  }
  return find_parameters(ensemble, runs, std::move(named), options.repeats);
}

const Metric& choose_metric(const RegionEnsemble& ensemble, const std::string& name) {
  const std::string wanted = name.empty() ? kInclusiveSeconds : name;
  std::vector<std::string> titles;
  const Metric* found = nullptr;
  for (const MetricId id : ensemble.used_metrics()) {
    const Metric& metric = ensemble.metrics()[id];
    titles.push_back(metric.title);
    if (metric.title != wanted && metric.name != wanted) continue;
    if (found != nullptr)
      throw Error("'{}' is {} in some runs and {} in others. Use --metric seconds or exclusive_seconds.",
                  wanted, found->meaning, metric.meaning);
    found = &metric;
  }
  if (found == nullptr)
    throw Error("the runs have no metric '{}'. {}", wanted, suggest_names(wanted, titles));
  return *found;
}

std::string describe(const std::vector<Parameter>& parameters, std::size_t run) {
  std::string text;
  for (const Parameter& parameter : parameters)
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", parameter.name,
                        parameter.text(parameter.of_run[run]));
  return text;
}

Study::Study(const RegionEnsemble& ensemble, RunList runs, const StudyOptions& options)
    : ensemble(ensemble),
      runs(std::move(runs)),
      parameters(choose_parameters(ensemble, this->runs, options)),
      metric(choose_metric(ensemble, options.metric)),
      column(ensemble.column(metric.title)) {
  improve_axes(ensemble, this->runs, parameters, options.parameters.size());
  choose_axes(options.parameters.size());
  collect_regions(arrange_runs());
}

void Study::choose_axes(std::size_t named) {
  std::vector<const Parameter*> axes;
  for (const Parameter& parameter : parameters) {
    if (parameter.values.size() > 1 && parameter.is_numeric()) axes.push_back(&parameter);
  }
  const auto preference = [&](const Parameter* axis) {
    const auto place = static_cast<std::size_t>(axis - parameters.data());
    return std::tuple(std::min(place, named), !counts_processors(*axis), -std::ssize(axis->values));
  };
  std::stable_sort(axes.begin(), axes.end(),
                   [&](auto* left, auto* right) { return preference(left) < preference(right); });
  axes.resize(2);
  if (axes[1] != nullptr && counts_processors(*axes[1]) && !counts_processors(*axes[0]))
    std::swap(axes[0], axes[1]);
  x = axes[0];
  y = axes[1];
  x_counts_processors = x != nullptr && counts_processors(*x);
  y_is_size = y != nullptr && !counts_processors(*y);
}

std::vector<std::uint32_t> Study::arrange_runs() {
  std::vector<std::pair<const Parameter*, std::vector<std::string>>> others;
  Partition by_variant(runs.size());
  for (const Parameter& parameter : parameters) {
    if (&parameter == x || &parameter == y || parameter.values.size() < 2) continue;
    by_variant = by_variant.refined(parameter);
    others.emplace_back(&parameter, short_names(parameter));
    variant_title += (variant_title.empty() ? "" : " · ") + parameter.name;
  }
  Partition by_point(runs.size());
  Partition all = by_variant;
  for (const Parameter* axis : {x, y}) {
    if (axis == nullptr) continue;
    by_point = by_point.refined(*axis);
    all = all.refined(*axis);
  }
  variants.resize(by_variant.count);
  configurations.resize(all.count);
  for (std::uint32_t run = 0; run < runs.size(); ++run) {
    Configuration& configuration = configurations[all.of_run[run]];
    if (configuration.runs.empty())
      configuration = {by_variant.of_run[run],
                       by_point.of_run[run],
                       x != nullptr ? x->of_run[run] : 0,
                       y != nullptr ? y->of_run[run] : 0,
                       {}};
    configuration.runs.push_back(run);
    std::string& name = variants[configuration.variant];
    if (!name.empty()) continue;
    for (const auto& [other, names] : others) name += (name.empty() ? "" : " · ") + names[other->of_run[run]];
  }
  return std::move(all.of_run);
}

void Study::collect_regions(const std::vector<std::uint32_t>& configuration_of_run) {
  std::vector<std::uint32_t> order(runs.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](auto left, auto right) {
    return configuration_of_run[left] < configuration_of_run[right];
  });
  std::vector<std::vector<Sample>> samples(ensemble.tree.size());
  for (const std::uint32_t run : order) {
    const std::vector<RowKey>& rows = runs[run]->data.rows;
    for (std::uint32_t row = 0; row < rows.size(); ++row)
      samples[rows[row].region].push_back({configuration_of_run[run], run, row});
  }
  std::vector<bool> is_parent(samples.size());
  for (NodeId id = ensemble.tree.size() - 1; id > RegionTree::kTop; --id) {
    if (is_parent[id] || !samples[id].empty()) is_parent[ensemble.tree[id].parent] = true;
  }
  std::vector<std::vector<std::uint32_t>> variants_of(samples.size());
  for (NodeId id = 0; id < samples.size(); ++id) {
    for (const Sample& sample : samples[id])
      variants_of[id].push_back(configurations[sample.configuration].variant);
  }
  const std::vector<bool> is_comparable = comparable_regions(ensemble.tree, std::move(variants_of));
  for (const NodeId id : ensemble.tree.in_order()) {
    if (samples[id].empty() && !is_parent[id]) continue;
    regions.push_back({id, !is_parent[id], std::move(samples[id])});
    ++uses_of_label_[ensemble.tree[id].name];
    ++uses_of_label_[with_parent(ensemble.tree, id)];
  }
  parallel_for(regions.size(), [&](std::size_t index) {
    Region& region = regions[index];
    const std::vector<double> all = gather(*this, region, column);
    region.summaries = summaries_of(region, all);
    std::vector<VariantTime> timings;
    for (std::size_t at = 0; at < all.size(); ++at) {
      const Configuration& configuration = configurations[region.samples[at].configuration];
      const double value = all[at];
      if (std::isfinite(value)) region.total += value;
      if (variants.size() > 1 && is_comparable[region.id] && metric.role == ColumnRole::kTime)
        timings.push_back({configuration.variant, configuration.point, value});
    }
    region.contest = fastest_variant(std::move(timings));
  });
}

std::vector<double> Study::values(std::span<const Sample> samples, const Getter& get) const {
  std::vector<double> finite;
  finite.reserve(samples.size());
  for (const Sample& sample : samples) {
    if (const double value = get(*runs[sample.run], sample.row); std::isfinite(value))
      finite.push_back(value);
  }
  return finite;
}

std::vector<Study::Summary> Study::summarize(const Region& region, const Getter& get) const {
  return summaries_of(region, gather(*this, region, get));
}

std::string Study::label(const Region& region) const {
  const std::string& name = ensemble.tree[region.id].name;
  if (uses_of_label_.at(name) == 1) return name;
  const std::string longer = with_parent(ensemble.tree, region.id);
  return uses_of_label_.at(longer) == 1 ? longer : ensemble.tree.path(region.id);
}

std::string Study::describe(std::uint32_t configuration) const {
  return perfloom::describe(parameters, configurations[configuration].runs.front());
}

}  // namespace perfloom
