// One-sided calls have their target as the peer. They are no part of the point-to-point traffic.
#pragma once

#include "profiler/recorder/call.hpp"

namespace perfloom::probe {

PERFLOOM_INLINE Payload accessed(const Call& call, Count count, MPI_Datatype type, int target,
                                 MPI_Win window) {
  if (target == MPI_PROC_NULL) return Payload::of(0);
  return Payload::of(call.bytes(count, type), call.thread.windows[window].world_rank(target));
}

// The positions of the arguments; `count` is kOne for calls on one element.
constexpr std::size_t kOne = 0;

template <std::size_t count, std::size_t type, std::size_t target, std::size_t window>
struct OneSided {
  PERFLOOM_INLINE static int run(Call& call, auto... all) {
    if (!call(all...)) [[unlikely]]
      return call.record_failure();
    Count elements = 1;
    if constexpr (count != kOne) elements = argument<count>(all...);
    return call.record(
        accessed(call, elements, argument<type>(all...), argument<target>(all...), argument<window>(all...)));
  }
};

using Access = OneSided<1, 2, 3, 7>;
using Accumulate = OneSided<1, 2, 3, 8>;
using GetAccumulate = OneSided<8, 9, 6, 11>;  // by the target's side, since MPI_NO_OP ignores the origin's
using FetchAndOp = OneSided<kOne, 2, 3, 6>;
using CompareAndSwap = OneSided<kOne, 3, 4, 6>;

template <std::size_t target>
struct Synchronisation {
  PERFLOOM_INLINE static int run(Call& call, auto... all) {
    if (!call(all...)) [[unlikely]]
      return call.record_failure();
    return call.record(Payload::with(
        call.thread.windows[argument<sizeof...(all) - 1>(all...)].world_rank(argument<target>(all...))));
  }
};

using WithTarget = Synchronisation<0>;
using WinLock = Synchronisation<1>;

}  // namespace perfloom::probe
