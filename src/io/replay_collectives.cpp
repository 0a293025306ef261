// The members' calls are pooled and dealt out again, so that all make the same calls whatever each recorded.
#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "io/replay_flows.hpp"

namespace perfloom {
namespace {

using format::Call;
using format::Way;

constexpr Rank kNoRoot = -1;

// Calls by the size of their block, the largest first.
using Sizes = std::map<double, std::int64_t, std::greater<>>;

class Pools {
 public:
  Pools(const Run& run, format::ReplayPlan& plan)
      : run_(run), plan_(plan), names_(plain_call_names(run.mpi)) {
    const auto ways = format::ways_by_name();
    for (std::string name : names_) {
      // A persistent one is started, and then waited for.
      if (name.ends_with("-init")) name = 'i' + name.substr(0, name.rfind('-'));
      if (name.ends_with("alltoallw")) name.back() = 'v';
      const auto found = ways.find(name);
      const bool is_collective = found != ways.end() && found->second.is_collective();
      ways_.push_back(is_collective ? std::optional(found->second) : std::nullopt);
    }
  }

  void add_all() {
    const Calls& known = run_.mpi.collectives;
    for (std::size_t row = 0; row < known.size(); ++row) {
      const std::optional<Way> way = ways_[known.call[row]];
      if (way && is_init(known.call[row])) prepared_[known.communicator[row]].insert(*way);
    }
    const bool has_persistent = !prepared_.empty();
    std::map<std::pair<Rank, CallId>, std::int64_t> placed;
    for (std::size_t row = 0; row < known.size(); ++row) {
      placed[{known.rank[row], known.call[row]}] += known.count[row];
      add(known, row);
    }
    const Calls& calls = run_.mpi.calls;
    bool starts_several = false;
    for (std::size_t row = 0; row < calls.size(); ++row) {
      const CallType& type = run_.mpi.call_types[calls.call[row]];
      starts_several |= names_[calls.call[row]] == "startall";
      if (type.kind != "collective") continue;
      const auto found = placed.find({calls.rank[row], calls.call[row]});
      if (found == placed.end()) {
        add(calls, row);
        continue;
      }
      // The profiler keeps only so many communicators.
      const std::int64_t explained = std::min(found->second, calls.count[row]);
      found->second -= explained;
      if (explained < calls.count[row]) left_out_[type.name] += calls.count[row] - explained;
    }
    if (starts_several && has_persistent)
      plan_.notes.emplace_back("Left out: any persistent collectives that MPI_Startall started.");
    for (const auto& [key, sizes] : pools_) deal(key, sizes);
    if (has_guessed_)
      plan_.notes.emplace_back("Collectives whose communicator is not in the profile run on all ranks.");
    for (const auto& [name, count] : left_out_) {
      plan_.notes.push_back(fmt::format(
          "Left out: {} calls of {}, for which the profile does not tell who took part.", count, name));
    }
  }

 private:
  using Key = std::tuple<Way, std::int32_t, Rank>;  // with the group and the root

  [[nodiscard]] bool is_init(CallId call) const { return names_[call].ends_with("-init"); }

  void add(const Calls& calls, std::size_t row) {
    const CallId call = calls.call[row];
    if (is_init(call)) return;
    std::optional<Way> way = ways_[call];
    const std::optional<CommunicatorId> communicator = calls.communicator[row];
    if (names_[call] == "start" && prepared_[communicator].size() == 1)
      way = *prepared_[communicator].begin();
    const std::optional<std::int32_t> group = way ? group_of(communicator) : std::nullopt;
    if (!way || !group) return void(left_out_[run_.mpi.call_types[call].name] += calls.count[row]);

    const Rank root = calls.peer[row].value_or(kNoRoot);
    const bool is_scatter = way->call == Call::kScatter || way->call == Call::kScatterv;
    const bool is_whole_buffer = way->call == Call::kReduceScatter ||
                                 way->call == Call::kReduceScatterBlock || way->call >= Call::kAlltoall ||
                                 (is_scatter && root == calls.rank[row]);
    const std::size_t blocks = is_whole_buffer ? members(*group).size() : 1;
    pools_[{*way, *group, root}][calls.bytes[row].value_or(0) / static_cast<double>(blocks)] +=
        calls.count[row];
  }

  [[nodiscard]] const std::vector<Rank>& members(std::int32_t group) const {
    return plan_.groups[static_cast<std::size_t>(group)];
  }

  std::optional<std::int32_t> group_of(std::optional<CommunicatorId> id) {
    if (id) {
      const Communicator& communicator = run_.mpi.communicators[*id];
      const bool lacks_members = communicator.members.empty();
      if (communicator.remote_size > 0 || (lacks_members && communicator.size != run_.ranks))
        return std::nullopt;
      if (lacks_members) id.reset();
    } else {
      has_guessed_ = true;
    }
    const auto [known, is_new] = groups_.try_emplace(id, plan_.groups.size());
    if (is_new && id) {
      plan_.groups.push_back(run_.mpi.communicators[*id].members);
      callers_.push_back(std::ssize(plan_.groups.back()));
    } else if (is_new) {
      std::vector<Rank>& all = plan_.groups.emplace_back(static_cast<std::size_t>(run_.ranks));
      std::iota(all.begin(), all.end(), 0);
      callers_.push_back(std::ssize(run_.mpi.ranks.rank));
    }
    return known->second;
  }

  // Each call of the group takes one from every recorded member, and has their mean size.
  void deal(const Key& key, const Sizes& sizes) {
    const auto [way, group, root] = key;
    const std::vector<Rank>& all = members(group);
    const auto place = static_cast<std::int32_t>(std::find(all.begin(), all.end(), root) - all.begin());
    format::Flow flow{way, group, place < std::ssize(all) ? place : 0};
    const auto push = [&](double bytes, std::int64_t count) {
      flow.bytes = std::llround(bytes);
      flow.count = count;
      if (count > 0) plan_.flows.push_back(flow);
    };
    const std::int64_t callers = callers_[static_cast<std::size_t>(group)];
    std::int64_t held = 0;
    double held_bytes = 0;
    for (const auto& [bytes, count] : sizes) {
      const std::int64_t taken = std::min(count, callers - held);
      held += taken;
      held_bytes += static_cast<double>(taken) * bytes;
      if (held < callers) continue;
      push(held_bytes / static_cast<double>(held), 1);
      push(bytes, (count - taken) / callers);
      held = (count - taken) % callers;
      held_bytes = static_cast<double>(held) * bytes;
    }
    if (held > 0) push(held_bytes / static_cast<double>(held), 1);
  }

  const Run& run_;
  format::ReplayPlan& plan_;
  std::vector<std::string> names_;
  std::vector<std::optional<Way>> ways_;
  std::map<std::optional<CommunicatorId>, std::set<Way>> prepared_;
  std::map<std::optional<CommunicatorId>, std::int32_t> groups_;
  std::vector<std::int64_t> callers_;  // by group
  std::map<Key, Sizes> pools_;
  std::map<std::string, std::int64_t> left_out_;
  bool has_guessed_ = false;
};

}  // namespace

void add_collective_flows(const Run& run, format::ReplayPlan& plan) { Pools(run, plan).add_all(); }

}  // namespace perfloom
