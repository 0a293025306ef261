// A collective's bytes are the size of this rank's send buffer: under MPI_IN_PLACE that of the ordinary
// call, and where the rank only receives, what it receives. Its peer is the root. Arguments that MPI
// ignores on this rank may be garbage, and are never read.
#pragma once

#include "profiler/recorder/call.hpp"

namespace perfloom::probe {

inline std::int64_t sum(const int* counts, int size) {
  std::int64_t total = 0;
  for (int i = 0; i < size; ++i) total += counts[i];
  return total;
}

inline std::uint64_t typed_sum(const Call& call, const int* counts, const MPI_Datatype* types, int size) {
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

struct Barrier {
  static Payload payload(const Call& /*call*/, auto... /*all*/) { return Payload::of(0); }
};

struct Bcast {
  PERFLOOM_INLINE static Payload payload(const Call& call, void* /*buffer*/, int count, MPI_Datatype type,
                                         int root, MPI_Comm comm, auto... /*request*/) {
    return rooted(call, root, comm,
                  [&](const Communicator& /*group*/, bool /*is_root*/) { return call.bytes(count, type); });
  }
};

struct Reduce {
  PERFLOOM_INLINE static Payload payload(const Call& call, const void* /*out*/, void* in, int count,
                                         MPI_Datatype type, MPI_Op /*op*/, int root, MPI_Comm comm,
                                         auto... /*request*/) {
    return Bcast::payload(call, in, count, type, root, comm);
  }
};

struct Allreduce {
  PERFLOOM_INLINE static Payload payload(const Call& call, const void* /*out*/, void* /*in*/, int count,
                                         MPI_Datatype type, auto... /*rest*/) {
    return Payload::of(call.bytes(count, type));
  }
};

struct ReduceScatter {
  static Payload payload(const Call& call, const void* /*out*/, void* /*in*/, const int* counts,
                         MPI_Datatype type, MPI_Op /*op*/, MPI_Comm comm, auto... /*request*/) {
    return Payload::of(call.bytes(sum(counts, call.thread.communicators[comm].size), type));
  }
};

struct ReduceScatterBlock {
  static Payload payload(const Call& call, const void* /*out*/, void* /*in*/, std::int64_t count,
                         MPI_Datatype type, MPI_Op /*op*/, MPI_Comm comm, auto... /*request*/) {
    return Payload::of(call.bytes(count * call.thread.communicators[comm].size, type));
  }
};

struct Gather {
  static Payload payload(const Call& call, const void* out, int count, MPI_Datatype type, void* /*in*/,
                         std::int64_t in_count, MPI_Datatype in_type, int root, MPI_Comm comm,
                         auto... /*request*/) {
    return rooted(call, root, comm, [&](const Communicator& group, bool is_root) {
      if (is_root && group.inter) return call.bytes(in_count * group.peer_count, in_type);
      return is_root && out == MPI_IN_PLACE ? call.bytes(in_count, in_type) : call.bytes(count, type);
    });
  }
};

struct Gatherv {
  static Payload payload(const Call& call, const void* out, int count, MPI_Datatype type, void* /*in*/,
                         const int* in_counts, const int* /*offsets*/, MPI_Datatype in_type, int root,
                         MPI_Comm comm, auto... /*request*/) {
    return rooted(call, root, comm, [&](const Communicator& group, bool is_root) {
      if (is_root && group.inter) return call.bytes(sum(in_counts, group.peer_count), in_type);
      return is_root && out == MPI_IN_PLACE ? call.bytes(in_counts[group.rank], in_type)
                                            : call.bytes(count, type);
    });
  }
};

struct Scatter {
  static Payload payload(const Call& call, const void* /*out*/, std::int64_t count, MPI_Datatype type,
                         void* /*in*/, int in_count, MPI_Datatype in_type, int root, MPI_Comm comm,
                         auto... /*request*/) {
    return rooted(call, root, comm, [&](const Communicator& group, bool is_root) {
      return is_root ? call.bytes(count * group.peer_count, type) : call.bytes(in_count, in_type);
    });
  }
};

struct Scatterv {
  static Payload payload(const Call& call, const void* /*out*/, const int* counts, const int* /*offsets*/,
                         MPI_Datatype type, void* /*in*/, int in_count, MPI_Datatype in_type, int root,
                         MPI_Comm comm, auto... /*request*/) {
    return rooted(call, root, comm, [&](const Communicator& group, bool is_root) {
      return is_root ? call.bytes(sum(counts, group.peer_count), type) : call.bytes(in_count, in_type);
    });
  }
};

struct Allgather {
  static Payload payload(const Call& call, const void* out, int count, MPI_Datatype type, void* /*in*/,
                         int in_count, MPI_Datatype in_type, auto... /*rest*/) {
    return Payload::of(out == MPI_IN_PLACE ? call.bytes(in_count, in_type) : call.bytes(count, type));
  }
};

struct Allgatherv {
  static Payload payload(const Call& call, const void* out, int count, MPI_Datatype type, void* /*in*/,
                         const int* in_counts, const int* /*offsets*/, MPI_Datatype in_type, MPI_Comm comm,
                         auto... /*request*/) {
    if (out != MPI_IN_PLACE) return Payload::of(call.bytes(count, type));
    return Payload::of(call.bytes(in_counts[call.thread.communicators[comm].rank], in_type));
  }
};

struct Alltoall {
  static Payload payload(const Call& call, const void* out, int count, MPI_Datatype type, void* in,
                         int in_count, MPI_Datatype in_type, MPI_Comm comm, auto... /*request*/) {
    const auto peers = static_cast<std::uint64_t>(call.thread.communicators[comm].peer_count);
    return Payload::of(Allgather::payload(call, out, count, type, in, in_count, in_type).bytes * peers);
  }
};

struct Alltoallv {
  static Payload payload(const Call& call, const void* out, const int* counts, const int* /*offsets*/,
                         MPI_Datatype type, void* /*in*/, const int* in_counts, const int* /*in_offsets*/,
                         MPI_Datatype in_type, MPI_Comm comm, auto... /*request*/) {
    const int peers = call.thread.communicators[comm].peer_count;
    return Payload::of(out == MPI_IN_PLACE ? call.bytes(sum(in_counts, peers), in_type)
                                           : call.bytes(sum(counts, peers), type));
  }
};

struct Alltoallw {
  static Payload payload(const Call& call, const void* out, const int* counts, const int* /*offsets*/,
                         const MPI_Datatype* types, void* /*in*/, const int* in_counts,
                         const int* /*in_offsets*/, const MPI_Datatype* in_types, MPI_Comm comm,
                         auto... /*request*/) {
    const int peers = call.thread.communicators[comm].peer_count;
    return Payload::of(out == MPI_IN_PLACE ? typed_sum(call, in_counts, in_types, peers)
                                           : typed_sum(call, counts, types, peers));
  }
};

struct NeighborAllgather {
  static Payload payload(const Call& call, const void* /*out*/, int count, MPI_Datatype type,
                         auto... /*rest*/) {
    return Payload::of(call.bytes(count, type));
  }
};

struct NeighborAlltoall {
  static Payload payload(const Call& call, const void* /*out*/, std::int64_t count, MPI_Datatype type,
                         void* /*in*/, int /*in_count*/, MPI_Datatype /*in_type*/, MPI_Comm comm,
                         auto... /*request*/) {
    return Payload::of(call.bytes(count * call.thread.communicators[comm].out_degree, type));
  }
};

struct NeighborAlltoallv {
  static Payload payload(const Call& call, const void* /*out*/, const int* counts, const int* /*offsets*/,
                         MPI_Datatype type, void* /*in*/, const int* /*in_counts*/, const int* /*in_offsets*/,
                         MPI_Datatype /*in_type*/, MPI_Comm comm, auto... /*request*/) {
    return Payload::of(call.bytes(sum(counts, call.thread.communicators[comm].out_degree), type));
  }
};

struct NeighborAlltoallw {
  static Payload payload(const Call& call, const void* /*out*/, const int* counts,
                         const MPI_Aint* /*offsets*/, const MPI_Datatype* types, void* /*in*/,
                         const int* /*in_counts*/, const MPI_Aint* /*in_offsets*/,
                         const MPI_Datatype* /*in_types*/, MPI_Comm comm, auto... /*request*/) {
    return Payload::of(typed_sum(call, counts, types, call.thread.communicators[comm].out_degree));
  }
};

}  // namespace perfloom::probe
