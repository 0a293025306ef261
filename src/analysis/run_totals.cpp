#include "analysis/run_totals.hpp"

#include <atomic>
#include <mutex>
#include <numeric>

#include "analysis/balance.hpp"
#include "analysis/nodes.hpp"
#include "analysis/waiting.hpp"
#include "model/region_ensemble.hpp"
#include "numerics/parallel.hpp"

namespace perfloom {
namespace {

struct WaitingTotals {
  double waiting = 0;
  double transfer = 0;
  double waiting_cores = 0;
};

WaitingTotals waiting_totals(const Run& run) {
  const Waiting waiting(run, Prices({}, run));
  const std::vector<double> cores = cores_of_ranks(run.mpi);
  WaitingTotals totals{waiting.total.waiting(), waiting.total.transfer};
  for (std::size_t row = 0; row < cores.size(); ++row)
    totals.waiting_cores += cores[row] * waiting.ranks[row].waiting();
  return totals;
}

class TotalledRuns {
 public:
  explicit TotalledRuns(const Ensemble& ensemble) : known_(ensemble.regions->runs.size()) {
    auto next = ensemble.runs.begin();
    for (const RegionRun& listed : ensemble.regions->runs) {
      const Run* run = listed.is_caliper ? nullptr : &*next++;
      runs_.push_back(run != nullptr && run->complete && run->mpi.ranks.size() > 0 ? run : nullptr);
    }
  }

  // Null if it has no totals.
  const Run* operator[](std::size_t index) const { return runs_[index]; }

  // The first question starts all runs. Nobody waits for them under a lock: a thread that waits in a parallel
  // loop takes other work, which may be a cell of this column.
  WaitingTotals waiting(std::size_t index) {
    if (!has_started_.exchange(true)) {
      parallel_for(runs_.size(), [&](std::size_t each) {
        if (runs_[each] != nullptr) find_or_compute(each);
      });
    }
    return find_or_compute(index);
  }

 private:
  WaitingTotals find_or_compute(std::size_t index) {
    std::unique_lock lock(mutex_);
    if (const std::optional<WaitingTotals>& known = known_[index]) return *known;
    lock.unlock();
    const WaitingTotals totals = waiting_totals(*runs_[index]);
    lock.lock();
    return known_[index].emplace(totals);
  }

  std::vector<const Run*> runs_;
  std::vector<std::optional<WaitingTotals>> known_;
  std::atomic<bool> has_started_ = false;
  std::mutex mutex_;
};

double sum_over_ranks(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

double core_seconds(const Run& run) {
  const std::vector<double> cores = cores_of_ranks(run.mpi);
  return std::inner_product(cores.begin(), cores.end(), run.mpi.ranks.wall_seconds.begin(), 0.0);
}

}  // namespace

std::vector<Table::Field> run_totals(const Ensemble& ensemble) {
  const auto runs = std::make_shared<TotalledRuns>(ensemble);
  const auto of_run = [&](const char* name, double (*total)(const Run&),
                          ColumnRole role = ColumnRole::kTime) {
    return Table::Field{name,
                        [runs, total](Table::Row row) {
                          const Run* run = (*runs)[row.run];
                          return run != nullptr ? Cell(total(*run)) : Cell();
                        },
                        false, role};
  };
  const auto of_waiting = [&](const char* name, double WaitingTotals::*total) {
    return Table::Field{name,
                        [runs, total](Table::Row row) {
                          return (*runs)[row.run] != nullptr ? Cell(runs->waiting(row.run).*total) : Cell();
                        },
                        false, ColumnRole::kTime};
  };
  return {of_run("wall_seconds", [](const Run& run) { return balance(run).wall_seconds; }),
          of_run("mpi_seconds", [](const Run& run) { return sum_over_ranks(run.mpi.ranks.mpi_seconds); }),
          of_waiting("waiting_seconds", &WaitingTotals::waiting),
          of_waiting("transfer_seconds", &WaitingTotals::transfer),
          of_run(
              "cores", [](const Run& run) { return sum_over_ranks(cores_of_ranks(run.mpi)); },
              ColumnRole::kOther),
          of_run("core_seconds", core_seconds),
          of_waiting("waiting_core_seconds", &WaitingTotals::waiting_cores)};
}

void add_run_totals(Table& runs_view, const Ensemble& ensemble) {
  for (Table::Field& total : run_totals(ensemble)) runs_view.add(std::move(total));
}

}  // namespace perfloom
