// MPI-IO. `count` is the position of that argument, which the datatype follows.
#pragma once

#include "profiler/recorder/call.hpp"

namespace perfloom::probe {

// Has the bytes that were asked for.
template <std::size_t count>
struct FileTransfer {
  static int run(Call& call, auto... all) {
    if (!call(all...)) return call.record_failure();
    return call.record(Payload::of(call.bytes(argument<count>(all...), argument<count + 1>(all...))));
  }
};

// A blocking read has the bytes that it got, which at the end of a file are fewer.
template <std::size_t count>
struct FileRead {
  static int run(Call& call, auto... all) {
    return with_status(call, std::make_index_sequence<count + 2>(), all...);
  }

  template <std::size_t... leading>
  static int with_status(Call& call, std::index_sequence<leading...> /*positions*/, auto... all) {
    const StatusOrSpare status(argument<count + 2>(all...));
    if (!call(argument<leading>(all...)..., status.get())) return call.record_failure();
    const std::uint64_t asked = call.bytes(argument<count>(all...), argument<count + 1>(all...));
    return call.record(Payload::of(asked == 0 ? 0 : std::min(asked, arrival(*status).bytes)));
  }
};

}  // namespace perfloom::probe
