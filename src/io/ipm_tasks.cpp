#include "io/ipm_tasks.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <tuple>

#include "io/limits.hpp"
#include "io/traffic_builder.hpp"
#include "model/error.hpp"
#include "numerics/parallel.hpp"

namespace perfloom {
namespace {

constexpr Rank kMostRanksWithOneMemory = 256;

bool matches(const char* pattern, const std::string& name) {
  return fnmatch(pattern, name.c_str(), FNM_CASEFOLD | FNM_EXTMATCH) == 0;
}

// A negative size tells nothing.
std::optional<std::int64_t> whole_bytes(double bytes) {
  if (bytes >= 0x1p63) throw Error("a call's bytes add up to 2^63 or more");
  return bytes >= 0 ? std::optional<std::int64_t>(std::llround(bytes)) : std::nullopt;
}

// What the fields of a hent mean depends on its call.
struct Meaning {
  bool sends;
  bool names_peer;
  bool has_bytes;
  bool zero_may_be_any;
  IpmBlock block;
};

Meaning meaning_of(const CallType& type) {
  const bool sends = matches("MPI_?(I)?([bsr])send?(recv|recv_replace)?(_c)", type.name);
  const bool receives = matches("MPI_?(I)?(m)recv?(_c)", type.name);
  const bool moves_data = type.kind == "collective" || type.kind == "io" || type.kind == "one_sided";
  const bool has_root = matches("MPI_?(I)@(bcast|reduce|gather?(v)|scatter?(v))?(_c)", type.name);
  return {sends, sends || receives || has_root, sends || receives || moves_data,
          receives && type.name != "MPI_Recv", ipm_block_of(type.name)};
}

class TaskAdder {
 public:
  explicit TaskAdder(Run& run) : run_(run), mpi_(run.mpi) {
    std::transform(mpi_.call_types.begin(), mpi_.call_types.end(), std::back_inserter(meanings_), meaning_of);
    mpi_.sites.emplace_back();
  }

  void add(const IpmTask& task, bool has_own_memory) {
    stop_if_cancelled();
    add_rank(task, has_own_memory);
    const std::vector<RegionId> regions = add_regions(task);
    add_calls(task, regions);
  }

  void finish(bool shares_memory) {
    mpi_.traffic = traffic_.finish(mpi_.ranks);
    mpi_.traffic.received_messages = mpi_.traffic.received_bytes = {};
    std::vector<std::string>& notes = mpi_.caveats.of_source;
    notes.emplace_back(
        "This is an IPM log. It has no call sites, and calls that IPM does not wrap count as time outside "
        "MPI.");
    if (ranks_without_entries_ < std::ssize(mpi_.ranks.rank)) {
      notes.emplace_back(
          "IPM 2 rounds sizes down by up to a fifth, logs a non-blocking receive's capacity and not what "
          "arrived, and can log "
          "rank 0 for a peer that was none. Traffic is known from the senders only.");
    }
    if (ranks_without_entries_ > 0) {
      notes.push_back(fmt::format(
          "For {} of its {} ranks the log has only each call's totals, without peers; sizes there are means.",
          ranks_without_entries_, mpi_.ranks.size()));
    }
    if (has_multiplied_) {
      notes.emplace_back(
          "Of an all-to-all or scatter IPM logs one block and no communicator. The size shown is that block "
          "times the job's ranks, which is too much on a smaller communicator.");
    }
    if (shares_memory)
      notes.emplace_back("IPM gave every rank the peak memory of rank 0, so the others' is left empty.");
    mpi_.caveats.lacks_traffic = ranks_without_entries_ > 0;
  }

 private:
  void add_rank(const IpmTask& task, bool has_own_memory) {
    Ranks& ranks = mpi_.ranks;
    const auto whole = [](std::optional<double> value) {
      return value > 0.0 ? std::optional<std::int64_t>(std::llround(*value)) : std::nullopt;
    };
    const std::size_t hosts = mpi_.hosts.size();
    ranks.rank.push_back(task.rank);
    ranks.host.push_back(mpi_.hosts.intern(task.host));
    ranks.wall_seconds.push_back(task.wall_seconds.value_or(0));
    // Threads' times add up in IPM.
    ranks.mpi_seconds.push_back(std::min(task.mpi_seconds.value_or(0), ranks.wall_seconds.back()));
    ranks.user_seconds.push_back(task.user_seconds);
    ranks.system_seconds.push_back(task.system_seconds);
    ranks.max_rss_bytes.push_back(has_own_memory ? whole(task.gibibytes.value_or(0) * 0x1p30) : std::nullopt);
    ranks.openmp_threads.push_back(whole(task.openmp_threads));
    ranks.finished.push_back(task.is_finished);
    if (mpi_.hosts.size() > hosts && task.sent_bytes + task.received_bytes > 0)
      mpi_.interfaces.push_back(
          {ranks.host.back(), "switch", std::llround(task.sent_bytes), std::llround(task.received_bytes)});
  }

  // Gives the region of each of the task's.
  std::vector<RegionId> add_regions(const IpmTask& task) {
    struct Totals {
      std::int64_t visits = 0;
      double seconds = 0;
      double mpi_seconds = 0;
      std::map<std::string_view, std::int64_t> counters{};
    };
    std::map<RegionId, Totals> rows{
        {kWholeRun, {1, mpi_.ranks.wall_seconds.back(), mpi_.ranks.mpi_seconds.back()}}};
    std::vector<RegionId> ids;
    for (const IpmTask::Region& region : task.regions) {
      const RegionId id =
          ids.emplace_back(region.label == kIpmOutsideRegions
                               ? kWholeRun
                               : find_region(region.parent ? ids[*region.parent] : kWholeRun, region.label));
      // The counters of ipm_noregion, unlike its times, are those of the whole run.
      for (const auto& [name, value] : region.counters) {
        mpi_.counter(name);
        limits::require_count(mpi_.counters.size(), limits::kCounters, "counters");
        std::int64_t& total = rows[id].counters[name];
        if (__builtin_add_overflow(total, value, &total))
          throw Error("rank {}'s {:.40} passes 2^63", task.rank, name);
      }
      if (id == kWholeRun) continue;
      rows[id].visits += region.visits;
      rows[id].seconds += region.seconds;
      rows[id].mpi_seconds += region.mpi_seconds;
    }
    RegionTimes& times = mpi_.region_times;
    for (const auto& [id, row] : rows) {
      for (const auto& [name, value] : row.counters) {
        mpi_.counter(name).of_region.set(times.size(), value);
        if (id == kWholeRun) mpi_.counter(name).of_rank.set(mpi_.ranks.size() - 1, value);
      }
      times.rank.push_back(task.rank);
      times.region.push_back(id);
      times.visits.push_back(row.visits);
      times.seconds.push_back(row.seconds);
      times.mpi_seconds.push_back(std::min(row.mpi_seconds, row.seconds));
    }
    return ids;
  }

  RegionId find_region(RegionId parent, const std::string& name) {
    const auto [known, is_new] = regions_.try_emplace({parent, name}, mpi_.regions.size());
    if (is_new)
      mpi_.regions.push_back(
          {name, parent == kWholeRun ? name : mpi_.regions[parent].path + "/" + name, parent});
    limits::kMpiRegionPath.require(mpi_.regions[known->second].path.size());
    return known->second;
  }

  struct Row {
    std::int64_t count = 0;
    double seconds = 0;
    std::optional<double> total_bytes{};
    std::optional<double> min_seconds{};
    std::optional<double> max_seconds{};
  };

  // The hash table where it accounts for all calls of a function, else the function's totals.
  void add_calls(const IpmTask& task, const std::vector<RegionId>& regions) {
    std::map<std::pair<RegionId, CallId>, Row> own_totals;
    std::map<CallId, std::int64_t> unexplained;
    std::map<std::int64_t, RegionId> by_id;
    for (std::size_t index = 0; index < task.regions.size(); ++index) {
      const IpmTask::Region& region = task.regions[index];
      by_id[region.id] = regions[index];
      for (const IpmTask::Calls& function : region.functions) {
        const auto add = [&](RegionId to, int sign) {
          Row& row = own_totals[{to, function.call}];
          row.count += sign * function.count;
          row.seconds += sign * function.seconds;
          if (function.bytes) row.total_bytes = row.total_bytes.value_or(0) + sign * *function.bytes;
        };
        add(regions[index], 1);
        region.parent ? add(regions[*region.parent], -1) : void(unexplained[function.call] += function.count);
      }
    }
    for (const IpmTask::Calls& entry : task.entries) unexplained[entry.call] -= entry.count;

    std::map<std::tuple<RegionId, CallId, Rank, double>, Row> rows;
    for (const IpmTask::Calls& entry : task.entries) {
      if (unexplained[entry.call] > 0 || entry.count == 0) continue;
      const Meaning& meaning = meanings_[entry.call];
      const bool has_peer =
          meaning.names_peer && entry.peer >= (meaning.zero_may_be_any ? 1 : 0) && entry.peer < run_.ranks;
      const Rank peer = has_peer ? static_cast<Rank>(entry.peer) : kAnyRank;
      const double size = meaning.has_bytes ? entry.bytes.value_or(0) : 0;
      Row& row = rows[{by_id[entry.region], entry.call, peer, size}];
      row.count += entry.count;
      row.seconds += entry.seconds;
      row.total_bytes = size * static_cast<double>(row.count);
      row.min_seconds = std::min(row.min_seconds.value_or(entry.min_seconds), entry.min_seconds);
      row.max_seconds = std::max(row.max_seconds.value_or(0), entry.max_seconds);
      if (has_peer && meaning.sends)
        traffic_.add(task.rank, peer, true, entry.count,
                     whole_bytes(size * static_cast<double>(entry.count)));
    }
    bool lacks_entries = false;
    for (const auto& [key, row] : own_totals) {
      if (unexplained[key.second] <= 0 || row.count <= 0) continue;
      rows[{key.first, key.second, kAnyRank, 0}] = row;
      lacks_entries = true;
    }
    ranks_without_entries_ += lacks_entries ? 1 : 0;
    for (const auto& [key, row] : rows)
      push(task.rank, std::get<0>(key), std::get<1>(key), std::get<2>(key), row);
  }

  void push(Rank rank, RegionId region, CallId call, Rank peer, const Row& row) {
    Calls& calls = mpi_.calls;
    const bool has_bytes = meanings_[call].has_bytes && row.total_bytes;
    const IpmBlock block = meanings_[call].block;
    const bool is_block = block == IpmBlock::kEverywhere || (block == IpmBlock::kAtRoot && peer == rank);
    has_multiplied_ |= is_block;
    const double bytes = std::max(row.total_bytes.value_or(0) * (is_block ? run_.ranks : 1), 0.0);
    calls.rank.push_back(rank);
    calls.region.push_back(region);
    calls.call.push_back(call);
    calls.site.push_back(0);
    calls.peer.push_back(peer >= 0 ? std::optional(peer) : std::nullopt);
    calls.bytes.push_back(has_bytes ? std::optional(bytes / static_cast<double>(row.count)) : std::nullopt);
    calls.count.push_back(row.count);
    calls.total_bytes.push_back(has_bytes ? whole_bytes(bytes) : std::nullopt);
    calls.seconds.push_back(std::max(row.seconds, 0.0));
    calls.min_seconds.push_back(row.min_seconds);
    calls.max_seconds.push_back(row.max_seconds);
  }

  Run& run_;
  MpiProfile& mpi_;
  std::vector<Meaning> meanings_;
  std::map<std::pair<RegionId, std::string>, RegionId> regions_;
  TrafficBuilder traffic_;
  std::int64_t ranks_without_entries_ = 0;
  bool has_multiplied_ = false;
};

}  // namespace

IpmBlock ipm_block_of(const std::string& call) {
  if (matches("MPI_?(I)@(alltoall?([vw])|reduce_scatter?(_block))?(_c)", call)) return IpmBlock::kEverywhere;
  return matches("MPI_?(I)scatter?(v)?(_c)", call) ? IpmBlock::kAtRoot : IpmBlock::kNowhere;
}

std::string kind_of_call(std::string_view name) {
  constexpr std::array<std::pair<const char*, const char*>, 8> kKinds{{
      {"MPI_File_*", "io"},
      {"MPI_@(Win_*|?(R)put*|?(R)get?(_c)|*accumulate*|Fetch_and_op|Compare_and_swap)", "one_sided"},
      {"MPI_@(Wait*|Test?(any|all|some)|Request_*|Cancel)", "completion"},
      {"MPI_*@(barrier|bcast|gather|scatter|alltoall|reduce|scan)*", "collective"},
      {"MPI_@(*send*|*recv*|*probe|Start*|Buffer_*|Pready*|Parrived)", "point_to_point"},
      {"MPI_@(Init*|Finalize|Abort|Pcontrol)", "control"},
      {"MPI_Comm_@(rank|size|group|compare)", "local"},
      {"MPI_@(Comm|Cart|Graph|Dist_graph|Intercomm)_*", "communicator"},
  }};
  const auto found = std::find_if(kKinds.begin(), kKinds.end(),
                                  [&](const auto& kind) { return matches(kind.first, std::string(name)); });
  return found != kKinds.end() ? found->second : "local";
}

void add_ipm_tasks(std::deque<IpmTask> tasks, Run& run) {
  if (tasks.empty()) throw Error("it holds no task");
  std::sort(tasks.begin(), tasks.end(),
            [](const IpmTask& left, const IpmTask& right) { return left.rank < right.rank; });
  const auto twice =
      std::adjacent_find(tasks.begin(), tasks.end(),
                         [](const IpmTask& left, const IpmTask& right) { return left.rank == right.rank; });
  if (twice != tasks.end()) throw Error("it has two tasks of rank {}", twice->rank);
  const bool shares_memory =
      tasks.size() > 1 && run.ranks <= kMostRanksWithOneMemory && tasks.front().gibibytes > 0.0 &&
      std::all_of(tasks.begin(), tasks.end(),
                  [&](const IpmTask& task) { return task.gibibytes == tasks.front().gibibytes; });
  run.complete = std::count_if(tasks.begin(), tasks.end(), std::mem_fn(&IpmTask::is_finished)) == run.ranks;
  TaskAdder adder(run);
  for (; !tasks.empty(); tasks.pop_front())
    adder.add(tasks.front(), !shares_memory || tasks.front().rank == 0);
  adder.finish(shares_memory);
  limits::require_countable(run.mpi);
  run.metadata["hosts"] = static_cast<std::int64_t>(run.mpi.hosts.size());
}

}  // namespace perfloom
