// What limits each region: rates with their roofline, and top-down classes.
#include <fmt/ranges.h>

#include "numerics/parallel.hpp"
#include "report/ensemble/sections.hpp"
#include "report/units.hpp"

namespace perfloom {
namespace {

double only_median(const std::vector<Study::Summary>& summaries) {
  return summaries.empty() ? NAN : summaries.front().median;
}

// The largest point of the fastest variant.
std::uint32_t typical_configuration(const Study& study, const Study::Region& region) {
  const auto found = std::find_if(region.summaries.rbegin(), region.summaries.rend(), [&](auto& summary) {
    return !region.contest || study.configurations[summary.configuration].variant == region.contest->best;
  });
  return found->configuration;
}

struct Classified {
  const Study::Region* region;
  std::uint32_t variant;
  std::optional<TopDown> mean;
  std::int64_t records;
  std::int64_t unsound;
};

// Caliper's counters are exclusive, so those of a region that only calls others say nothing of its time.
bool has_own_work(const Study& study, const Study::Region& region) {
  if (region.is_leaf || !study.runs[region.samples.front().run]->is_caliper) return true;
  const Study::Sample& sample = region.samples.front();
  const auto seconds = [&](const char* name) {
    return study.ensemble.column(name)(*study.runs[sample.run], sample.row);
  };
  return seconds(kExclusiveSeconds) > 0.1 * seconds(kInclusiveSeconds);
}

std::vector<Classified> classify(const Study& study, const TopDownReader& read) {
  std::vector<const Study::Region*> regions = by_total(study, false);
  // Runs that only count have no time to sort by.
  for (const Study::Region& region : study.regions) {
    if (region.summaries.empty() && !region.samples.empty()) regions.push_back(&region);
  }
  std::vector<Classified> rows;
  for (const Study::Region* region : regions) {
    if (!has_own_work(study, *region)) continue;
    std::map<std::uint32_t, std::vector<TopDown>> records;
    for (const Study::Sample& sample : region->samples) {
      if (const auto record = read(*study.runs[sample.run], sample.row))
        records[study.configurations[sample.configuration].variant].push_back(*record);
    }
    for (const auto& [variant, all] : records)
      rows.push_back({region, variant, mean_of(all), std::ssize(all),
                      std::count_if(all.begin(), all.end(), [](auto& record) { return !record.is_sound; })});
  }
  return rows;
}

Widget top_down_widget(const Study& study, const std::vector<Classified>& rows) {
  constexpr std::size_t kMostBars = 100;
  std::map<std::uint32_t, Data::List> bars;
  for (const Classified& row : rows) {
    if (!row.mean || bars[row.variant].size() == kMostBars) continue;
    const TopDown& mean = *row.mean;
    bars[row.variant].emplace_back(
        Data::Object{{"name", study.label(*row.region)},
                     {"class", name_of(bottleneck_of(mean))},
                     {"order", static_cast<int>(bottleneck_of(mean))},
                     {"shares", Data::Numbers(mean.shares.begin(), mean.shares.end())},
                     {"parts", Data::Numbers(mean.first_parts.begin(), mean.first_parts.end())}});
  }
  Data::List variants;
  for (auto& [variant, list] : bars)
    variants.emplace_back(Data::Object{{"name", study.variants[variant]}, {"bars", std::move(list)}});
  return {"topDown", std::move(variants)};
}

}  // namespace

void add_rates(const Study& study, const Rates& rates, Document& document) {
  struct Row {
    const Study::Region* region;
    std::uint32_t configuration;
    double bytes;
    double flops;
  };
  const std::vector<const Study::Region*> regions = by_total(study, false);
  std::vector<Row> rows(regions.size());
  parallel_for(rows.size(), [&](std::size_t index) {
    const Study::Region& region = *regions[index];
    const std::uint32_t at = typical_configuration(study, region);
    Study::Region there{region.id, region.is_leaf, {}};
    std::copy_if(region.samples.begin(), region.samples.end(), std::back_inserter(there.samples),
                 [&](auto& sample) { return sample.configuration == at; });
    rows[index] = {&region, at, only_median(rates.bytes(there)), only_median(rates.flops(there))};
  });
  std::erase_if(rows, [](const Row& row) { return std::isnan(row.bytes) && std::isnan(row.flops); });
  if (rows.empty()) return;
  DataTable table{"rates",
                  {{"region", "Region", Unit::kCode},
                   {"bytes_per_second", "Bandwidth", Unit::kRate},
                   {"gflops", "GFLOP/s", Unit::kDecimal},
                   {"flops_per_byte", "Flops a byte", Unit::kDecimal}}};
  if (!study.parameters.empty()) table.columns.push_back({"where", "At", Unit::kText, false});
  table.summary_rows = kSummaryRows / 2;
  Data::List points;
  bool has_roofline = false;
  table.fill(rows.size(), [&](std::size_t index) {
    const Row& row = rows[index];
    std::vector<Value> cells{study.label(*row.region), finite(row.bytes), finite(row.flops / 1e9),
                             finite(row.flops / row.bytes)};
    if (!study.parameters.empty()) cells.emplace_back(study.describe(row.configuration));
    has_roofline |= row.flops / row.bytes > 0;
    points.emplace_back(
        Data::Object{{"name", cells[0]}, {"bytes", row.bytes / 1e9}, {"flops", row.flops / 1e9}});
    return cells;
  });
  Section& section = document.sections.emplace_back(Section{
      "rates",
      has_roofline ? "Rates and roofline" : "Rates",
      fmt::format(
          "Over all ranks{}.{}",
          study.parameters.empty() ? "" : ", at each region's largest point and in its fastest variant",
          has_roofline ? " Bytes and flops are those that the program states. The roofs are the highest "
                         "rates among these regions, not the machine's peaks."
                       : ""),
      {},
      {},
      {std::move(table)}});
  if (has_roofline) section.widgets.push_back({"roofline", std::move(points)});
}

void add_top_down(const Study& study, Document& document) {
  const TopDownReader read(study.ensemble);
  const std::vector<Classified> rows = read ? classify(study, read) : std::vector<Classified>();
  if (rows.empty()) return;
  const bool has_variants = study.variants.size() > 1;
  DataTable table{"regions",
                  {{"region", "Region", Unit::kCode},
                   {"class", "Class", Unit::kText},
                   {"retiring", "Retiring", Unit::kShare},
                   {"bad_speculation", "Bad speculation", Unit::kShare},
                   {"front_end", "Front end", Unit::kShare},
                   {"back_end", "Back end", Unit::kShare},
                   {"memory", "Memory", Unit::kShare},
                   {"note", "Note", Unit::kText}}};
  if (has_variants)
    table.columns.insert(table.columns.begin() + 1, {"variant", study.variant_title, Unit::kText});
  table.fill(rows.size(), [&](std::size_t index) {
    const Classified& row = rows[index];
    std::vector<Value> cells{study.label(*row.region)};
    if (has_variants) cells.emplace_back(study.variants[row.variant]);
    cells.emplace_back(row.mean ? name_of(bottleneck_of(*row.mean)) : "");
    for (std::size_t at = 0; at < TopDown::kCategories; ++at)
      cells.push_back(row.mean ? Value(row.mean->shares[at]) : Value());
    cells.push_back(
        row.mean ? finite(row.mean->shares[TopDown::kBackEnd] * row.mean->first_parts[TopDown::kBackEnd])
                 : Value());
    cells.emplace_back(row.unsound > 0 ? fmt::format("{} of {} left out", row.unsound, row.records)
                       : row.mean && row.mean->was_clamped ? "level 2 clamped"
                                                           : "");
    return cells;
  });

  std::map<Bottleneck, std::vector<const Classified*>> members;
  std::int64_t unsound = 0;
  std::int64_t records = 0;
  for (const Classified& row : rows) {
    if (row.mean) members[bottleneck_of(*row.mean)].push_back(&row);
    unsound += row.unsound;
    records += row.records;
  }
  DataTable classes{"classes",
                    {{"class", "Class", Unit::kText},
                     {"count", has_variants ? "Regions × variants" : "Regions", Unit::kCount},
                     {"costliest", "Costliest", Unit::kCode},
                     {"advice", "What to try", Unit::kText}}};
  std::vector<std::string> phrases;
  for (const auto& [bottleneck, all] : members) {
    classes.rows.push_back(
        {name_of(bottleneck), std::ssize(all), study.label(*all.front()->region), advice_for(bottleneck)});
    phrases.push_back(fmt::format("{}: {}", name_of(bottleneck), all.size()));
  }
  classes.summary_rows = classes.total_rows = classes.rows.size();
  if (!phrases.empty())
    document.answer.push_back(fmt::format("Top-down classes of the regions{}. {}.",
                                          has_variants ? ", once for each variant" : "",
                                          fmt::join(phrases, "; ")));
  if (unsound > 0)
    document.warnings.push_back(
        fmt::format("{} of {} hold shares outside 0 to 1, or that do not add up, and are left out.", unsound,
                    counted(records, "top-down record")));
  Section& section = document.sections.emplace_back(
      Section{"top_down",
              "Top-down",
              "Shares of the core's issue slots, averaged over the runs. The class is the largest share, and "
              "the back end is split into memory and core.",
              {},
              {},
              {std::move(classes), std::move(table)}});
  if (!members.empty()) section.widgets.push_back(top_down_widget(study, rows));
}

}  // namespace perfloom
