#include "io/replay_plan.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/file_text.hpp"
#include "io/replay_flows.hpp"
#include "model/error.hpp"
#include "model/text.hpp"

namespace perfloom {
namespace {

using format::Flow;
using format::ReplayPlan;

struct PlanTotals {
  double count = 0;
  double seconds = 0;  // the mean over ranks
};

// By the calls' plain names, and by their kinds.
struct CallTotals {
  std::map<std::string, PlanTotals> of_name;
  std::map<std::string, PlanTotals> of_kind;

  explicit CallTotals(const MpiProfile& profile) {
    std::vector<PlanTotals> by_id(profile.call_types.size());
    for (std::size_t row = 0; row < profile.calls.size(); ++row) {
      PlanTotals& totals = by_id[profile.calls.call[row]];
      totals.count += static_cast<double>(profile.calls.count[row]);
      totals.seconds += profile.calls.seconds[row] / static_cast<double>(profile.ranks.size());
    }
    const std::vector<std::string> names = plain_call_names(profile);
    for (std::size_t id = 0; id < by_id.size(); ++id) {
      for (PlanTotals* sum : {&of_name[names[id]], &of_kind[profile.call_types[id].kind]}) {
        sum->count += by_id[id].count;
        sum->seconds += by_id[id].seconds;
      }
    }
  }

  double count(std::initializer_list<const char*> names) {
    double sum = 0;
    for (const char* name : names) sum += of_name[name].count;
    return sum;
  }
};

// Call sites and regions make no difference to a replay.
void merge_equal(std::vector<Flow>& flows) {
  std::sort(flows.begin(), flows.end());
  const auto key = [](const Flow& flow) { return std::tie(flow.way, flow.from, flow.to, flow.bytes); };
  std::size_t kept = 0;
  for (const Flow& flow : flows) {
    if (kept > 0 && key(flows[kept - 1]) == key(flow)) {
      flows[kept - 1].count += flow.count;
    } else {
      flows[kept++] = flow;
    }
  }
  flows.resize(kept);
}

// How much was in flight shows in how many requests there are to a wait.
void add_completion(CallTotals& totals, ReplayPlan& plan) {
  double requests = 0;
  double accesses = 0;
  for (const Flow& flow : plan.flows) {
    const auto count = static_cast<double>(flow.count);
    requests += count * (int{flow.way.send_returns_at_once()} + int{flow.way.receive_returns_at_once()});
    accesses += flow.way.is_one_sided() ? count : 0;
  }
  const double waits = totals.count({"wait"});
  const double any = totals.count({"waitany", "waitsome"});
  const double all = totals.count({"waitall"});
  if (2 * std::max(waits, any) > requests) {
    plan.completion = waits >= any ? format::Completion::kWait : format::Completion::kWaitany;
  } else if (all > 0 && totals.count({"test", "testany", "testsome", "testall"}) < all) {
    plan.requests_per_wait = std::max(1.0, (requests - waits - any) / all);
  }
  const double flushes =
      totals.count({"win-fence", "win-complete", "win-unlock", "win-unlock-all", "win-flush", "win-flush-all",
                    "win-flush-local", "win-flush-local-all"});
  if (flushes > 0) plan.accesses_per_flush = std::max(1.0, accesses / flushes);
  plan.uses_fences = 2 * totals.count({"win-fence"}) > flushes;
}

// A wait does not tell what it was for, so phases that share the waits have no recorded time.
void add_recorded_times(CallTotals& totals, ReplayPlan& plan) {
  std::set<format::Way> ways;
  for (const Flow& flow : plan.flows) ways.insert(flow.way);
  std::set<std::string> waiting;
  for (const format::Way way : ways) {
    const std::string phase = way.phase();
    plan.recorded_seconds[phase] =
        !way.is_collective() ? totals.of_kind[way.is_one_sided() ? "one_sided" : "point_to_point"].seconds
                             : totals.of_name[phase].seconds +
                                   (phase.ends_with("alltoallv")
                                        ? totals.of_name[phase.substr(0, phase.size() - 1) + 'w'].seconds
                                        : 0);
    if (way.is_immediate || way.send_returns_at_once()) waiting.insert(phase);
  }
  for (const std::string& phase : waiting) {
    plan.recorded_seconds[phase] += totals.of_kind["completion"].seconds;
    if (waiting.size() > 1) plan.recorded_seconds.erase(phase);
  }
  double& total = plan.recorded_seconds[format::kTotalPhase];
  for (const char* kind : {"point_to_point", "completion", "collective", "one_sided", "communicator", "io"})
    total += totals.of_kind[kind].seconds;
  for (const auto& [kind, what] : {std::pair("communicator", "making communicators"), {"io", "MPI-IO"}}) {
    if (const double seconds = totals.of_kind[kind].seconds; seconds > 0.005 * total)
      plan.notes.push_back(
          fmt::format("Left out: {}, which took {:.3g} s of the recorded time.", what, seconds));
  }
}

}  // namespace

std::vector<std::string> plain_call_names(const MpiProfile& profile) {
  std::vector<std::string> names;
  for (const CallType& type : profile.call_types) {
    std::string name = lower_case(type.name);
    std::replace(name.begin(), name.end(), '_', '-');
    if (name.ends_with("-c")) name.resize(name.size() - 2);
    names.push_back(name.substr(name.find('-') + 1));
  }
  return names;
}

ReplayPlan replay_plan_of(const Run& run) {
  if (run.mpi.ranks.size() == 0) throw Error("{}: it is not the profile of an MPI run", run.path);
  ReplayPlan plan{.ranks = run.ranks};
  if (!run.complete) plan.notes.emplace_back("The profile is incomplete; what it holds is replayed.");
  add_message_flows(run, plan);
  add_access_flows(run, plan);
  add_collective_flows(run, plan);
  if (plan.flows.empty()) throw Error("{}: it holds no message or collective to replay", run.path);
  merge_equal(plan.flows);
  CallTotals totals(run.mpi);
  add_completion(totals, plan);
  add_recorded_times(totals, plan);
  return plan;
}

std::string text_of(const ReplayPlan& plan) {
  fmt::memory_buffer text;
  const auto out = std::back_inserter(text);
  fmt::format_to(out, "{} {}\nranks {}\ncompletion {}\nrequests-per-wait {:.4g}\naccesses-per-{} {:.4g}\n",
                 format::kPlanMagic, format::kPlanVersion, plan.ranks,
                 format::kCompletionNames.at(static_cast<std::size_t>(plan.completion)),
                 plan.requests_per_wait, plan.uses_fences ? "fence" : "flush", plan.accesses_per_flush);
  for (const auto& [phase, seconds] : plan.recorded_seconds)
    fmt::format_to(out, "recorded {} {}\n", phase, seconds);
  for (const std::string& note : plan.notes) fmt::format_to(out, "note {}\n", note);
  for (const std::vector<Rank>& group : plan.groups) fmt::format_to(out, "group {}\n", fmt::join(group, " "));
  for (const Flow& flow : plan.flows)
    fmt::format_to(out, FMT_COMPILE("{} {} {} {} {}\n"), flow.way.name(), flow.from, flow.to, flow.bytes,
                   flow.count);
  return fmt::to_string(text) + "end\n";
}

bool is_replay_plan(const std::filesystem::path& path) {
  return opening_of(path).starts_with(format::kPlanMagic);
}

}  // namespace perfloom
