// Everything that one thread needs to count a call without touching another thread's memory.
#pragma once

#include "format/buffer.hpp"
#include "profiler/recorder/communicators.hpp"
#include "profiler/recorder/datatypes.hpp"
#include "profiler/recorder/entry_table.hpp"
#include "profiler/recorder/regions.hpp"
#include "profiler/recorder/requests.hpp"

namespace perfloom::probe {

// What a call moved, and with whom.
struct Payload {
  std::uint8_t flags = 0;
  std::int32_t peer = format::kNoPeer;
  std::uint64_t bytes = 0;
  std::uint16_t group = 0;

  static Payload with(std::int32_t peer) { return {0, peer, 0}; }
  static Payload of(std::uint64_t bytes, std::int32_t peer = format::kNoPeer) {
    return {format::kHasBytes, peer, bytes};
  }
  static Payload sent(std::uint64_t bytes, std::int32_t peer) {
    return {format::kHasBytes | format::kSends, peer, bytes};
  }
  static Payload received(std::uint64_t bytes, std::int32_t peer) {
    return {format::kHasBytes | format::kReceives, peer, bytes};
  }
};

class ThreadRecorder {
 public:
  // Gives the calling thread a recorder, reusing that of one which has ended. Null when not recording.
  static ThreadRecorder* adopt();

  [[gnu::always_inline]] void count(CallId call, std::uint64_t where, const Payload& payload,
                                    std::uint64_t ticks) {
    format::Entry& entry = find(call, where, payload);
    ++entry.count;
    entry.total_bytes += payload.bytes;
    entry.total_ticks += ticks;
    if (ticks < entry.min_ticks) entry.min_ticks = ticks;  // a branch, since stores queue behind MPI's
    if (ticks > entry.max_ticks) entry.max_ticks = ticks;
  }

  // Counts traffic that is not a call of its own.
  [[gnu::always_inline]] void count_message(CallId call, std::uint64_t where, Payload payload) {
    payload.flags |= format::kNotACall;
    format::Entry& entry = find(call, where, payload);
    ++entry.count;
    entry.total_bytes += payload.bytes;
  }

  // Holds a posted receive's call, so that it is counted even if it never completes.
  [[gnu::always_inline]] format::Entry& posted_entry(const Request& request) {
    const auto flags = static_cast<std::uint8_t>(format::kPosted | (request.is_call ? 0 : format::kNotACall));
    return find(request.call, request.where, {flags, request.peer, 0});
  }

  [[gnu::always_inline]] format::Entry& find(CallId call, std::uint64_t where, const Payload& payload) {
    return entries_[format::EntryKey::of(
        static_cast<std::uint16_t>(call), payload.flags, payload.peer, where,
        payload.bytes | std::uint64_t{payload.group} << format::kGroupShift)];
  }

  format::Thread* activity = nullptr;
  Regions regions;
  RequestPool request_pool;
  format::Buffer<std::uintptr_t> request_snapshot;
  format::Buffer<MPI_Status> spare_statuses;
  DatatypeSizes datatypes;
  Communicators communicators;
  Windows windows;

 private:
  static void retire(void* recorder);

  EntryTable entries_;
  ThreadRecorder* next_idle_ = nullptr;
};

}  // namespace perfloom::probe
