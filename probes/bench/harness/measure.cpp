#include "bench/harness/measure.hpp"

#include <iostream>

#include "bench/harness/stopping.hpp"
#include "bench/harness/system.hpp"
#include "bench/harness/watchdog.hpp"
#include "bench/text.hpp"

namespace perfloom::bench {
namespace {

constexpr double kTicksPerSecond = 1e10;
constexpr std::size_t kIterationsOfARound = 3;

std::int64_t ticks(double seconds) { return std::llround(seconds * kTicksPerSecond); }

class Measurement {
 public:
  Measurement(const Case& chosen, std::size_t size, Team& team, const Options& options, std::uint64_t serial)
      : case_(chosen),
        team_(team),
        options_(options),
        size_(size),
        serial_(serial << 32),
        watchdog_(
            cat(chosen.name, chosen.takes_sizes ? cat(" at ", size, " B") : "", ": rank ", world_rank(),
                " of ", team.size == 2 ? cat("ranks ", joined(team.world_ranks, " and ")) : cat(team.size),
                " is"),
            options.timeout_seconds) {
    result_.figures.bytes = size;
  }

  Result take() {
    const std::size_t rounds = case_.rounds > 0 ? case_.rounds : options_.repetitions;
    for (std::size_t round = 0; round < rounds && is_healthy_; ++round) {
      Transfer transfer(team_, options_, size_, round);
      if (!set_up(transfer)) return result_;
      if (case_.rounds == 0) {
        sample(transfer);
      } else {
        for (std::size_t step = 0; step < kIterationsOfARound && is_healthy_; ++step) iterate(transfer);
      }
      watchdog_.enter("the clean-up", iteration_);
    }
    if (is_healthy_) summarise();
    if (case_.planted != Fault::kNone) judge_self_test();
    if (is_healthy_ && case_.verdict) judge(case_.verdict());
    return result_;
  }

 private:
  [[nodiscard]] int world_rank() const { return team_.world_ranks[static_cast<std::size_t>(team_.rank)]; }

  bool set_up(Transfer& transfer) {
    watchdog_.allow_for(size_);  // some patterns touch all of it here, or allocate it themselves
    std::string obstacle;
    try {
      case_.set_up(transfer);
    } catch (const Refusal& refusal) {
      obstacle = refusal.what();
    }
    Figures& figures = result_.figures;
    result_.text = team_.first_message(obstacle);
    if (!result_.text.empty()) {
      figures.outcome = Outcome::kSkipped;
      return false;
    }
    const std::size_t bytes = std::max(size_, transfer.allocated_bytes());
    watchdog_.allow_for(static_cast<std::size_t>(team_.largest(static_cast<std::int64_t>(bytes))));
    figures.bytes = transfer.size;
    figures.operations = transfer.operations;
    figures.moved_bytes = transfer.moved_bytes;
    figures.messages = transfer.messages;
    figures.outcome = options_.reuse_buffers ? Outcome::kUnverified : Outcome::kVerified;
    if (team_.largest(transfer.has_checks() ? 1 : 0) == 0) figures.outcome = Outcome::kNothingToVerify;
    return true;
  }

  // The times of all ranks as one, for one operation. Also sets `elapsed_` and `is_healthy_`.
  Sample iterate(Transfer& transfer) {
    watchdog_.enter("filling the buffers", ++iteration_);
    transfer.fill(serial_ + iteration_);
    for (const auto& step : transfer.before) step();
    watchdog_.enter("the transfer", iteration_);
    team_.barrier();
    Sample sample = transfer.run();
    for (const auto& step : transfer.after) step();
    const std::optional<Failure> failure = transfer.check();
    watchdog_.enter("waiting for the others after the transfer", iteration_);

    std::array<std::int64_t, kPartCount + 2> shared{};
    std::transform(sample.begin(), sample.end(), shared.begin(), ticks);
    shared[kPartCount] = team_.rank == 0 ? ticks(now() - started_) : 0;
    shared[kPartCount + 1] = failure ? 1 : 0;
    team_.combine(shared, case_.mean_of_ranks ? Combine::kSum : Combine::kMax);
    if (!case_.mean_of_ranks && shared[kExchange] > 0) keep_parts_of_slowest(sample, shared);
    const double divisor =
        kTicksPerSecond * static_cast<double>(transfer.operations) * (case_.mean_of_ranks ? team_.size : 1);
    for (std::size_t part = 0; part < kPartCount; ++part)
      sample[part] = static_cast<double>(shared[part]) / divisor;
    elapsed_ = static_cast<double>(shared[kPartCount]) / kTicksPerSecond;
    if (shared[kPartCount + 1] > 0) fail(failure);
    return sample;
  }

  // The largest of each part would add up to more than the whole.
  void keep_parts_of_slowest(const Sample& own, std::span<std::int64_t> shared) {
    const bool is_slowest = ticks(own[kWhole]) == shared[kWhole];
    for (std::size_t part = kPack; part < kPartCount; ++part)
      shared[part] = is_slowest ? ticks(own[part]) : 0;
    team_.combine(shared.first(kPartCount), Combine::kMax);
  }

  void fail(const std::optional<Failure>& own) {
    is_healthy_ = false;
    found_ = static_cast<Fault>(team_.largest(own ? static_cast<std::int64_t>(own->fault) : 0));
    result_.figures.outcome = Outcome::kFailed;
    result_.text = team_.first_message(own ? cat(own->text, " (iteration ", iteration_, ")") : "");
  }

  void sample(Transfer& transfer) {
    Stopping stopping(options_, transfer.size * transfer.operations);
    started_ = now();
    elapsed_ = 0;
    for (std::size_t done = 0; is_healthy_ && !stopping.is_warm(done, elapsed_); ++done) iterate(transfer);

    const double kept_waiting = seconds_kept_waiting();
    started_ = now();
    elapsed_ = 0;
    std::vector<double> wholes;
    while (is_healthy_ && !stopping.has_enough(wholes, elapsed_)) {
      const Sample taken = iterate(transfer);
      wholes.push_back(taken[kWhole]);
      samples_.push_back(taken);
    }
    const bool is_noisy = was_disturbed(seconds_kept_waiting() - kept_waiting, elapsed_);
    result_.figures.noisy |= team_.largest(is_noisy ? 1 : 0) > 0;
  }

  void summarise() {
    if (samples_.empty()) return;
    Figures& figures = result_.figures;
    figures.samples = samples_.size();
    std::vector<double> times(samples_.size());
    for (std::size_t part = 0; part < kPartCount; ++part) {
      std::transform(samples_.begin(), samples_.end(), times.begin(),
                     [&](const Sample& taken) { return taken[part]; });
      const format::Median median = format::median_of(times);
      figures.parts[part] = median.value;
      if (part == kWhole) figures.seconds = median;
    }
    figures.noisy |= figures.seconds.relative_half_width() > kNoisyHalfWidth;
  }

  void judge_self_test() {
    result_.figures.outcome = found_ == case_.planted ? Outcome::kVerified : Outcome::kFailed;
    result_.text = is_healthy_ ? "the planted fault was not noticed" : cat("caught ", result_.text);
  }

  void judge(const Verdict& verdict) {
    const std::string complaint = team_.first_message(verdict.passed ? "" : verdict.text);
    if (!complaint.empty()) result_.figures.outcome = Outcome::kFailed;
    result_.text = complaint.empty() ? verdict.text : complaint;
  }

  const Case& case_;
  Team& team_;
  const Options& options_;
  std::size_t size_;
  std::uint64_t serial_;
  Watchdog watchdog_;

  Result result_{&case_, {}, {}};
  std::vector<Sample> samples_;
  std::size_t iteration_ = 0;
  double started_ = now();
  double elapsed_ = 0;  // by the first rank's clock
  bool is_healthy_ = true;
  Fault found_ = Fault::kNone;
};

}  // namespace

Result measure(const Case& chosen, std::size_t size, Team& team, const Options& options,
               std::uint64_t serial) {
  try {
    return Measurement(chosen, size, team, options, serial).take();
  } catch (const std::exception& error) {
    if (team.size == 1)
      return {&chosen, {.outcome = Outcome::kFailed, .bytes = size, .seconds = {}}, error.what()};
    // The others are inside a transfer, and cannot be told.
    std::cerr << cat("perfloom: FAILED ", chosen.name, " at ", size, " B: ", error.what(), '\n');
    team.abort(1);
    throw;
  }
}

}  // namespace perfloom::bench
