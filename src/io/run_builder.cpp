#include "io/run_builder.hpp"

#include <algorithm>
#include <sstream>
#include <tuple>

#include "io/limits.hpp"
#include "io/run_metadata.hpp"
#include "model/error.hpp"

namespace perfloom {
namespace {

template <class T>
std::optional<T> only_if(bool known, T value) {
  return known ? std::optional(value) : std::nullopt;
}

double seconds_of(const format::RankHeader& header, std::uint64_t ticks) {
  return static_cast<double>(ticks) / header.ticks_per_second;
}

// A rank that did not finish is known up to its last step into or out of MPI, or into a region. Pauses are
// left out.
std::uint64_t last_known_tick(const RankRecords& rank) {
  std::uint64_t end = std::max(rank.header.start_tick, rank.header.end_tick);
  for (const format::Thread& thread : rank.threads) end = std::max(end, thread.last_tick);
  if ((rank.header.flags & format::kFinalized) != 0) end = rank.header.end_tick;
  end = std::max(rank.header.unpaused(end), rank.header.start_tick);
  for (const auto& region : rank.regions) end = std::max(end, region.times.opened_tick);
  return end;
}

// Where the launcher does not tell a rank whether it is its host's first, all store them.
void add_interfaces(const RankRecords& rank, MpiProfile& mpi, std::set<Dictionary::Id>& known_hosts) {
  const Dictionary::Id host = mpi.ranks.host.back();
  const auto facts = rank.facts_after(format::fact::kInterfacePrefix);
  if (facts.empty() || !known_hosts.insert(host).second) return;
  for (const auto& [name, totals] : facts) {
    Interface added{host, std::string(name), 0, 0};
    if (std::istringstream(std::string(totals)) >> added.sent_bytes >> added.received_bytes)
      mpi.interfaces.push_back(std::move(added));
  }
}

}  // namespace

// Threads, and copies of a call on one line, have separate entries that share a row.
struct RunBuilder::CallRow {
  RegionId region;
  CallId call;
  SiteId site;
  Rank peer;
  int size_flags;
  bool posted;
  format::Entry entry;

  std::uint16_t group = entry.key.group();

  [[nodiscard]] auto key() const {
    return std::tuple(region, call, site, peer, size_flags, entry.key.size());
  }

  void absorb(const CallRow& other) {
    posted |= other.posted;
    if (group != other.group) group = 0;
    entry.count += other.entry.count;
    entry.total_bytes += other.entry.total_bytes;
    entry.total_ticks += other.entry.total_ticks;
    entry.min_ticks = std::min(entry.min_ticks, other.entry.min_ticks);
    entry.max_ticks = std::max(entry.max_ticks, other.entry.max_ticks);
  }
};

void RunBuilder::add(const RankRecords& rank) {
  const format::RankHeader& header = rank.header;
  const std::vector<Rank>& so_far = run_.mpi.ranks.rank;
  if (so_far.empty()) {
    run_.ranks = header.ranks;
    run_.metadata = run_metadata(rank);
  } else if (header.ranks != run_.ranks || header.rank <= so_far.back()) {
    damaged(fmt::format("rank {} of {} follows rank {} of {}", header.rank, header.ranks, so_far.back(),
                        run_.ranks));
  }
  learn_call_names(rank.fact(format::fact::kCalls));
  sites_.begin_rank(rank);
  communicators_.begin_rank(rank);
  const std::uint64_t end_tick = last_known_tick(rank);
  add_regions(rank, end_tick);

  double mpi_seconds = 0;
  double calls = 0;
  std::vector<CallRow> rows = calls_by_group(rank);
  for (const CallRow& row : rows) {
    if (communicators_.find(row.group)) add_call(header, row, run_.mpi.collectives);
  }
  for (const CallRow& row : merged(std::move(rows), false)) {
    add_call(header, row, run_.mpi.calls);
    mpi_seconds += run_.mpi.calls.seconds.back();
    region_rows_[row.region].mpi_seconds += run_.mpi.calls.seconds.back();
    calls += static_cast<double>(run_.mpi.calls.count.back());
  }
  // Threads that are in MPI at once would add up to more than the wall time.
  std::uint64_t busiest = 0;
  int threads_in_mpi = 0;
  for (const format::Thread& thread : rank.threads) {
    busiest = std::max(busiest, thread.mpi_ticks);
    threads_in_mpi += static_cast<int>(thread.mpi_ticks > 0);
  }
  if ((header.flags & format::kConcurrentThreads) != 0 && threads_in_mpi > 1) {
    run_.mpi.caveats.concurrent_threads = true;
    mpi_seconds = seconds_of(header, busiest);
  }
  // A running rank's entries are read after its threads' clocks, and may be ahead of them.
  const double wall_seconds = std::max(seconds_of(header, end_tick - header.start_tick), mpi_seconds);
  add_rank(rank, wall_seconds, mpi_seconds, calls);
  if (run_.mpi.ranks.finished.back()) add_counters(rank);
  add_interfaces(rank, run_.mpi, hosts_with_interfaces_);
  add_region_times(header.rank, wall_seconds, mpi_seconds);
}

void RunBuilder::learn_call_names(std::string_view names) {
  if (names == stored_call_names_) return;
  stored_call_names_ = names;
  call_by_stored_id_.clear();
  for (std::size_t end = 0; (end = names.find('\n')) != std::string_view::npos;
       names.remove_prefix(end + 1)) {
    const std::string_view line = names.substr(0, end);
    const std::size_t space = line.find(' ');
    if (space == std::string_view::npos) damaged("a call has no kind");
    limits::kName.require(line.size());
    const CallId id = call_names_.intern(line.substr(0, space));
    limits::require_count(call_names_.size(), limits::kNames, "different calls");
    if (id == run_.mpi.call_types.size())
      run_.mpi.call_types.push_back({call_names_[id], std::string(line.substr(space + 1))});
    call_by_stored_id_.push_back(id);
  }
}

CallId RunBuilder::call_id(std::uint64_t stored) const {
  if (stored - 1 >= call_by_stored_id_.size()) damaged(fmt::format("call {} has no name", stored));
  return call_by_stored_id_[stored - 1];
}

void RunBuilder::add_regions(const RankRecords& rank, std::uint64_t end_tick) {
  region_by_stored_id_ = {{0, kWholeRun}};
  region_rows_ = {{kWholeRun, {}}};
  std::vector<Region>& regions = run_.mpi.regions;
  for (const auto& [stored, name] : rank.regions) {
    const auto parent = region_by_stored_id_.find(stored.parent);
    if (parent == region_by_stored_id_.end()) damaged(fmt::format("region {} has no parent", stored.id));
    const auto [named, is_new] =
        region_by_name_.try_emplace({parent->second, std::string(name)}, regions.size());
    if (is_new) {
      const std::string prefix = parent->second == kWholeRun ? "" : regions[parent->second].path + "/";
      limits::kMpiRegionPath.require(prefix.size() + name.size());
      regions.push_back({std::string(name), prefix + std::string(name), parent->second});
    }
    if (stored.id == 0) damaged("a region has the id of the whole run");
    region_by_stored_id_[stored.id] = named->second;
    const std::uint64_t still_open = stored.opened_tick != 0 ? end_tick - stored.opened_tick : 0;
    // Threads run side by side, so the rank's time in a region is that of the longest.
    RegionRow& row = region_rows_[named->second];
    row.visits = limits::checked_sum(row.visits, static_cast<std::int64_t>(stored.visits));
    row.seconds = std::max(row.seconds, seconds_of(rank.header, stored.total_ticks + still_open));
  }
}

void RunBuilder::add_traffic(const format::RankHeader& header, const format::Entry& entry) {
  const Rank peer = entry.key.peer();
  const int flags = entry.key.flags();
  if (peer >= header.ranks)
    damaged(fmt::format("rank {} names a peer {} outside the job", header.rank, peer));
  run_.mpi.caveats.sizes_merged |= (flags & format::kSizeRange) != 0;
  run_.mpi.caveats.peers_merged |= peer == format::kMergedPeers;
  if ((flags & (format::kSends | format::kReceives)) == 0) return;
  if (peer == format::kMergedPeers) traffic_.mark_unknown(header.rank);
  if (peer < 0) return;
  traffic_.add(header.rank, peer, (flags & format::kSends) != 0, static_cast<std::int64_t>(entry.count),
               only_if((flags & format::kHasBytes) != 0, static_cast<std::int64_t>(entry.total_bytes)));
}

std::vector<RunBuilder::CallRow> RunBuilder::calls_by_group(const RankRecords& rank) {
  std::vector<CallRow> rows;
  rows.reserve(rank.entries.size());
  for (const format::Entry& entry : rank.entries) {
    const int flags = entry.key.flags();
    const bool posted = (flags & format::kPosted) != 0;
    if (entry.count == 0 && (!posted || entry.total_ticks == 0)) continue;
    add_traffic(rank.header, entry);
    if ((flags & format::kNotACall) != 0) continue;
    const auto region = region_by_stored_id_.find(entry.key.region());
    if (region == region_by_stored_id_.end())
      damaged(fmt::format("region {} has no name", entry.key.region()));
    rows.push_back({region->second, call_id(entry.key.call()), sites_.site(entry.key.address()),
                    std::max(entry.key.peer(), format::kNoPeer),
                    flags & (format::kHasBytes | format::kSizeRange), posted, entry});
  }
  std::sort(rows.begin(), rows.end(), [](const CallRow& a, const CallRow& b) {
    return std::pair(a.key(), a.group) < std::pair(b.key(), b.group);
  });
  return merged(std::move(rows), true);
}

// `rows` are sorted.
std::vector<RunBuilder::CallRow> RunBuilder::merged(std::vector<CallRow> rows, bool by_group) {
  std::size_t kept = 0;
  for (const CallRow& row : rows) {
    if (kept > 0 && rows[kept - 1].key() == row.key() && (!by_group || rows[kept - 1].group == row.group)) {
      rows[kept - 1].absorb(row);
    } else {
      rows[kept++] = row;
    }
  }
  rows.erase(rows.begin() + static_cast<std::ptrdiff_t>(kept), rows.end());
  std::erase_if(rows, [](const CallRow& row) {
    return static_cast<std::int64_t>(row.entry.count) <= 0 ||
           static_cast<std::int64_t>(row.entry.total_ticks) < 0;
  });
  return rows;
}

void RunBuilder::add_call(const format::RankHeader& header, const CallRow& row, Calls& calls) {
  const format::Entry& entry = row.entry;
  const bool has_bytes = (row.size_flags & format::kHasBytes) != 0;
  const bool has_extremes = !row.posted && entry.min_ticks <= entry.max_ticks;
  const double bytes = (row.size_flags & format::kSizeRange) != 0
                           ? static_cast<double>(entry.total_bytes) / static_cast<double>(entry.count)
                           : static_cast<double>(entry.key.size());
  calls.rank.push_back(header.rank);
  calls.region.push_back(row.region);
  calls.call.push_back(row.call);
  calls.site.push_back(row.site);
  calls.peer.push_back(only_if(row.peer >= 0, row.peer));
  calls.communicator.push_back(communicators_.find(row.group));
  calls.bytes.push_back(only_if(has_bytes, bytes));
  calls.count.push_back(static_cast<std::int64_t>(entry.count));
  calls.total_bytes.push_back(only_if(has_bytes, static_cast<std::int64_t>(entry.total_bytes)));
  calls.seconds.push_back(seconds_of(header, entry.total_ticks));
  calls.min_seconds.push_back(only_if(has_extremes, seconds_of(header, entry.min_ticks)));
  calls.max_seconds.push_back(only_if(has_extremes, seconds_of(header, entry.max_ticks)));
}

void RunBuilder::add_rank(const RankRecords& rank, double wall_seconds, double mpi_seconds, double calls) {
  const format::RankHeader& header = rank.header;
  MpiProfile& mpi = run_.mpi;
  const auto known = [](std::int64_t value) { return only_if(value >= 0, value); };
  const auto cpu_seconds = [](std::int64_t microseconds) {
    return only_if(microseconds >= 0, static_cast<double>(microseconds) / 1e6);
  };
  const std::string_view binding = rank.fact(format::fact::kBinding);
  const bool stopped_early = (header.flags & format::kStoppedEarly) != 0;
  const bool finished = (header.flags & format::kFinalized) != 0 && !stopped_early;

  Ranks& ranks = mpi.ranks;
  ranks.rank.push_back(header.rank);
  ranks.host.push_back(mpi.hosts.intern(rank.fact(format::fact::kHost)));
  ranks.binding.push_back(only_if(!binding.empty(), mpi.texts.intern(binding)));
  ranks.wall_seconds.push_back(wall_seconds);
  ranks.mpi_seconds.push_back(mpi_seconds);
  ranks.user_seconds.push_back(cpu_seconds(header.user_microseconds));
  ranks.system_seconds.push_back(cpu_seconds(header.system_microseconds));
  ranks.overhead_seconds.push_back(calls * header.overhead_ticks_per_call / header.ticks_per_second);
  ranks.max_rss_bytes.push_back(known(header.max_rss_bytes));
  ranks.openmp_threads.push_back(known(header.openmp_threads));
  ranks.finished.push_back(finished);
  if (!finished) add_last_call(rank);
  if (stopped_early) mpi.caveats.stopped_early.push_back(header.rank);
  mpi.caveats.regions_dropped |= (header.flags & format::kRegionsDropped) != 0;
  mpi.caveats.saw_ipm_regions |= (header.flags & format::kSawIpmRegions) != 0;
  mpi.caveats.papi_sees_one_thread |= (header.flags & format::kPapiSeesOneThread) != 0;
  mpi.caveats.was_paused |= header.paused_ticks + header.paused_since != 0;
}

// Of several threads in MPI, the one that has been there longest.
void RunBuilder::add_last_call(const RankRecords& rank) {
  const format::Thread* stuck = nullptr;
  for (const format::Thread& thread : rank.threads) {
    if (thread.current != 0 && (stuck == nullptr || thread.last_tick < stuck->last_tick)) stuck = &thread;
  }
  if (stuck == nullptr) return;
  Ranks& ranks = run_.mpi.ranks;
  const std::size_t row = ranks.size() - 1;
  const auto peer = static_cast<std::int64_t>(stuck->current >> 32) - 1;
  ranks.last_call.set(row, call_id(stuck->current % format::Thread::kHasSite));
  if (peer >= 0 && peer < run_.ranks) ranks.last_peer.set(row, static_cast<Rank>(peer));
  if ((stuck->current & format::Thread::kHasSite) != 0 && sites_.is_known(stuck->current_site))
    ranks.last_site.set(row, sites_.site(stuck->current_site));
  if (const auto id = communicators_.find(static_cast<std::uint16_t>(stuck->current >> 16)))
    ranks.last_communicator.set(row, *id);

  std::map<Rank, std::uint64_t> open;
  for (const format::Entry& entry : rank.entries) {
    if ((entry.key.flags() & format::kPosted) != 0) open[std::max(entry.key.peer(), kAnyRank)] += entry.count;
  }
  for (const auto& [sender, count] : open) {
    if (static_cast<std::int64_t>(count) > 0) ranks.open_receives.emplace(rank.header.rank, sender);
  }
}

void RunBuilder::add_counters(const RankRecords& rank) {
  for (const auto& [total, name] : rank.counters) {
    const auto region = region_by_stored_id_.find(static_cast<std::uint32_t>(total.region));
    if (region == region_by_stored_id_.end())
      damaged(fmt::format("a counter's region {} has no name", total.region));
    if (rank.fact(format::fact::kMissingCounterPrefix + std::string(name)).empty())
      region_rows_[region->second].counters[name] = total.value;
  }
  for (const auto& [name, value] : region_rows_[kWholeRun].counters)
    counter(name).of_rank.set(run_.mpi.ranks.size() - 1, value);
  for (const auto& [name, reason] : rank.facts_after(format::fact::kMissingCounterPrefix))
    counter(name).absence = reason;
}

Counter& RunBuilder::counter(std::string_view name) {
  Counter& found = run_.mpi.counter(name);
  limits::require_count(run_.mpi.counters.size(), limits::kCounters, "counters");
  return found;
}

void RunBuilder::add_region_times(Rank rank, double wall_seconds, double mpi_seconds) {
  // Children have larger ids than their parents, so one backward pass makes the times inclusive.
  for (auto row = region_rows_.rbegin(); row->first != kWholeRun; ++row) {
    region_rows_[run_.mpi.regions[row->first].parent].mpi_seconds += row->second.mpi_seconds;
  }
  RegionRow& whole = region_rows_[kWholeRun];
  std::tie(whole.visits, whole.seconds, whole.mpi_seconds) = std::tuple(1, wall_seconds, mpi_seconds);
  RegionTimes& times = run_.mpi.region_times;
  for (const auto& [region, row] : region_rows_) {
    for (const auto& [name, value] : row.counters) counter(name).of_region.set(times.size(), value);
    times.rank.push_back(rank);
    times.region.push_back(region);
    times.visits.push_back(row.visits);
    times.seconds.push_back(row.seconds);
    times.mpi_seconds.push_back(std::min(row.mpi_seconds, row.seconds));
  }
}

Run RunBuilder::finish() {
  MpiProfile& mpi = run_.mpi;
  if (mpi.ranks.size() == 0)
    throw Error("no rank has been recorded in it. If the job has only just started, try again.");
  run_.complete = std::count(mpi.ranks.finished.begin(), mpi.ranks.finished.end(), true) == run_.ranks;
  run_.metadata["hosts"] = static_cast<std::int64_t>(mpi.hosts.size());
  limits::require_countable(mpi);
  mpi.sites = sites_.sites();
  mpi.traffic = traffic_.finish(mpi.ranks);
  mpi.communicators = communicators_.finish();
  return std::move(run_);
}

}  // namespace perfloom
