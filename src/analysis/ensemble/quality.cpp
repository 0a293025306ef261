#include "analysis/ensemble/quality.hpp"

namespace perfloom {
namespace {

constexpr double kSpike = 2;

void find_gaps(const Study& study, Quality& quality) {
  const std::size_t columns = study.x != nullptr ? study.x->values.size() : 1;
  const std::size_t rows = study.y != nullptr ? study.y->values.size() : 1;
  const std::size_t all = study.variants.size() * columns * rows;
  // A diagonal of two points is a weak scaling study, not half a grid.
  quality.is_grid = study.x != nullptr && all < 2 * study.configurations.size();
  if (!quality.is_grid) return;
  std::vector<bool> was_run(all);
  for (const auto& at : study.configurations) was_run[(at.variant * columns + at.x) * rows + at.y] = true;
  for (std::size_t cell = 0; cell < all; ++cell) {
    if (!was_run[cell])
      quality.gaps.push_back({static_cast<std::uint32_t>(cell / rows / columns),
                              static_cast<std::uint32_t>(cell / rows % columns),
                              static_cast<std::uint32_t>(cell % rows)});
  }
}

void find_duplicates(const Study& study, Quality& quality) {
  const auto singles = std::count_if(study.configurations.begin(), study.configurations.end(),
                                     [](auto& at) { return at.runs.size() == 1; });
  const bool has_one_run_each = 2 * singles > std::ssize(study.configurations);
  for (const Study::Configuration& at : study.configurations) {
    if (at.runs.size() == 1) continue;
    std::unordered_map<std::string_view, std::uint32_t> by_values;
    for (const std::uint32_t run : at.runs) {
      const std::vector<Slot>& slots = study.runs[run]->data.slots;
      const auto [earlier, is_new] = by_values.try_emplace(
          {reinterpret_cast<const char*>(slots.data()), slots.size() * sizeof(Slot)}, run);
      if (!is_new) quality.duplicates.push_back({run, earlier->second, true});
      if (is_new && has_one_run_each && run != at.runs.front())
        quality.duplicates.push_back({run, at.runs.front(), false});
    }
  }
}

void find_spikes(const Study& study, const Study::Region& region, Quality& quality) {
  const auto& summaries = region.summaries;
  const auto line = [&](std::size_t at) {
    const Study::Configuration& configuration = study.configurations[summaries[at].configuration];
    return std::pair(configuration.variant, study.y != nullptr ? configuration.x : 0);
  };
  for (std::size_t at = 0; at < summaries.size(); ++at) {
    const Study::Summary& summary = summaries[at];
    const bool is_between =
        at > 0 && at + 1 < summaries.size() && line(at - 1) == line(at) && line(at + 1) == line(at);
    const double neighbour = is_between ? std::max(summaries[at - 1].median, summaries[at + 1].median) : 0;
    if (neighbour > 0 && summary.median > kSpike * neighbour) {
      quality.spikes.push_back({&region, summary.configuration, summary.median, neighbour});
    } else if (summary.median > 0 && summary.high > kSpike * summary.median) {
      quality.spikes.push_back({&region, summary.configuration, summary.high, summary.median});
    }
  }
}

void find_absences(const Study& study, Quality& quality) {
  std::vector<std::vector<std::uint32_t>> runs_of_variant(study.variants.size());
  for (const auto& at : study.configurations)
    runs_of_variant[at.variant].insert(runs_of_variant[at.variant].end(), at.runs.begin(), at.runs.end());
  for (const Study::Region& region : study.regions) {
    Quality::Absence absence{&region, 0, 0};
    std::size_t variants = 0;
    // A variant's samples are in the order of its runs.
    for (auto sample = region.samples.begin(); sample != region.samples.end(); ++variants) {
      for (const std::uint32_t run : runs_of_variant[study.configurations[sample->configuration].variant]) {
        if (sample != region.samples.end() && sample->run == run) {
          ++sample;
        } else if (absence.runs++ == 0) {
          absence.example_run = run;
        }
      }
    }
    if (absence.runs > 0) quality.absences.push_back(absence);
    if (variants > 0 && variants < study.variants.size()) ++quality.regions_of_some_variants;
  }
}

}  // namespace

Quality check_quality(const Study& study) {
  Quality quality;
  find_gaps(study, quality);
  find_duplicates(study, quality);
  for (const Study::Region& region : study.regions) {
    if (region.is_leaf) find_spikes(study, region, quality);
  }
  std::stable_sort(quality.spikes.begin(), quality.spikes.end(), [](auto& left, auto& right) {
    return left.value / left.expected > right.value / right.expected;
  });
  find_absences(study, quality);
  return quality;
}

}  // namespace perfloom
