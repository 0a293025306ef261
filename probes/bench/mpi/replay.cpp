// The first rank reads and schedules the plan, and each rank gets only its own part.
#include <fstream>
#include <set>

#include "bench/harness/arena.hpp"
#include "bench/harness/sweep.hpp"
#include "bench/harness/system.hpp"
#include "bench/harness/watchdog.hpp"
#include "bench/mpi/cases.hpp"
#include "bench/mpi/replay_batch.hpp"
#include "bench/replay/plan_file.hpp"
#include "bench/replay/results.hpp"
#include "bench/text.hpp"

namespace perfloom::bench {
namespace {

constexpr std::size_t kMostGroups = 1000;  // MPICH has about 2000 communicators for a process

struct Corruption : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Runs `work` where it is needed, and throws its Refusal on all ranks.
void together(Team& world, const std::function<void()>& work) {
  std::string refusal;
  try {
    work();
  } catch (const Refusal& error) {
    refusal = error.what();
  }
  if (refusal = world.first_message(refusal); !refusal.empty()) throw Refusal(refusal);
}

template <class Item>
void broadcast(Team& world, std::vector<Item>& items) {
  items.resize(static_cast<std::size_t>(world.largest(std::ssize(items))));
  world.broadcast(items.data(), items.size() * sizeof(Item), 0);
}

std::vector<Leg> scatter(MpiTeam& world, std::vector<std::vector<Leg>> of_ranks) {
  std::vector<int> counts;
  std::vector<int> offsets;
  std::vector<Leg> all;
  for (std::vector<Leg>& legs : of_ranks) {
    counts.push_back(as_count(legs.size()));
    offsets.push_back(as_count(all.size()));
    all.insert(all.end(), legs.begin(), legs.end());
    legs = std::vector<Leg>();
  }
  int count = 0;
  MPI_Scatter(counts.data(), 1, MPI_INT, &count, 1, MPI_INT, 0, world.comm);
  std::vector<Leg> own(static_cast<std::size_t>(count));
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(sizeof(Leg), MPI_BYTE, &type);
  MPI_Type_commit(&type);
  MPI_Scatterv(all.data(), counts.data(), offsets.data(), type, own.data(), count, type, 0, world.comm);
  MPI_Type_free(&type);
  return own;
}

format::ReplayPlan load_plan(const Options& options, int ranks) {
  if (!options.refusal.empty()) throw Refusal(options.refusal);
  std::ifstream file(options.plan_path);
  format::ReplayPlan plan = read_plan(file, options.plan_name);
  if (plan.ranks != ranks) {
    throw Refusal(options.plan_name, " was recorded on ",
                  counted(static_cast<std::size_t>(plan.ranks), "rank"), ", and this job has ", ranks,
                  ". Start it as: mpirun -n ", plan.ranks, " perfloom replay ", options.plan_name);
  }
  return plan;
}

class Replay {
 public:
  Replay(Machine& machine, MpiTeam& world)
      : machine_(machine),
        options_(machine.options),
        world_(world),
        stage_{world, {machine, options_.buffers.front().of(world.rank)}, {}} {}

  int run() {
    prepare();
    std::optional<Estimates> estimates;
    std::string failure;
    const double kept_waiting = seconds_kept_waiting();
    const double start = now();
    try {
      estimates = sample_within_budget(segments_, options_,
                                       [this](const auto& stretches) { return pass(stretches); });
    } catch (const Corruption& corruption) {
      failure = corruption.what();
    }
    Figures common{.outcome = Outcome::kVerified, .seconds = {}, .oversubscribed = world_.is_crowded};
    common.noisy =
        world_.largest(was_disturbed(seconds_kept_waiting() - kept_waiting, now() - start) ? 1 : 0) > 0;
    together(world_, [&] {
      if (results_) estimates ? results_->print(*estimates, common) : results_->print_failure(failure);
    });
    return estimates ? 0 : kCheckFailed;
  }

 private:
  void prepare() {
    format::ReplayPlan plan;
    Schedule schedule;
    together(world_, [&] {
      if (world_.rank == 0) schedule = schedule_of(plan = load_plan(options_, world_.size));
    });
    broadcast(world_, segments_ = schedule.segments);
    broadcast(world_, schedule.window_bytes);
    stage_.completion = static_cast<format::Completion>(world_.largest(static_cast<int>(plan.completion)));
    together(world_, [&] { require_buffers(); });

    std::vector<Leg> legs = scatter(world_, std::move(schedule.legs));
    join_groups(plan, legs);
    script_.emplace(world_.rank, std::move(legs));
    Memory& memory = stage_.memory;
    if (has([](format::Way way) { return way.is_one_sided(); }))
      open_own_window(schedule.window_bytes[static_cast<std::size_t>(world_.rank)]);
    memory.own_space = &lasting_.make<Arena>(memory.space());
    if (memory.kind == BufferKind::kStaged) memory.staging_space = &lasting_.make<Arena>(memory.staging());
    together(world_, [&] {
      if (world_.rank == 0) results_.emplace(machine_, plan, segments_);
    });
  }

  bool has(bool (*is_such)(format::Way)) const {
    return std::any_of(segments_.begin(), segments_.end(),
                       [&](const Segment& one) { return is_such(one.way); });
  }

  void require_buffers() {
    const Ends ends = options_.buffers.front();
    std::string reason = buffer_obstacle(machine_, ends);
    if (reason.empty() && is_risky_under_open_mpi(machine_, ends) &&
        has([](format::Way way) { return way.is_one_sided() || (way.is_collective() && way.is_immediate); }))
      reason =
          "Open MPI supports the profile's one-sided calls or non-blocking collectives on GPU memory only in "
          "some builds; --gpu-aware yes tries it";
    if (!reason.empty()) throw Refusal("--buffers ", ends.name(), " cannot run: ", reason);
  }

  // All make their communicators in the same order.
  void join_groups(const format::ReplayPlan& plan, const std::vector<Leg>& legs) {
    std::vector<int> listed;  // each group's size, then its members
    for (const std::vector<int>& group : plan.groups) {
      listed.push_back(as_count(group.size()));
      listed.insert(listed.end(), group.begin(), group.end());
    }
    broadcast(world_, listed);
    std::set<int> own;
    for (const Leg& leg : legs) {
      if (leg.way.is_collective()) own.insert(leg.from);
    }
    if (world_.largest(std::ssize(own)) > std::int64_t{kMostGroups})
      throw Refusal(options_.plan_name, ": a rank is in more than ", kMostGroups, " different communicators");
    int id = 0;
    for (auto at = listed.begin(); at != listed.end(); at += 1 + *at, ++id) {
      if (!own.contains(id)) continue;
      const std::vector<int> members(at + 1, at + 1 + *at);
      stage_.groups[id] = members == world_.world_ranks
                              ? &world_
                              : lasting_.make<std::unique_ptr<Team>>(world_.subteam(members)).get();
    }
  }

  // A target takes no part, so it cannot stage.
  void open_own_window(std::size_t bytes) {
    const BufferKind kind = stage_.memory.kind;
    const Memory memory{machine_, kind == BufferKind::kStaged ? BufferKind::kPinned : kind};
    together(world_, [&] {
      if (const std::size_t usable = usable_bytes(memory.space()); bytes > usable)
        throw Refusal(options_.plan_name, ": ", shortage_of_memory(bytes, usable));
    });
    stage_.window_space = &memory.space();
    const bool is_fenced = std::any_of(segments_.begin(), segments_.end(), std::mem_fn(&Segment::is_fenced));
    stage_.window = open_window(lasting_, memory, std::max(bytes, 4 * kKiB), is_fenced);
  }

  PassTimes pass(const std::vector<Stretch>& stretches) {
    const double start = now();
    std::vector<std::int64_t> nanoseconds;
    nanoseconds.reserve(segments_.size());
    for (std::size_t at = 0; at < segments_.size(); ++at)
      nanoseconds.push_back(std::llround(1e9 * play(segments_[at], stretches[at])));
    nanoseconds.push_back(std::llround(1e9 * (now() - start)));
    world_.combine(nanoseconds, Combine::kSum);
    PassTimes times;
    for (const std::int64_t sum : nanoseconds)
      times.seconds.push_back(1e-9 * static_cast<double>(sum) / world_.size);
    times.elapsed = times.seconds.back();
    times.seconds.pop_back();
    return times;
  }

  double play(const Segment& segment, Stretch stretch) {
    if (stretch.count == 0) return 0;
    const std::string name = segment.way.name();
    Watchdog watchdog(cat("replay of ", name, ": rank ", world_.rank, " is"), options_.timeout_seconds);
    watchdog.allow_for(segment.round_bytes * static_cast<std::size_t>(segment.depth));
    double seconds = 0;
    std::string failure;
    for (std::int64_t done = 0; done < stretch.count;) {
      watchdog.enter("filling the buffers", ++iteration_);
      actions_.clear();
      for (std::int64_t step = 0; step < segment.batch_steps && done < stretch.count; ++step, ++done)
        script_->add_step(segment, segment.step_at(stretch.first + done), step, actions_);
      std::optional<Batch> batch;
      std::string refusal;
      try {
        batch.emplace(stage_, segment.way, actions_).fill(iteration_);
      } catch (const Refusal& error) {
        refusal =
            cat(options_.plan_name, ": ", name, " cannot run on rank ", world_.rank, ": ", error.what());
      }
      watchdog.enter("waiting for the others before the transfer", iteration_);
      agree(failure, refusal);
      // A sum ends on some ranks earlier than on others.
      if (!world_.is_crowded) world_.barrier();
      watchdog.enter("the transfer", iteration_);
      seconds += batch->run();
      if (failure = batch->check(); !failure.empty()) failure = cat(name, ": ", failure);
    }
    watchdog.enter("waiting for the others after the transfer", iteration_);
    agree(failure, "");
    return seconds;
  }

  void agree(const std::string& failure, const std::string& refusal) {
    const std::int64_t trouble = world_.largest(!failure.empty() ? 2 : !refusal.empty() ? 1 : 0);
    if (trouble == 2) throw Corruption(world_.first_message(failure));
    if (trouble == 1) throw Refusal(world_.first_message(refusal));
  }

  Machine& machine_;
  const Options& options_;
  MpiTeam& world_;
  Transfer lasting_{world_, options_, 0, 0};  // owns the communicators, the window and the memory
  Stage stage_;
  std::vector<Segment> segments_;
  std::optional<Script> script_;
  std::optional<ReplayResults> results_;
  std::vector<Action> actions_;
  std::uint64_t iteration_ = 0;
};

}  // namespace

int replay(Machine& machine, MpiTeam& world) { return Replay(machine, world).run(); }

}  // namespace perfloom::bench
