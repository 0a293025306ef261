// All ranks, rooted at the first. A size is one rank's block, and for reductions the whole vector.
#include <climits>

#include "bench/harness/system.hpp"
#include "bench/mpi/cases.hpp"
#include "bench/text.hpp"

namespace perfloom::bench {
namespace {

// Sums of unsigned lanes wrap, so they are exact in any order.
#define PERFLOOM_LANES(bytes) as_count((bytes) / kLaneBytes), MPI_UINT32_T

// A collective on its buffers. Given a request, it starts the non-blocking form instead.
struct Collective {
  Port out;
  Port in;
  std::function<void(const void* from, void* to, MPI_Request* request)> call;

  void start(MPI_Request* request = nullptr) const { call(out.out(), in.in(), request); }
};

// Its last argument tells apart the buffers of several collectives in one transfer.
using Describe = Collective (*)(Transfer&, const Memory&, int);

std::size_t ranks_of(const Transfer& t) { return static_cast<std::size_t>(t.team.size); }
std::size_t own_block(const Transfer& t) { return static_cast<std::size_t>(t.team.rank) * t.size; }

// A block from each rank, `pitch` apart, taken from `offset` in what that rank sends.
Port from_everyone(Transfer& t, const Memory& memory, int stream, std::size_t offset, std::size_t pitch) {
  const Port in = memory.port(t, ranks_of(t) * pitch);
  for (int sender = 0; sender < t.team.size; ++sender)
    t.receives(in.own, range(static_cast<std::size_t>(sender) * pitch, t.size), {sender, stream}, {offset});
  return in;
}

Collective barrier(Transfer& t, const Memory& /*memory*/, int /*stream*/) {
  return {{}, {}, [comm = comm_of(t)](auto /*from*/, auto /*to*/, auto /*request*/) { MPI_Barrier(comm); }};
}

Collective bcast(Transfer& t, const Memory& memory, int stream) {
  const bool is_root = t.team.rank == 0;
  return {is_root ? memory.sender(t, t.size, 1, stream) : Port(),
          is_root ? Port() : memory.receiver(t, {0, stream}, t.size),
          [is_root, count = as_count(t.size), comm = comm_of(t)](const void* from, void* to,
                                                                 MPI_Request* request) {
            void* data = is_root ? const_cast<void*>(from) : to;
            request != nullptr ? MPI_Ibcast(data, count, MPI_BYTE, 0, comm, request)
                               : MPI_Bcast(data, count, MPI_BYTE, 0, comm);
          }};
}

Collective reduce(Transfer& t, const Memory& memory, int stream) {
  return {memory.sender(t, t.size, 1, stream),
          t.team.rank == 0 ? memory.receiver(t, {Origin::kSumOfAll, stream}, t.size) : Port(),
          [bytes = t.size, comm = comm_of(t)](auto from, auto to, auto /*request*/) {
            MPI_Reduce(from, to, PERFLOOM_LANES(bytes), MPI_SUM, 0, comm);
          }};
}

Collective allreduce(Transfer& t, const Memory& memory, int stream) {
  return {memory.sender(t, t.size, 1, stream), memory.receiver(t, {Origin::kSumOfAll, stream}, t.size),
          [bytes = t.size, comm = comm_of(t)](auto from, auto to, MPI_Request* request) {
            request != nullptr ? MPI_Iallreduce(from, to, PERFLOOM_LANES(bytes), MPI_SUM, comm, request)
                               : MPI_Allreduce(from, to, PERFLOOM_LANES(bytes), MPI_SUM, comm);
          }};
}

Collective reduce_scatter(Transfer& t, const Memory& memory, int stream) {
  const auto first_lane = [&](int rank) {
    return t.size / kLaneBytes * static_cast<std::size_t>(rank) / ranks_of(t);
  };
  std::vector<int> counts(ranks_of(t));
  for (int rank = 0; rank < t.team.size; ++rank)
    counts[static_cast<std::size_t>(rank)] = as_count(first_lane(rank + 1) - first_lane(rank));
  const Port in = memory.port(t, (first_lane(t.team.rank + 1) - first_lane(t.team.rank)) * kLaneBytes);
  t.receives(in.own, range(0, in.own.bytes), {Origin::kSumOfAll, stream},
             {first_lane(t.team.rank) * kLaneBytes});
  return {memory.sender(t, t.size, 1, stream), in,
          [counts, comm = comm_of(t)](auto from, auto to, auto /*request*/) {
            MPI_Reduce_scatter(from, to, counts.data(), MPI_UINT32_T, MPI_SUM, comm);
          }};
}

Collective gather(Transfer& t, const Memory& memory, int stream) {
  return {memory.sender(t, t.size, 1, stream),
          t.team.rank == 0 ? from_everyone(t, memory, stream, 0, t.size) : Port(),
          [count = as_count(t.size), comm = comm_of(t)](auto from, auto to, auto /*request*/) {
            MPI_Gather(from, count, MPI_BYTE, to, count, MPI_BYTE, 0, comm);
          }};
}

Collective scatter(Transfer& t, const Memory& memory, int stream) {
  const Port in = memory.port(t, t.size);
  t.receives(in.own, range(0, t.size), {0, stream}, {own_block(t)});
  return {t.team.rank == 0 ? memory.sender(t, ranks_of(t) * t.size, 1, stream) : Port(), in,
          [count = as_count(t.size), comm = comm_of(t)](auto from, auto to, auto /*request*/) {
            MPI_Scatter(from, count, MPI_BYTE, to, count, MPI_BYTE, 0, comm);
          }};
}

Collective allgather(Transfer& t, const Memory& memory, int stream) {
  return {memory.sender(t, t.size, 1, stream), from_everyone(t, memory, stream, 0, t.size),
          [count = as_count(t.size), comm = comm_of(t)](auto from, auto to, auto /*request*/) {
            MPI_Allgather(from, count, MPI_BYTE, to, count, MPI_BYTE, comm);
          }};
}

Collective alltoall(Transfer& t, const Memory& memory, int stream) {
  return {memory.sender(t, ranks_of(t) * t.size, 1, stream),
          from_everyone(t, memory, stream, own_block(t), t.size),
          [count = as_count(t.size), comm = comm_of(t)](auto from, auto to, MPI_Request* request) {
            request != nullptr ? MPI_Ialltoall(from, count, MPI_BYTE, to, count, MPI_BYTE, comm, request)
                               : MPI_Alltoall(from, count, MPI_BYTE, to, count, MPI_BYTE, comm);
          }};
}

constexpr std::size_t kGapBytes = 64;

// Equal counts, as in OSU, but with guarded gaps between the blocks that arrive.
Collective alltoallv(Transfer& t, const Memory& memory, int stream) {
  const std::size_t gap = memory.kind == BufferKind::kStaged ? 0 : kGapBytes;  // staging copies all of it
  const Port in = from_everyone(t, memory, stream, own_block(t), t.size + gap);
  t.keeps(in.own, {{gap, {ranks_of(t), 1, 1}}, {t.size, {t.size + gap}}});
  const std::vector<int> counts(ranks_of(t), as_count(t.size));
  std::vector<int> sent_at;
  std::vector<int> received_at;
  for (std::size_t rank = 0; rank < ranks_of(t); ++rank) {
    sent_at.push_back(as_count(rank * t.size));
    received_at.push_back(as_count(rank * (t.size + gap)));
  }
  return {memory.sender(t, ranks_of(t) * t.size, 1, stream), in,
          [=, comm = comm_of(t)](auto from, auto to, auto /*request*/) {
            MPI_Alltoallv(from, counts.data(), sent_at.data(), MPI_BYTE, to, counts.data(),
                          received_at.data(), MPI_BYTE, comm);
          }};
}

void blocking(Transfer& t, const Collective& collective) {
  t.moved_bytes = static_cast<double>(t.size);
  t.run = [collective] { return Sample{seconds_of([&] { collective.start(), collective.in.arrived(); })}; };
}

// First alone; then with computing, which calls no MPI, for as long as that took.
void overlapped(Transfer& t, const Collective& alone, const Collective& hidden) {
  t.run = [=, &t] {
    const auto run = [](const Collective& collective, double computing) {
      const double start = now();
      MPI_Request request = MPI_REQUEST_NULL;
      collective.start(&request);
      const double started = now();
      double computed = started;
      while (computed < started + computing) computed = now();
      MPI_Wait(&request, MPI_STATUS_IGNORE);
      collective.in.arrived();
      const double whole = now() - start;
      return std::pair(whole, whole - (computed - started));
    };
    Sample sample{};
    sample[kAlone] = run(alone, 0).first;
    const double computing = 1e-9 * static_cast<double>(t.team.largest(std::llround(1e9 * sample[kAlone])));
    t.team.barrier();
    std::tie(sample[kWhole], sample[kExposed]) = run(hidden, computing);
    return sample;
  };
}

struct Entry {
  const char* name;
  Describe describe;
  bool is_reduction = false;
  bool grows_with_ranks = false;
  bool overlaps = false;
};

constexpr std::array kCollectives{
    Entry{.name = "bcast", .describe = bcast, .overlaps = true},
    Entry{.name = "reduce", .describe = reduce, .is_reduction = true},
    Entry{.name = "allreduce", .describe = allreduce, .is_reduction = true, .overlaps = true},
    Entry{.name = "reduce-scatter", .describe = reduce_scatter, .is_reduction = true},
    Entry{.name = "gather", .describe = gather, .grows_with_ranks = true},
    Entry{.name = "scatter", .describe = scatter, .grows_with_ranks = true},
    Entry{.name = "allgather", .describe = allgather, .grows_with_ranks = true},
    Entry{.name = "alltoall", .describe = alltoall, .grows_with_ranks = true, .overlaps = true},
    Entry{.name = "alltoallv", .describe = alltoallv, .grows_with_ranks = true},
};

}  // namespace

void add_collectives(Machine& machine, Ends ends, Cases& cases) {
  const auto add = [&](const Entry& entry, bool with_computing) -> Case& {
    const auto blocks = static_cast<std::size_t>(entry.grows_with_ranks ? machine.cluster.size() : 1);
    const auto pattern = [describe = entry.describe, with_computing](Transfer& t, const Memory& memory) {
      const Collective first = describe(t, memory, 0);
      with_computing ? overlapped(t, first, describe(t, memory, 1)) : blocking(t, first);
    };
    // MPI's algorithms take about one more copy.
    const auto footprint = [=](std::size_t size) { return (with_computing ? 5 : 3) * blocks * size; };
    Case& added = cases.emplace_back(mpi_case(
        machine, cat(with_computing ? "mpi/overlap-i" : "mpi/", entry.name), ends, pattern, footprint));
    if (with_computing) skip_on_gpu_under_open_mpi(machine, ends, added);
    added.mean_of_ranks = true;
    added.granule = added.smallest = entry.is_reduction ? kLaneBytes : 1;
    if (entry.describe == alltoallv) added.largest = INT_MAX / blocks - kGapBytes;
    return added;
  };
  if (ends.on_host()) {
    Case& added = add({"barrier", barrier}, false);
    added.sizes = {0};
    added.takes_sizes = false;
  }
  for (const Entry& entry : kCollectives) add(entry, false);
  for (const Entry& entry : kCollectives) {
    if (entry.overlaps) add(entry, true);
  }
}

}  // namespace perfloom::bench
