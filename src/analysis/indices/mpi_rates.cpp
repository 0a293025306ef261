#include <array>
#include <numeric>

#include "analysis/indices/rates.hpp"

namespace perfloom {
namespace {

// Those that carry data come first.
constexpr std::array<std::string_view, 6> kKinds{"point_to_point", "collective",  "one_sided", "io",
                                                 "completion",     "communicator"};
constexpr std::size_t kKindsWithData = 4;

double known(const auto& value) { return value ? static_cast<double>(*value) : NAN; }
double quotient(double above, double below) { return below > 0 ? above / below : NAN; }

// Sums over some ranks, which are NaN if any lacks the figure.
struct Tally {
  struct OfKind {
    double seconds = 0;
    double calls = 0;
    double bytes = 0;
    double calls_with_bytes = 0;
  };

  double ranks = 0;
  double seconds = 0;
  double mpi_seconds = 0;
  double most_outside_mpi = 0;
  double system_seconds = 0;
  double memory = 0;  // the largest
  double messages = 0;
  double message_bytes = 0;
  double partners = 0;
  std::array<OfKind, kKinds.size()> kinds;
  std::vector<double> counts;

  void add_time(const MpiProfile& mpi, double all, double in_mpi, Column<std::int64_t> Counter::*values,
                std::size_t row) {
    ++ranks;
    seconds += all;
    mpi_seconds += in_mpi;
    most_outside_mpi = std::max(most_outside_mpi, all - in_mpi);
    counts.resize(mpi.counters.size());
    for (std::size_t at = 0; at < counts.size(); ++at) counts[at] += known((mpi.counters[at].*values)[row]);
  }

  void add_call(const MpiProfile& mpi, std::size_t row) {
    const auto* found = std::find(kKinds.begin(), kKinds.end(), mpi.call_types[mpi.calls.call[row]].kind);
    if (found == kKinds.end()) return;
    OfKind& kind = kinds[static_cast<std::size_t>(found - kKinds.begin())];
    const auto count = static_cast<double>(mpi.calls.count[row]);
    kind.seconds += mpi.calls.seconds[row];
    kind.calls += count;
    kind.bytes += static_cast<double>(mpi.calls.total_bytes[row].value_or(0));
    kind.calls_with_bytes += mpi.calls.total_bytes[row] ? count : 0;
  }

  [[nodiscard]] double mean_outside_mpi() const { return (seconds - mpi_seconds) / ranks; }
};

// One for each rank, or one for all.
std::vector<Tally> tally_ranks(const MpiProfile& mpi, bool is_by_rank) {
  const Ranks& ranks = mpi.ranks;
  std::vector<Tally> tallies(is_by_rank ? ranks.size() : 1);
  for (std::size_t row = 0; row < ranks.size(); ++row) {
    Tally& tally = tallies[is_by_rank ? row : 0];
    tally.add_time(mpi, ranks.wall_seconds[row], ranks.mpi_seconds[row], &Counter::of_rank, row);
    tally.system_seconds += known(ranks.system_seconds[row]);
    tally.memory = std::max(tally.memory, static_cast<double>(ranks.max_rss_bytes[row].value_or(0)));
    if (mpi.caveats.lacks_traffic) tally.messages = tally.message_bytes = tally.partners = NAN;
  }
  for (std::size_t call = 0; call < mpi.calls.size(); ++call) {
    if (const auto row = ranks.row_of(mpi.calls.rank[call]))
      tallies[is_by_rank ? *row : 0].add_call(mpi, call);
  }
  for (std::size_t pair = 0; pair < mpi.traffic.size(); ++pair) {
    const auto row = ranks.row_of(mpi.traffic.source[pair]);
    if (!row) continue;
    Tally& tally = tallies[is_by_rank ? *row : 0];
    tally.messages += known(mpi.traffic.messages[pair]);
    tally.message_bytes += known(mpi.traffic.bytes[pair]);
    ++tally.partners;
  }
  return tallies;
}

// Each includes its children.
std::vector<Tally> tally_regions(const MpiProfile& mpi) {
  std::vector<Tally> tallies(mpi.regions.size());
  const RegionTimes& times = mpi.region_times;
  for (std::size_t row = 0; row < times.size(); ++row)
    tallies[times.region[row]].add_time(mpi, times.seconds[row], times.mpi_seconds[row], &Counter::of_region,
                                        row);
  for (std::size_t call = 0; call < mpi.calls.size(); ++call) {
    for (RegionId region = mpi.calls.region[call]; region != kWholeRun; region = mpi.regions[region].parent)
      tallies[region].add_call(mpi, call);
    tallies[kWholeRun].add_call(mpi, call);
  }
  return tallies;
}

// Messages and memory are known only for whole ranks. `even` is the mean time outside MPI of the row's run or
// region.
void set_row(RateColumns& rates, std::size_t row, const MpiProfile& mpi, const Tally& tally, double even,
             bool is_of_ranks) {
  const auto set = [&](const std::string& name, double value) { rates.column(name)[row] = value; };
  const auto rate = [&](double count) { return quotient(count, tally.seconds); };
  set("mpi_share", rate(tally.mpi_seconds));
  set("imbalance", quotient(tally.most_outside_mpi, even) - 1);
  const bool has_messages = is_of_ranks && !mpi.caveats.lacks_traffic;
  for (std::size_t at = 0; at < kKinds.size() && (mpi.calls.size() > 0 || tally.mpi_seconds == 0); ++at) {
    const std::string name(kKinds[at]);
    const Tally::OfKind& kind = tally.kinds[at];
    set(name + "_share", rate(kind.seconds));
    if (at >= kKindsWithData || (at == 0 && has_messages)) continue;
    set(name + "_calls/s", rate(kind.calls));
    set(name + "_call_bytes", kind.calls > 0 ? quotient(kind.bytes, kind.calls_with_bytes) : 0);
  }
  if (is_of_ranks) {
    set("messages/s", rate(tally.messages));
    set("sent_bytes/s", rate(tally.message_bytes));
    set("message_bytes", tally.messages == 0 ? 0 : tally.message_bytes / tally.messages);
    set("partners", mpi.caveats.peers_merged ? NAN : tally.partners / tally.ranks);
    set("system_cpu_share", rate(tally.system_seconds));
    set("max_rss_bytes", tally.memory > 0 ? tally.memory : NAN);
  }
  for (std::size_t at = 0; at < tally.counts.size(); ++at)
    set(mpi.counters[at].name + "/s", rate(tally.counts[at]));
}

// Calls `visit` with each run's profile, and the first and the end of its rows.
void for_each_run(const Ensemble& ensemble, const Table& view, const std::vector<Table::Row>& rows,
                  const std::function<void(const MpiProfile&, std::size_t, std::size_t)>& visit) {
  std::map<std::string, const MpiProfile*> by_path;
  for (const Run& run : ensemble.runs) by_path[run.path] = &run.mpi;
  for (std::size_t first = 0, end = 0; first < rows.size(); first = end) {
    while (end < rows.size() && rows[end].run == rows[first].run) ++end;
    visit(*by_path.at(text_of(view.field("run").cell(rows[first]))), first, end);
  }
}

}  // namespace

std::vector<double>& RateColumns::column(std::string_view name) {
  const Dictionary::Id id = names_.intern(name);
  return id < columns_.size() ? columns_[id] : columns_.emplace_back(rows.size(), NAN);
}

RateColumns mpi_rates_by_rank(const Ensemble& ensemble, const Table& ranks) {
  RateColumns rates;
  rates.rows = ranks.rows();
  for_each_run(ensemble, ranks, rates.rows, [&](const MpiProfile& mpi, std::size_t first, std::size_t end) {
    const std::vector<Tally> tallies = tally_ranks(mpi, true);
    double even = 0;
    for (const Tally& tally : tallies) even += tally.mean_outside_mpi() / static_cast<double>(tallies.size());
    for (std::size_t row = first; row < end; ++row)
      set_row(rates, row, mpi, tallies[rates.rows[row].index], even, true);
  });
  return rates;
}

RateColumns mpi_rates_by_run(const Ensemble& ensemble, const Table& regions) {
  RateColumns rates;
  std::unique_copy(regions.rows().begin(), regions.rows().end(), std::back_inserter(rates.rows),
                   [](auto a, auto b) { return a.run == b.run; });
  for_each_run(ensemble, regions, rates.rows,
               [&](const MpiProfile& mpi, std::size_t row, std::size_t /*end*/) {
                 const Tally tally = tally_ranks(mpi, false).front();
                 set_row(rates, row, mpi, tally, tally.mean_outside_mpi(), true);
               });
  return rates;
}

RateColumns mpi_rates_by_region(const Ensemble& ensemble, const Table& regions) {
  RateColumns rates;
  rates.rows = regions.rows();
  for_each_run(ensemble, regions, rates.rows, [&](const MpiProfile& mpi, std::size_t first, std::size_t end) {
    const std::vector<Tally> tallies = tally_regions(mpi);
    const std::vector<RegionSummary> in_view = summarize_regions(mpi);
    for (std::size_t row = first; row < end; ++row) {
      const RegionSummary& region = in_view[rates.rows[row].index];
      const Tally& tally = tallies[region.region];
      set_row(rates, row, mpi, tally, tally.mean_outside_mpi(), false);
      rates.column("visits/s")[row] = quotient(static_cast<double>(region.visits), tally.seconds);
    }
  });
  return rates;
}

}  // namespace perfloom
