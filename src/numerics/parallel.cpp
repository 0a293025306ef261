#include "numerics/parallel.hpp"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <optional>

namespace perfloom {
namespace {

std::atomic<int> stopping_jobs;

}  // namespace

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work) {
  const auto step = [&](std::size_t index) {
    stop_if_cancelled();
    work(index);
  };
  // Starting the threads takes longer than most jobs of one item.
  if (count == 1) return step(0);
  tbb::parallel_for(std::size_t{0}, count, step);
  // A loop within a failed or cancelled one returns with part of its work undone.
  if (tbb::is_current_task_group_canceling()) throw Cancelled();
}

void limit_threads(std::size_t most) {
  static std::optional<tbb::global_control> limit;
  limit.emplace(tbb::global_control::max_allowed_parallelism, most);
}

void run_cancellable(const std::function<void()>& work, std::size_t threads,
                     const std::function<bool()>& should_stop) {
  const auto cores = static_cast<std::size_t>(tbb::info::default_concurrency());
  tbb::task_arena arena(static_cast<int>(threads == 0 ? cores : std::min(threads, cores)));
  tbb::task_group group;
  auto job = std::async(std::launch::async, [&] { arena.execute([&] { group.run_and_wait(work); }); });
  while (job.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
    if (!should_stop()) continue;
    ++stopping_jobs;
    group.cancel();
    job.wait();
    --stopping_jobs;
    throw Cancelled();
  }
  job.get();
}

void stop_if_cancelled() {
  if (stopping_jobs.load(std::memory_order_relaxed) > 0 && tbb::is_current_task_group_canceling())
    throw Cancelled();
}

}  // namespace perfloom
