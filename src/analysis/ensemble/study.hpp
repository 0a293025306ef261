// An ensemble arranged by what varies: up to two numeric axes, and a variant for each combination of the
// rest.
#pragma once

#include "analysis/ensemble/study_options.hpp"
#include "model/parameters.hpp"
#include "model/variants.hpp"

namespace perfloom {

// The parameters that `options` names, and then those that are found.
std::vector<Parameter> choose_parameters(const RegionEnsemble& ensemble, const RunList& runs,
                                         const StudyOptions& options);

// Throws with the nearest names if the runs lack it. An empty name means inclusive seconds.
const Metric& choose_metric(const RegionEnsemble& ensemble, const std::string& name);

// "ranks 4, size 1024".
std::string describe(const std::vector<Parameter>& parameters, std::size_t run);

class Study {
 public:
  // The runs that differ in no parameter. They are sorted by variant, x and y.
  struct Configuration {
    std::uint32_t variant;
    std::uint32_t point;  // the same for the same x and y
    std::uint32_t x;      // places in the axes' values
    std::uint32_t y;
    std::vector<std::uint32_t> runs;
  };
  struct Sample {
    std::uint32_t configuration;
    std::uint32_t run;
    std::uint32_t row;
  };
  // A region's finite values in one configuration.
  struct Summary {
    std::uint32_t configuration;
    std::uint32_t count;
    double median;
    double low;
    double high;
  };
  struct Region {
    NodeId id;
    bool is_leaf;
    std::vector<Sample> samples;       // by configuration
    std::vector<Summary> summaries{};  // of the metric
    double total = 0;
    std::optional<Contest> contest{};  // if the metric is a time and there are variants
  };

  Study(const RegionEnsemble& ensemble, RunList runs, const StudyOptions& options);

  using Getter = std::function<double(const RegionRun&, std::size_t)>;
  [[nodiscard]] std::vector<Summary> summarize(const Region& region, const Getter& get) const;
  // The finite values.
  [[nodiscard]] std::vector<double> values(std::span<const Sample> samples, const Getter& get) const;
  // For a long loop that is at `place`: each sample lies in another part of memory.
  void prefetch(std::span<const Sample> samples, std::size_t place) const {
    constexpr std::size_t kAhead = 8;
    if (place + 2 * kAhead >= samples.size()) return;
    __builtin_prefetch(&runs[samples[place + 2 * kAhead].run]->data);
    const Sample& next = samples[place + kAhead];
    const Measurements& data = runs[next.run]->data;
    __builtin_prefetch(data.slots.data() + next.row * data.width);
    __builtin_prefetch(data.slots.data() + (next.row + 1) * data.width);
  }
  // The name, with its parent or its whole path where several regions have it.
  [[nodiscard]] std::string label(const Region& region) const;
  [[nodiscard]] std::string describe(std::uint32_t configuration) const;
  [[nodiscard]] bool has_repeats() const { return configurations.size() < runs.size(); }

  const RegionEnsemble& ensemble;
  RunList runs;
  std::vector<Parameter> parameters;
  const Parameter* x = nullptr;
  const Parameter* y = nullptr;
  bool x_counts_processors = false;
  bool y_is_size = false;             // and no second count of processors
  std::vector<std::string> variants;  // one empty name if nothing else varies
  std::string variant_title;
  std::vector<Configuration> configurations;
  const Metric& metric;
  MetricColumn column;
  std::vector<Region> regions;  // in the tree's order, with those that only lead to others

 private:
  void choose_axes(std::size_t named);
  std::vector<std::uint32_t> arrange_runs();
  void collect_regions(const std::vector<std::uint32_t>& configuration_of_run);

  std::unordered_map<std::string, int> uses_of_label_;
};

}  // namespace perfloom
