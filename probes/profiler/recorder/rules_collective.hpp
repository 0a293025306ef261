// A collective's bytes are the size of this rank's send buffer: under MPI_IN_PLACE that of the ordinary
// call, and where the rank only receives, what it receives. Its peer is the root. Arguments that MPI
// ignores on this rank may be garbage, and are never read.
#pragma once

#include "profiler/recorder/tracking.hpp"

namespace perfloom::probe {

inline std::int64_t sum(Counts counts, int size) {
  std::int64_t total = 0;
  for (int i = 0; i < size; ++i) total += counts[i];
  return total;
}

inline std::uint64_t typed_sum(const Call& call, Counts counts, const MPI_Datatype* types, int size) {
  std::uint64_t total = 0;
  for (int i = 0; i < size; ++i) total += counts[i] > 0 ? call.bytes(counts[i], types[i]) : 0;
  return total;
}

// `bytes` gets the communicator and whether this rank is the root.
PERFLOOM_INLINE Payload rooted(const Call& call, int root, MPI_Comm comm, auto bytes) {
  if (root == MPI_PROC_NULL) return Payload::of(0);  // beside the root in an intercommunicator
  const Communicator& group = call.thread.communicators[comm];
  const bool is_root = group.inter ? root == MPI_ROOT : root == group.rank;
  return Payload::of(bytes(group, is_root), is_root ? world.rank : call.world_rank(comm, root));
}

// `after` arguments follow the communicator.
template <class Description, std::size_t after>
struct Collective {
  PERFLOOM_INLINE static int run(Call& call, auto... arguments) {
    const std::uint16_t group = call.joins(argument<sizeof...(arguments) - after - 1>(arguments...));
    if (!call(arguments...)) [[unlikely]]
      return call.record_failure();
    Payload payload = Description::payload(call, arguments...);
    payload.group = group;
    return call.record(payload);
  }
};

template <class Description>
using Blocking = Collective<Description, 0>;
template <class Description>
using Nonblocking = Collective<Description, 1>;

// Making one moves nothing; each start has its bytes.
template <class Description>
struct Persistent {
  static int run(Call& call, auto... arguments) {
    const std::uint16_t group = call.joins(argument<sizeof...(arguments) - 3>(arguments...));
    if (!call(arguments...)) return call.record_failure();
    const Payload payload = Description::payload(call, arguments...);
    const MPI_Request* handle = argument<sizeof...(arguments) - 1>(arguments...);
    if (Request* request =
            track(call, requests, *handle, Request::Kind::kPersistentCollective, payload.peer, false)) {
      request->bytes = payload.bytes;
      request->group = group;
    }
    return call.record({0, payload.peer, 0, group});
  }
};

struct Barrier {
  static Payload payload(const Call& /*call*/, auto... /*all*/) { return Payload::of(0); }
};

struct Bcast {
  PERFLOOM_INLINE static Payload payload(const Call& call, void* /*buffer*/, Count count, MPI_Datatype type,
                                         int root, MPI_Comm comm, auto... /*request*/) {
    return rooted(call, root, comm,
                  [&](const Communicator& /*group*/, bool /*is_root*/) { return call.bytes(count, type); });
  }
};

struct Reduce {
  PERFLOOM_INLINE static Payload payload(const Call& call, const void* /*out*/, void* in, Count count,
                                         MPI_Datatype type, MPI_Op /*op*/, int root, MPI_Comm comm,
                                         auto... /*request*/) {
    return Bcast::payload(call, in, count, type, root, comm);
  }
};

struct Allreduce {
  PERFLOOM_INLINE static Payload payload(const Call& call, const void* /*out*/, void* /*in*/, Count count,
                                         MPI_Datatype type, auto... /*rest*/) {
    return Payload::of(call.bytes(count, type));
  }
};

struct ReduceScatter {
  static Payload payload(const Call& call, const void* /*out*/, void* /*in*/, Counts counts,
                         MPI_Datatype type, MPI_Op /*op*/, MPI_Comm comm, auto... /*request*/) {
    return Payload::of(call.bytes(sum(counts, call.thread.communicators[comm].size), type));
  }
};

struct ReduceScatterBlock {
  static Payload payload(const Call& call, const void* /*out*/, void* /*in*/, Count count, MPI_Datatype type,
                         MPI_Op /*op*/, MPI_Comm comm, auto... /*request*/) {
    return Payload::of(call.bytes(count * call.thread.communicators[comm].size, type));
  }
};

struct Gather {
  static Payload payload(const Call& call, const void* out, Count count, MPI_Datatype type, void* /*in*/,
                         Count in_count, MPI_Datatype in_type, int root, MPI_Comm comm, auto... /*request*/) {
    return rooted(call, root, comm, [&](const Communicator& group, bool is_root) {
      if (is_root && group.inter) return call.bytes(in_count * group.peer_count, in_type);
      return is_root && out == MPI_IN_PLACE ? call.bytes(in_count, in_type) : call.bytes(count, type);
    });
  }
};

struct Gatherv {
  static Payload payload(const Call& call, const void* out, Count count, MPI_Datatype type, void* /*in*/,
                         Counts in_counts, const void* /*offsets*/, MPI_Datatype in_type, int root,
                         MPI_Comm comm, auto... /*request*/) {
    return rooted(call, root, comm, [&](const Communicator& group, bool is_root) {
      if (is_root && group.inter) return call.bytes(sum(in_counts, group.peer_count), in_type);
      return is_root && out == MPI_IN_PLACE ? call.bytes(in_counts[group.rank], in_type)
                                            : call.bytes(count, type);
    });
  }
};

struct Scatter {
  static Payload payload(const Call& call, const void* /*out*/, Count count, MPI_Datatype type, void* /*in*/,
                         Count in_count, MPI_Datatype in_type, int root, MPI_Comm comm, auto... /*request*/) {
    return rooted(call, root, comm, [&](const Communicator& group, bool is_root) {
      return is_root ? call.bytes(count * group.peer_count, type) : call.bytes(in_count, in_type);
    });
  }
};

struct Scatterv {
  static Payload payload(const Call& call, const void* /*out*/, Counts counts, const void* /*offsets*/,
                         MPI_Datatype type, void* /*in*/, Count in_count, MPI_Datatype in_type, int root,
                         MPI_Comm comm, auto... /*request*/) {
    return rooted(call, root, comm, [&](const Communicator& group, bool is_root) {
      return is_root ? call.bytes(sum(counts, group.peer_count), type) : call.bytes(in_count, in_type);
    });
  }
};

struct Allgather {
  static Payload payload(const Call& call, const void* out, Count count, MPI_Datatype type, void* /*in*/,
                         Count in_count, MPI_Datatype in_type, auto... /*rest*/) {
    return Payload::of(out == MPI_IN_PLACE ? call.bytes(in_count, in_type) : call.bytes(count, type));
  }
};

struct Allgatherv {
  static Payload payload(const Call& call, const void* out, Count count, MPI_Datatype type, void* /*in*/,
                         Counts in_counts, const void* /*offsets*/, MPI_Datatype in_type, MPI_Comm comm,
                         auto... /*request*/) {
    if (out != MPI_IN_PLACE) return Payload::of(call.bytes(count, type));
    return Payload::of(call.bytes(in_counts[call.thread.communicators[comm].rank], in_type));
  }
};

struct Alltoall {
  static Payload payload(const Call& call, const void* out, Count count, MPI_Datatype type, void* in,
                         Count in_count, MPI_Datatype in_type, MPI_Comm comm, auto... /*request*/) {
    const auto peers = static_cast<std::uint64_t>(call.thread.communicators[comm].peer_count);
    return Payload::of(Allgather::payload(call, out, count, type, in, in_count, in_type).bytes * peers);
  }
};

struct Alltoallv {
  static Payload payload(const Call& call, const void* out, Counts counts, const void* /*offsets*/,
                         MPI_Datatype type, void* /*in*/, Counts in_counts, const void* /*in_offsets*/,
                         MPI_Datatype in_type, MPI_Comm comm, auto... /*request*/) {
    const int peers = call.thread.communicators[comm].peer_count;
    return Payload::of(out == MPI_IN_PLACE ? call.bytes(sum(in_counts, peers), in_type)
                                           : call.bytes(sum(counts, peers), type));
  }
};

struct Alltoallw {
  static Payload payload(const Call& call, const void* out, Counts counts, const void* /*offsets*/,
                         const MPI_Datatype* types, void* /*in*/, Counts in_counts,
                         const void* /*in_offsets*/, const MPI_Datatype* in_types, MPI_Comm comm,
                         auto... /*request*/) {
    const int peers = call.thread.communicators[comm].peer_count;
    return Payload::of(out == MPI_IN_PLACE ? typed_sum(call, in_counts, in_types, peers)
                                           : typed_sum(call, counts, types, peers));
  }
};

struct NeighborAllgather {
  static Payload payload(const Call& call, const void* /*out*/, Count count, MPI_Datatype type,
                         auto... /*rest*/) {
    return Payload::of(call.bytes(count, type));
  }
};

struct NeighborAlltoall {
  static Payload payload(const Call& call, const void* /*out*/, Count count, MPI_Datatype type, void* /*in*/,
                         Count /*in_count*/, MPI_Datatype /*in_type*/, MPI_Comm comm, auto... /*request*/) {
    return Payload::of(call.bytes(count * call.thread.communicators[comm].out_degree, type));
  }
};

struct NeighborAlltoallv {
  static Payload payload(const Call& call, const void* /*out*/, Counts counts, const void* /*offsets*/,
                         MPI_Datatype type, void* /*in*/, const void* /*in_counts*/,
                         const void* /*in_offsets*/, MPI_Datatype /*in_type*/, MPI_Comm comm,
                         auto... /*request*/) {
    return Payload::of(call.bytes(sum(counts, call.thread.communicators[comm].out_degree), type));
  }
};

struct NeighborAlltoallw {
  static Payload payload(const Call& call, const void* /*out*/, Counts counts, const void* /*offsets*/,
                         const MPI_Datatype* types, void* /*in*/, const void* /*in_counts*/,
                         const void* /*in_offsets*/, const MPI_Datatype* /*in_types*/, MPI_Comm comm,
                         auto... /*request*/) {
    return Payload::of(typed_sum(call, counts, types, call.thread.communicators[comm].out_degree));
  }
};

}  // namespace perfloom::probe
