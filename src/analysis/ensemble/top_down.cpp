#include "analysis/ensemble/top_down.hpp"

#include <numeric>

#include "model/names.hpp"
#include "model/text.hpp"

namespace perfloom {
namespace {

enum Input : std::uint8_t {
  kRetiring,
  kBadSpeculation,
  kFrontEnd,
  kBackEnd,
  kOldBackEnd,
  kHeavy,
  kLight,
  kMispredicts,
  kClears,
  kFetchLatency,
  kFetchBandwidth,
  kMemory,
  kCore,
  kCycles,
  kRetiredSlots,
  kIssued,
  kRecoveryCycles,
  kUndelivered,
  kInputs
};

const std::array<std::vector<const char*>, kInputs> kPatterns{{
    {"retiring"},
    {"bad_spec", "bad_speculation"},
    {"fe_bound", "frontend_bound"},
    {"be_bound"},
    {"backend_bound"},
    {"heavy_ops"},
    {"light_ops"},
    {"br_mispr*", "branch_mispredict"},
    {"machine_clears", "mach_clrs"},
    {"fetch_lat", "frontend_latency"},
    {"fetch_bw", "fetch_band"},
    {"mem_bound", "memory_bound"},
    {"core_bound"},
    {"cpu_clk_*unhalted*thread", "cpu_clk_*unhalted*thread_p", "papi_tot_cyc", "cycles",
     "unhalted_core_cycles"},
    {"uops_retired*retire_slots"},
    {"uops_issued*any"},
    {"int_misc*recovery_cycles"},
    {"idq_uops_not_delivered*_core"},
}};

// "sum#papi.topdown:::TOPDOWN_FE_BOUND_PERC", "perf::topdown-fe-bound" and "FE bound" are all "fe_bound".
std::string plain_name(std::string_view name) {
  std::string plain = lower_case(std::string(name.substr(name.rfind('#') + 1)));
  if (plain.starts_with("papi.")) plain.erase(0, 5);
  std::replace_if(
      plain.begin(), plain.end(), [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  if (const std::size_t prefix = plain.rfind("topdown_"); prefix != std::string::npos)
    plain.erase(0, prefix + 8);
  if (plain.ends_with("_perc")) plain.resize(plain.size() - 5);
  // A count of cycles without delivery is not one of undelivered slots.
  return plain.find("_cycles_") != std::string::npos ? "" : plain;
}

using Inputs = std::array<double, kInputs>;

void derive_from_counters(Inputs& in) {
  const double slots = 4 * in[kCycles];
  in[kRetiring] = in[kRetiredSlots] / slots;
  in[kBadSpeculation] = (in[kIssued] - in[kRetiredSlots] + 4 * in[kRecoveryCycles]) / slots;
  in[kFrontEnd] = in[kUndelivered] / slots;
  in[kOldBackEnd] = 1 - in[kRetiring] - in[kBadSpeculation] - in[kFrontEnd];
}

}  // namespace

Bottleneck bottleneck_of(const TopDown& measured) {
  switch (std::max_element(measured.shares.begin(), measured.shares.end()) - measured.shares.begin()) {
    case TopDown::kRetiring: return Bottleneck::kRetiring;
    case TopDown::kBadSpeculation: return Bottleneck::kBadSpeculation;
    case TopDown::kFrontEnd: return Bottleneck::kFrontEnd;
    default: break;
  }
  const double memory = measured.first_parts[TopDown::kBackEnd];
  if (std::isnan(memory)) return Bottleneck::kBackEnd;
  return memory >= 0.5 ? Bottleneck::kMemory : Bottleneck::kCore;
}

const char* name_of(Bottleneck bottleneck) {
  constexpr std::array kNames{"Memory bound",    "Core bound",      "Back-end bound",
                              "Front-end bound", "Bad speculation", "Retiring"};
  return kNames.at(static_cast<std::size_t>(bottleneck));
}

const char* advice_for(Bottleneck bottleneck) {
  constexpr std::array kAdvice{
      "Move less data: fuse or block loops, use unit strides and smaller types, and keep memory on the "
      "rank's NUMA node.",
      "Shorten chains of dependent operations: unroll with several accumulators, vectorise, and avoid "
      "divisions and atomics in inner loops.",
      "Collect level 2 to tell memory from execution units.",
      "Make the hot code smaller or straighter: inline tiny calls, unroll less, and try profile-guided and "
      "link-time optimisation.",
      "Remove branches that depend on the data: use selects or masks, or sort the data first.",
      "The core is busy, so run fewer instructions: raise the optimisation level, vectorise, or change the "
      "algorithm."};
  return kAdvice.at(static_cast<std::size_t>(bottleneck));
}

std::optional<TopDown> mean_of(std::span<const TopDown> records) {
  TopDown mean;
  std::array<double, TopDown::kCategories> split_shares{};
  double count = 0;
  for (const TopDown& record : records) {
    if (!record.is_sound) continue;
    ++count;
    mean.was_clamped |= record.was_clamped;
    for (std::size_t at = 0; at < TopDown::kCategories; ++at) {
      mean.shares[at] += record.shares[at];
      if (std::isnan(record.first_parts[at])) continue;
      mean.first_parts[at] += record.first_parts[at] * record.shares[at];
      split_shares[at] += record.shares[at];
    }
  }
  if (count == 0) return std::nullopt;
  for (std::size_t at = 0; at < TopDown::kCategories; ++at) {
    mean.shares[at] /= count;
    mean.first_parts[at] = split_shares[at] > 0 ? mean.first_parts[at] / split_shares[at] : NAN;
  }
  return mean;
}

TopDownReader::TopDownReader(const RegionEnsemble& ensemble) : columns_(kInputs) {
  for (const MetricId id : ensemble.used_metrics()) {
    const std::string name = plain_name(ensemble.metrics()[id].name);
    for (std::size_t input = 0; input < kInputs; ++input) {
      if (std::any_of(kPatterns[input].begin(), kPatterns[input].end(),
                      [&](const char* pattern) { return matches_pattern(name, pattern); }))
        columns_[input].push_back(ensemble.column(id));
    }
  }
}

TopDownReader::operator bool() const {
  return !columns_[kRetiring].empty() || !columns_[kRetiredSlots].empty();
}

std::optional<TopDown> TopDownReader::operator()(const RegionRun& run, std::size_t row) const {
  constexpr double kTolerance = 0.01;
  Inputs in;
  in.fill(NAN);
  for (std::size_t input = 0; input < kInputs; ++input) {
    for (const MetricColumn& column : columns_[input])
      in[input] = std::isnan(in[input]) ? column(run, row) : in[input];
  }
  if (std::isnan(in[kRetiring])) derive_from_counters(in);
  const bool is_fraction = std::isnan(in[kBackEnd]);
  const std::array level1{in[kRetiring], in[kBadSpeculation], in[kFrontEnd],
                          is_fraction ? in[kOldBackEnd] : in[kBackEnd]};
  const double sum = std::accumulate(level1.begin(), level1.end(), 0.0);
  if (!std::isfinite(sum) || sum <= 0) return std::nullopt;
  const double whole = is_fraction ? 1 : sum;

  TopDown result;
  // Caliper raised a negative share to 0, so a faulty record shows by its sum too.
  result.is_sound = std::abs(sum / whole - 1) <= 10 * kTolerance;
  double positive = 0;
  for (const double share : level1) {
    result.is_sound &= share >= -kTolerance * whole && share <= (1 + kTolerance) * whole;
    positive += std::max(share, 0.0);
  }
  // The old fetch latency is a share of all slots, and its "bandwidth" is merely 1 less that, so it goes
  // unread.
  constexpr std::array<std::pair<Input, Input>, TopDown::kCategories> kParts{
      {{kHeavy, kLight}, {kMispredicts, kClears}, {kFetchLatency, kFetchBandwidth}, {kMemory, kCore}}};
  for (std::size_t at = 0; at < TopDown::kCategories; ++at) {
    result.shares[at] = std::max(level1[at], 0.0) / positive;
    const double first = in[kParts[at].first];
    const double second = std::isnan(in[kParts[at].second]) ? level1[at] - first : in[kParts[at].second];
    result.was_clamped |=
        std::min(first, second) < -kTolerance * whole || std::max(first, second) > (1 + kTolerance) * whole;
    result.first_parts[at] = std::max(first, 0.0) / (std::max(first, 0.0) + std::max(second, 0.0));
  }
  return result;
}

std::map<std::string, Bottleneck, std::less<>> classify_regions(const RegionEnsemble& ensemble) {
  const TopDownReader read(ensemble);
  if (!read) return {};
  std::vector<std::vector<TopDown>> records(ensemble.tree.size());
  for (const RegionRun& run : ensemble.runs) {
    for (std::size_t row = 0; row < run.data.rows.size(); ++row) {
      if (const auto record = read(run, row)) records[run.data.rows[row].region].push_back(*record);
    }
  }
  std::map<std::string, Bottleneck, std::less<>> classes;
  std::map<std::string, std::vector<TopDown>> by_name;
  for (NodeId id = 1; id < records.size(); ++id) {
    if (const auto mean = mean_of(records[id])) {
      classes[ensemble.tree.path(id)] = bottleneck_of(*mean);
      by_name[ensemble.tree[id].name].push_back(*mean);
    }
  }
  for (const auto& [name, means] : by_name)
    classes.try_emplace(name, bottleneck_of(mean_of(means).value_or(TopDown())));
  return classes;
}

}  // namespace perfloom
