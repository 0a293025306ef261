#pragma once

#include <cstddef>
#include <exception>
#include <functional>

namespace perfloom {

// Calls `work` for each index below `count`, on all usable cores. Loops may nest. An exception reaches the
// caller.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work);

// Holds for the rest of the process.
void limit_threads(std::size_t most);

struct Cancelled : std::exception {};

// Runs `work` on at most `threads` other threads, or on all cores if that is 0, while this one asks
// `should_stop` now and then. After a yes it throws Cancelled, as soon as the work has stopped.
void run_cancellable(const std::function<void()>& work, std::size_t threads,
                     const std::function<bool()>& should_stop);

// For long loops within such work; parallel_for calls it for each index. It costs a load.
void stop_if_cancelled();

}  // namespace perfloom
