#include "numerics/parallel.hpp"

#include <tbb/global_control.h>
#include <tbb/parallel_for.h>

#include <optional>

namespace perfloom {

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work) {
  // Starting the threads takes longer than most jobs of one item.
  if (count == 1) return work(0);
  tbb::parallel_for(std::size_t{0}, count, [&](std::size_t index) { work(index); });
}

void limit_threads(std::size_t most) {
  static std::optional<tbb::global_control> limit;
  limit.emplace(tbb::global_control::max_allowed_parallelism, most);
}

}  // namespace perfloom
