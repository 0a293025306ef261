// Where the MPI time went: by call, call site, region and message size.
#include <algorithm>

#include "report/sections.hpp"
#include "report/treemap.hpp"
#include "report/units.hpp"

namespace perfloom {
namespace {

constexpr std::size_t kChartedCalls = 8;

// `leading` names a group, and `describe` gives those cells; the figures after them are the same for all.
DataTable group_table(const RunContext& context, std::string key, const std::vector<CallGroup>& groups,
                      std::vector<DataTable::Column> leading, const auto& describe) {
  DataTable table{std::move(key), std::move(leading)};
  table.columns.insert(table.columns.end(), {{"count", "Calls", Unit::kCount},
                                             {"total_bytes", "Data", Unit::kBytes},
                                             {"seconds", "Time", Unit::kSeconds},
                                             {"share_of_mpi", "% of MPI", Unit::kShare},
                                             {"share_of_wall", "% of wall", Unit::kShare},
                                             {"min_seconds", "Min", Unit::kSeconds, false},
                                             {"max_seconds", "Max", Unit::kSeconds, false},
                                             {"top_rank", "Most on rank", Unit::kIndex, false}});
  table.fill(groups.size(), [&](std::size_t index) {
    const CallGroup& group = groups[index];
    std::vector<Value> row = describe(group);
    row.insert(row.end(), {group.count, value_of(group.total_bytes), group.seconds,
                           context.share_of_mpi(group.seconds), context.share_of_wall(group.seconds),
                           value_of(group.min_seconds), value_of(group.max_seconds), group.top_rank});
    return row;
  });
  return table;
}

Chart time_split(const RunContext& context) {
  Chart chart{Chart::Kind::kBars, "Share of MPI time", "", "Share of MPI time", Unit::kShare};
  std::vector<double> shares;
  for (const CallGroup& group : context.by_call) {
    if (shares.size() <= kChartedCalls) {
      chart.labels.push_back(shares.size() < kChartedCalls ? context.call_name(group) : "Other calls");
      shares.push_back(0);
    }
    shares.back() += context.share_of_mpi(group.seconds);
  }
  chart.series = {{"Share of MPI time", std::move(shares)}};
  return chart;
}

// For the leading calls, how much of `measure` lies at or below each size.
Chart size_distribution(const RunContext& context, std::vector<CallGroup> groups, const char* tab,
                        const auto& measure) {
  constexpr std::size_t kMaxSteps = 500;
  const Calls& calls = context.mpi.calls;
  const auto size_of = [&](const CallGroup& group) { return calls.bytes[group.example_row].value_or(0); };
  std::sort(groups.begin(), groups.end(),
            [&](const auto& a, const auto& b) { return size_of(a) < size_of(b); });
  Chart chart{Chart::Kind::kSteps, tab, "Message size", "Share at or below this size", Unit::kShare};
  const std::size_t stride = groups.size() / kMaxSteps + 1;
  double total = 0;
  std::map<CallId, double> by_call;
  for (std::size_t index = 0; index < groups.size(); ++index) {
    total += measure(groups[index]);
    by_call[calls.call[groups[index].example_row]] += measure(groups[index]);
    if (index % stride == 0 || index + 1 == groups.size()) chart.sizes.push_back(size_of(groups[index]));
  }
  chart.sizes.erase(std::unique(chart.sizes.begin(), chart.sizes.end()), chart.sizes.end());
  for (const double size : chart.sizes) chart.labels.push_back(format_number(size, Unit::kExactBytes));

  const auto add_curve = [&](const std::string& name, std::optional<CallId> only) {
    Chart::Series& curve = chart.series.emplace_back(Chart::Series{name, {}});
    double so_far = 0;
    auto group = groups.begin();
    for (const double size : chart.sizes) {
      for (; group != groups.end() && size_of(*group) <= size; ++group) {
        if (!only || calls.call[group->example_row] == *only) so_far += measure(*group);
      }
      curve.values.push_back(total > 0 ? so_far / total : 0);
    }
  };
  add_curve("All calls with a size", std::nullopt);
  std::vector<std::pair<CallId, double>> leading(by_call.begin(), by_call.end());
  std::stable_sort(leading.begin(), leading.end(),
                   [](const auto& a, const auto& b) { return a.second > b.second; });
  leading.resize(std::min(leading.size(), kChartedCalls - 1));
  for (const auto& item : leading) add_curve(context.mpi.call_types[item.first].name, item.first);
  return chart;
}

// The largest few of `parts`, and one for the rest.
template <class Part>
void keep_largest(std::vector<Part>& parts, std::size_t most, const auto& weight, const auto& rest) {
  std::stable_sort(parts.begin(), parts.end(),
                   [&](const Part& a, const Part& b) { return weight(a) > weight(b); });
  if (parts.size() <= most) return;
  double sum = 0;
  for (; parts.size() >= most; parts.pop_back()) sum += weight(parts.back());
  parts.push_back(rest(sum));
}

// Each region's own time, as the mean over all ranks.
Widget time_by_region_and_call(const MpiProfile& mpi) {
  constexpr std::size_t kMostRegions = 12;
  constexpr std::size_t kMostLeaves = 8;
  const auto ranks = static_cast<double>(mpi.ranks.size());
  std::vector<double> outside(mpi.regions.size());
  for (std::size_t row = 0; row < mpi.region_times.size(); ++row) {
    const RegionId region = mpi.region_times.region[row];
    const double seconds = mpi.region_times.seconds[row] - mpi.region_times.mpi_seconds[row];
    outside[region] += seconds;
    if (region != kWholeRun) outside[mpi.regions[region].parent] -= seconds;
  }
  std::vector<std::map<CallId, double>> in_calls(outside.size());
  for (std::size_t row = 0; row < mpi.calls.size(); ++row)
    in_calls[mpi.calls.region[row]][mpi.calls.call[row]] += mpi.calls.seconds[row];

  const auto leaf = [](std::string name, double seconds) {
    return TreemapLeaf{std::move(name), seconds, format_number(seconds, Unit::kSeconds)};
  };
  const auto total = [](const TreemapGroup& group) {
    double seconds = 0;
    for (const TreemapLeaf& part : group.leaves) seconds += part.weight;
    return seconds;
  };
  std::vector<TreemapGroup> groups;
  for (RegionId region = 0; region < outside.size(); ++region) {
    std::vector<TreemapLeaf> leaves{leaf("Outside MPI", std::max(outside[region], 0.0) / ranks)};
    for (const auto& [call, seconds] : in_calls[region])
      leaves.push_back(leaf(mpi.call_types[call].name, seconds / ranks));
    keep_largest(leaves, kMostLeaves, std::mem_fn(&TreemapLeaf::weight),
                 [&](double seconds) { return leaf("The rest", seconds); });
    groups.push_back({region == kWholeRun ? "(in no region)" : mpi.regions[region].path, std::move(leaves)});
  }
  keep_largest(groups, kMostRegions, total, [&](double seconds) {
    return TreemapGroup{"(other regions)", {leaf("All their time", seconds)}};
  });
  for (TreemapGroup& group : groups) group.note = format_number(total(group), Unit::kSeconds);
  return treemap_widget(std::move(groups), "regions");
}

}  // namespace

Section calls_section(const RunContext& context) {
  Section section{"calls", "MPI time by call", kNoCalls};
  if (context.by_call.empty()) return section;
  section.lead = "Times are summed over ranks, and include waiting. Min and max are those of a single call.";
  section.figures = {{time_split(context)}};
  section.tables = {
      group_table(context, "calls", context.by_call, {{"call", "Call", Unit::kCode}},
                  [&](const CallGroup& group) { return std::vector<Value>{context.call_name(group)}; })};
  section.tables[0].summary_rows = 6;
  return section;
}

Section sites_section(const RunContext& context) {
  Section section{"sites", "Top call sites", kNoCalls};
  if (context.by_site.empty()) return section;
  if (context.site(context.by_site.front()).label.empty())
    return {"sites", "Top call sites", "This log does not say where calls were made."};
  const auto has_line = [&](const CallGroup& group) { return !context.site(group).file.empty(); };
  section.lead =
      std::all_of(context.by_site.begin(), context.by_site.end(), has_line)
          ? "The lines of the program that the MPI time belongs to."
          : "Code without debug information is shown as module+offset. Compile with -g for file and line.";
  section.tables = {group_table(context, "sites", context.by_site,
                                {{"call", "Call", Unit::kCode},
                                 {"site", "Site", Unit::kCode},
                                 {"function", "Function", Unit::kCode, false}},
                                [&](const CallGroup& group) {
                                  return std::vector<Value>{context.call_name(group),
                                                            context.site(group).label,
                                                            context.site(group).function};
                                })};
  section.tables[0].summary_rows = 5;
  return section;
}

Section communicators_section(const RunContext& context) {
  constexpr std::size_t kLongestList = 60;
  Section section{"communicators", "Collectives by communicator",
                  "No collective is known with its communicator."};
  const Calls& calls = context.mpi.collectives;
  const std::vector<CallGroup> groups = group_calls(calls, GroupBy::kCallAndCommunicator);
  if (groups.empty()) return section;
  section.lead = "Members are ranks of MPI_COMM_WORLD, in the communicator's order. Duplicates count as one.";
  section.tables = {group_table(
      context, "communicators", groups,
      {{"call", "Call", Unit::kCode}, {"size", "Size", Unit::kCount}, {"members", "Members", Unit::kCode}},
      [&](const CallGroup& group) {
        const Communicator& communicator =
            context.mpi.communicators[calls.communicator[group.example_row].value_or(0)];
        std::string members = as_ranges(communicator.members);
        if (members.size() > kLongestList)
          members = members.substr(0, members.rfind(',', kLongestList)) + ",…";
        if (communicator.remote_size > 0) members += ", facing " + counted(communicator.remote_size, "rank");
        return std::vector<Value>{context.mpi.call_types[calls.call[group.example_row]].name,
                                  communicator.size, members};
      })};
  section.tables[0].summary_rows = 12;
  return section;
}

Section regions_section(const RunContext& context) {
  Section section{
      "regions", "Regions",
      "The program marks no regions. It can, with perfloom_region_begin from perfloom.h or perfloom.f90."};
  if (context.mpi.regions.size() == 1) return section;
  section.lead =
      "The table's times include a region's children, and are those of one rank among the ranks that entered "
      "it. "
      "The picture's areas are each region's own time by call, as means over all ranks.";
  section.widgets = {time_by_region_and_call(context.mpi)};
  const std::vector<RegionSummary> regions = summarize_regions(context.mpi);
  DataTable table{"regions",
                  {{"path", "Region", Unit::kCode},
                   {"ranks", "Ranks", Unit::kCount},
                   {"visits", "Visits", Unit::kCount},
                   {"seconds", "Mean time", Unit::kSeconds},
                   {"min_seconds", "Min", Unit::kSeconds},
                   {"max_seconds", "Max", Unit::kSeconds},
                   {"mpi_fraction", "In MPI", Unit::kShare}}};
  table.summary_rows = 12;
  table.fill(regions.size(), [&](std::size_t index) -> std::vector<Value> {
    const RegionSummary& region = regions[index];
    return {context.mpi.regions[region.region].path,
            region.ranks,
            region.visits,
            region.mean_seconds,
            region.min_seconds,
            region.max_seconds,
            region.mean_seconds > 0 ? region.mean_mpi_seconds / region.mean_seconds : 0};
  });
  section.tables = {std::move(table)};
  return section;
}

Section sizes_section(const RunContext& context) {
  Section section{"sizes", "Message sizes", "No call moved data of a known size."};
  const Calls& calls = context.mpi.calls;
  const std::vector<CallGroup> all = group_calls(calls, GroupBy::kCallAndSize);
  std::vector<CallGroup> sized;
  sized.reserve(all.size());
  std::copy_if(all.begin(), all.end(), std::back_inserter(sized),
               [](const CallGroup& group) { return group.total_bytes; });
  if (sized.empty()) return section;
  section.lead =
      "What was sent, or what arrived; for a collective, one rank's send buffer. Waits and tests have no "
      "size, so the curves leave out their time.";
  section.figures = {
      {size_distribution(context, sized, "By time", [](const CallGroup& group) { return group.seconds; }),
       size_distribution(context, sized, "By calls",
                         [](const CallGroup& group) { return static_cast<double>(group.count); })}};
  section.tables = {group_table(
      context, "sizes", all, {{"call", "Call", Unit::kCode}, {"bytes", "Size", Unit::kExactBytes}},
      [&](const CallGroup& group) {
        return std::vector<Value>{context.call_name(group), value_of(calls.bytes[group.example_row])};
      })};
  section.tables[0].summary_rows = 20;
  return section;
}

}  // namespace perfloom
