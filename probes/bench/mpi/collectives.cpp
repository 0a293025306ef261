// The cases use all ranks, rooted at the first. A size is one rank's block, and for reductions the whole
// vector.
#include "bench/mpi/collectives.hpp"

#include <climits>

#include "bench/harness/system.hpp"
#include "bench/mpi/cases.hpp"
#include "bench/text.hpp"

namespace perfloom::bench {
namespace {

// Sums of unsigned lanes wrap, so they are exact in any order.
#define PERFLOOM_LANES(bytes) as_count((bytes) / kLaneBytes), MPI_UINT32_T

using format::Call;

// What a collective is made on.
struct Setting {
  Transfer& t;
  const Memory& memory;
  int stream;
  int root;

  [[nodiscard]] bool is_root() const { return t.team.rank == root; }
  [[nodiscard]] Port sender(std::size_t blocks = 1) const {
    return memory.sender(t, blocks * t.size, 1, stream);
  }
  [[nodiscard]] Port receiver(int from) const { return memory.receiver(t, {from, stream}, t.size); }
};

template <class Blocking, class Immediate, class... Arguments>
void either(Blocking blocking, Immediate immediate, MPI_Request* request, Arguments... arguments) {
  request != nullptr ? immediate(arguments..., request) : blocking(arguments...);
}

std::size_t ranks_of(const Transfer& t) { return static_cast<std::size_t>(t.team.size); }
std::size_t own_block(const Transfer& t) { return static_cast<std::size_t>(t.team.rank) * t.size; }

// A block from each rank, `gap` between them, taken from `offset` in what that rank sends.
Port from_everyone(const Setting& on, std::size_t offset = 0, std::size_t gap = 0) {
  Transfer& t = on.t;
  const std::size_t pitch = t.size + gap;
  const Port in = on.memory.port(t, ranks_of(t) * pitch);
  for (int sender = 0; sender < t.team.size; ++sender)
    t.receives(in.own, range(static_cast<std::size_t>(sender) * pitch, t.size), {sender, on.stream},
               {offset});
  return in;
}

// For the forms that take a count for each rank. All are equal, as in OSU.
struct Blocks {
  std::vector<int> counts;
  std::vector<int> offsets;

  explicit Blocks(const Transfer& t, std::size_t gap = 0) : counts(ranks_of(t), as_count(t.size)) {
    for (std::size_t rank = 0; rank < ranks_of(t); ++rank) offsets.push_back(as_count(rank * (t.size + gap)));
  }
};

Collective barrier(const Setting& on) {
  return {{}, {}, [comm = comm_of(on.t)](auto /*from*/, auto /*to*/, auto request) {
            either(MPI_Barrier, MPI_Ibarrier, request, comm);
          }};
}

Collective bcast(const Setting& on) {
  return {on.is_root() ? on.sender() : Port(), on.is_root() ? Port() : on.receiver(on.root),
          [on, count = as_count(on.t.size), comm = comm_of(on.t)](auto from, auto to, auto request) {
            either(MPI_Bcast, MPI_Ibcast, request, on.is_root() ? const_cast<void*>(from) : to, count,
                   MPI_BYTE, on.root, comm);
          }};
}

Collective reduce(const Setting& on) {
  return {on.sender(), on.is_root() ? on.receiver(Origin::kSumOfAll) : Port(),
          [root = on.root, bytes = on.t.size, comm = comm_of(on.t)](auto from, auto to, auto request) {
            either(MPI_Reduce, MPI_Ireduce, request, from, to, PERFLOOM_LANES(bytes), MPI_SUM, root, comm);
          }};
}

// MPI_Allreduce, and the calls that take the same arguments.
Collective sum(const Setting& on, const Port& in, std::size_t bytes, decltype(&MPI_Allreduce) blocking,
               decltype(&MPI_Iallreduce) immediate) {
  return {on.sender(), in, [=, comm = comm_of(on.t)](auto from, auto to, auto request) {
            either(blocking, immediate, request, from, to, PERFLOOM_LANES(bytes), MPI_SUM, comm);
          }};
}

// The sum over the first ranks. What a rank gets of none is undefined.
Port partial_sum(const Setting& on, int ranks) {
  const Port in = on.memory.port(on.t, on.t.size);
  if (ranks == 0) return in;
  on.t.computes(in.own, [ranks, stream = on.stream](std::uint64_t iteration) {
    Payload all;
    for (int sender = 0; sender < ranks; ++sender) all = all + payload_for(iteration, sender, stream);
    return all;
  });
  return in;
}

Collective reduce_scatter(const Setting& on, bool in_equal_blocks) {
  Transfer& t = on.t;
  const auto first_lane = [&](int rank) {
    return t.size / kLaneBytes * static_cast<std::size_t>(rank) / ranks_of(t);
  };
  std::vector<int> counts(ranks_of(t));
  for (int rank = 0; rank < t.team.size; ++rank)
    counts[static_cast<std::size_t>(rank)] = as_count(first_lane(rank + 1) - first_lane(rank));
  const Port in = on.memory.port(t, (first_lane(t.team.rank + 1) - first_lane(t.team.rank)) * kLaneBytes);
  t.receives(in.own, range(0, in.own.bytes), {Origin::kSumOfAll, on.stream},
             {first_lane(t.team.rank) * kLaneBytes});
  if (in_equal_blocks) return sum(on, in, in.own.bytes, MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block);
  return {on.sender(), in, [counts, comm = comm_of(t)](auto from, auto to, auto request) {
            either(MPI_Reduce_scatter, MPI_Ireduce_scatter, request, from, to, counts.data(), MPI_UINT32_T,
                   MPI_SUM, comm);
          }};
}

Collective gather(const Setting& on, bool varies) {
  return {on.sender(), on.is_root() ? from_everyone(on) : Port(),
          [varies, root = on.root, blocks = Blocks(on.t), count = as_count(on.t.size), comm = comm_of(on.t)](
              auto from, auto to, auto request) {
            varies ? either(MPI_Gatherv, MPI_Igatherv, request, from, count, MPI_BYTE, to,
                            blocks.counts.data(), blocks.offsets.data(), MPI_BYTE, root, comm)
                   : either(MPI_Gather, MPI_Igather, request, from, count, MPI_BYTE, to, count, MPI_BYTE,
                            root, comm);
          }};
}

Collective scatter(const Setting& on, bool varies) {
  Transfer& t = on.t;
  const Port in = on.memory.port(t, t.size);
  t.receives(in.own, range(0, t.size), {on.root, on.stream}, {own_block(t)});
  return {on.is_root() ? on.sender(ranks_of(t)) : Port(), in,
          [varies, root = on.root, blocks = Blocks(t), count = as_count(t.size), comm = comm_of(t)](
              auto from, auto to, auto request) {
            varies ? either(MPI_Scatterv, MPI_Iscatterv, request, from, blocks.counts.data(),
                            blocks.offsets.data(), MPI_BYTE, to, count, MPI_BYTE, root, comm)
                   : either(MPI_Scatter, MPI_Iscatter, request, from, count, MPI_BYTE, to, count, MPI_BYTE,
                            root, comm);
          }};
}

Collective allgather(const Setting& on, bool varies) {
  return {on.sender(), from_everyone(on),
          [varies, blocks = Blocks(on.t), count = as_count(on.t.size), comm = comm_of(on.t)](
              auto from, auto to, auto request) {
            varies ? either(MPI_Allgatherv, MPI_Iallgatherv, request, from, count, MPI_BYTE, to,
                            blocks.counts.data(), blocks.offsets.data(), MPI_BYTE, comm)
                   : either(MPI_Allgather, MPI_Iallgather, request, from, count, MPI_BYTE, to, count,
                            MPI_BYTE, comm);
          }};
}

Collective alltoall(const Setting& on) {
  return {on.sender(ranks_of(on.t)), from_everyone(on, own_block(on.t)),
          [count = as_count(on.t.size), comm = comm_of(on.t)](auto from, auto to, auto request) {
            either(MPI_Alltoall, MPI_Ialltoall, request, from, count, MPI_BYTE, to, count, MPI_BYTE, comm);
          }};
}

constexpr std::size_t kGapBytes = 64;

// With guarded gaps between the blocks that arrive.
Collective alltoallv(const Setting& on) {
  Transfer& t = on.t;
  const std::size_t gap = on.memory.kind == BufferKind::kStaged ? 0 : kGapBytes;  // staging copies all of it
  const Port in = from_everyone(on, own_block(t), gap);
  t.keeps(in.own, {{gap, {ranks_of(t), 1, 1}}, {t.size, {t.size + gap}}});
  return {on.sender(ranks_of(t)), in,
          [sent = Blocks(t), received = Blocks(t, gap), comm = comm_of(t)](auto from, auto to, auto request) {
            either(MPI_Alltoallv, MPI_Ialltoallv, request, from, sent.counts.data(), sent.offsets.data(),
                   MPI_BYTE, to, received.counts.data(), received.offsets.data(), MPI_BYTE, comm);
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
  Call call;
  bool is_reduction = false;
  bool grows_with_ranks = false;
  bool overlaps = false;
};

constexpr std::array kCollectives{
    Entry{.call = Call::kBcast, .overlaps = true},
    Entry{.call = Call::kReduce, .is_reduction = true},
    Entry{.call = Call::kAllreduce, .is_reduction = true, .overlaps = true},
    Entry{.call = Call::kReduceScatter, .is_reduction = true},
    Entry{.call = Call::kGather, .grows_with_ranks = true},
    Entry{.call = Call::kScatter, .grows_with_ranks = true},
    Entry{.call = Call::kAllgather, .grows_with_ranks = true},
    Entry{.call = Call::kAlltoall, .grows_with_ranks = true, .overlaps = true},
    Entry{.call = Call::kAlltoallv, .grows_with_ranks = true},
};

}  // namespace

Collective collective_of(Call call, Transfer& t, const Memory& memory, int stream, int root) {
  const Setting on{t, memory, stream, root};
  switch (call) {
    case Call::kBcast: return bcast(on);
    case Call::kReduce: return reduce(on);
    case Call::kAllreduce:
      return sum(on, on.receiver(Origin::kSumOfAll), t.size, MPI_Allreduce, MPI_Iallreduce);
    case Call::kScan: return sum(on, partial_sum(on, t.team.rank + 1), t.size, MPI_Scan, MPI_Iscan);
    case Call::kExscan: return sum(on, partial_sum(on, t.team.rank), t.size, MPI_Exscan, MPI_Iexscan);
    case Call::kReduceScatter:
    case Call::kReduceScatterBlock: return reduce_scatter(on, call == Call::kReduceScatterBlock);
    case Call::kGather:
    case Call::kGatherv: return gather(on, call == Call::kGatherv);
    case Call::kScatter:
    case Call::kScatterv: return scatter(on, call == Call::kScatterv);
    case Call::kAllgather:
    case Call::kAllgatherv: return allgather(on, call == Call::kAllgatherv);
    case Call::kAlltoall: return alltoall(on);
    case Call::kAlltoallv: return alltoallv(on);
    default: return barrier(on);
  }
}

void add_collectives(Machine& machine, Ends ends, Cases& cases) {
  const auto add = [&](const Entry& entry, bool with_computing) -> Case& {
    const auto blocks = static_cast<std::size_t>(entry.grows_with_ranks ? machine.cluster.size() : 1);
    const auto pattern = [call = entry.call, with_computing](Transfer& t, const Memory& memory) {
      const Collective first = collective_of(call, t, memory);
      with_computing ? overlapped(t, first, collective_of(call, t, memory, 1)) : blocking(t, first);
    };
    // MPI's algorithms take about one more copy.
    const auto footprint = [=](std::size_t size) { return (with_computing ? 5 : 3) * blocks * size; };
    Case& added = cases.emplace_back(
        mpi_case(machine, cat(with_computing ? "mpi/overlap-i" : "mpi/", format::Way{entry.call}.name()),
                 ends, pattern, footprint));
    if (with_computing) skip_on_gpu_under_open_mpi(machine, ends, added);
    added.mean_of_ranks = true;
    added.granule = added.smallest = entry.is_reduction ? kLaneBytes : 1;
    if (entry.call == Call::kAlltoallv) added.largest = INT_MAX / blocks - kGapBytes;
    return added;
  };
  if (ends.on_host()) {
    Case& added = add({Call::kBarrier}, false);
    added.sizes = {0};
    added.takes_sizes = false;
  }
  for (const Entry& entry : kCollectives) add(entry, false);
  for (const Entry& entry : kCollectives) {
    if (entry.overlaps) add(entry, true);
  }
}

}  // namespace perfloom::bench
