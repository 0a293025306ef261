#include "analysis/ensemble/rates.hpp"

#include "model/names.hpp"
#include "model/text.hpp"

namespace perfloom {

Rates::Rates(const Study& study)
    : study_(study),
      seconds_(study.ensemble.column(kInclusiveSeconds)),
      bytes_(study.ensemble.column("Bytes/Rep")),
      flops_(study.ensemble.column("Flops/Rep")),
      repetitions_(study.ensemble.column("Reps")),
      passes_(study.ensemble.column("Calls/rank (avg)")) {
  for (const char* counter : {"PAPI_SP_OPS", "PAPI_FP_OPS", "PAPI_DP_OPS"}) {
    if (study.ensemble.column(counter)) counted_flops_ = study.ensemble.column(counter);
  }
  const auto key = study.ensemble.keys.find(metadata::kRanks);
  for (const RegionRun& run : study.ensemble.runs) {
    // The first is the run's own count, which a path field of that name may hide.
    const auto own = std::find_if(run.settings.begin(), run.settings.end(),
                                  [&](const Setting* setting) { return setting->key == key; });
    const double ranks = own == run.settings.end()
                             ? 1
                             : static_cast<double>(exact_number(cell_of((*own)->value)).value_or(NAN));
    ranks_.push_back(ranks);
  }
}

double Rates::per_second(double per_rank, const RegionRun& run, std::size_t row) const {
  return per_rank > 0 ? per_rank * ranks_[static_cast<std::size_t>(&run - study_.ensemble.runs.data())] /
                            seconds_(run, row)
                      : NAN;
}

// Each visit to a kernel runs all its repetitions.
double Rates::repetitions(const RegionRun& run, std::size_t row) const {
  return repetitions_(run, row) * std::fmax(passes_(run, row), 1);
}

// A group of kernels holds the maxima of their figures, which mean nothing.
std::vector<Study::Summary> Rates::bytes(const Study::Region& region) const {
  if (!bytes_ || !region.is_leaf) return {};
  return study_.summarize(region, [&](const RegionRun& run, std::size_t row) {
    return per_second(bytes_(run, row) * repetitions(run, row), run, row);
  });
}

std::vector<Study::Summary> Rates::flops(const Study::Region& region) const {
  if (!counted_flops_ && (!flops_ || !region.is_leaf)) return {};
  return study_.summarize(region, [&](const RegionRun& run, std::size_t row) {
    if (!run.is_caliper) return per_second(counted_flops_(run, row), run, row);
    return region.is_leaf ? per_second(flops_(run, row) * repetitions(run, row), run, row) : NAN;
  });
}

bool size_is_per_rank(const Study& study) {
  if (!study.y_is_size || !study.x_counts_processors) return false;
  const std::string name = lower_case(study.y->name);
  if (matches_pattern(name, "*per*rank*") || matches_pattern(name, "*local*")) return true;
  // One size for each count of ranks, and the smallest for the most: a fixed total was divided.
  const auto& all = study.configurations;
  if (all.back().point + 1 == study.x->values.size() && all.back().y < all.front().y) return true;
  const MetricColumn size = study.ensemble.column("ProblemSize");
  const auto leaf = std::find_if(study.regions.begin(), study.regions.end(),
                                 [](const Study::Region& region) { return region.is_leaf; });
  if (!size || leaf == study.regions.end()) return false;
  std::map<std::uint32_t, std::pair<double, double>> first_at_size;
  for (const Study::Summary& summary : study.summarize(*leaf, size)) {
    const Study::Configuration& at = study.configurations[summary.configuration];
    const auto [ranks, own_size] =
        first_at_size.try_emplace(at.y, study.x->number(at.x), summary.median).first->second;
    if (study.x->number(at.x) >= 2 * ranks) return summary.median > 0.75 * own_size;
  }
  return false;
}

}  // namespace perfloom
