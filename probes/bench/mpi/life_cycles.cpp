// Ways of using buffers that have broken real MPI libraries, mostly through their caches of registered
// memory. Every rank sends to the next and receives from the one before.
#include <iomanip>

#include "bench/mpi/cases.hpp"
#include "bench/text.hpp"

namespace perfloom::bench {
namespace {

class Ring {
 public:
  explicit Ring(Transfer& t) : t_(t) {
    t.run = [this] {
      post();
      finish();
      return Sample{};
    };
  }

  [[nodiscard]] int before() const { return (t_.team.rank + t_.team.size - 1) % t_.team.size; }

  // One message, from and to the same place in two buffers.
  void add(const Buffer& from, const Buffer& to, std::size_t offset, std::size_t bytes) {
    const auto stream = static_cast<int>(messages_.size());
    t_.sends(from, range(offset, bytes), stream);
    t_.receives(to, range(offset, bytes), {before(), stream}, {offset});
    messages_.push_back({from.data + offset, to.data + offset, as_count(bytes)});
  }

  void add(Space& space, std::size_t offset, std::size_t bytes) {
    const Buffer from = t_.allocate(space, offset + bytes);
    const Buffer to = t_.allocate(space, offset + bytes);
    t_.keeps(to, range(0, offset));
    add(from, to, offset, bytes);
  }

  void post() {
    requests_.clear();
    for (const Message& one : messages_)
      MPI_Irecv(one.to, one.count, MPI_BYTE, before(), 0, comm_of(t_), &requests_.emplace_back());
    for (const Message& one : messages_)
      MPI_Isend(one.from, one.count, MPI_BYTE, (t_.team.rank + 1) % t_.team.size, 0, comm_of(t_),
                &requests_.emplace_back());
  }
  void wait_for_first() { MPI_Wait(requests_.data(), MPI_STATUS_IGNORE); }
  void finish() { MPI_Waitall(as_count(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE); }

 private:
  struct Message {
    const std::byte* from;
    std::byte* to;
    int count;
  };

  Transfer& t_;
  std::vector<Message> messages_;
  std::vector<MPI_Request> requests_;
};

// Each round frees the last one's buffers, and allocators hand the same addresses out again.
void reallocate(Transfer& t, const Memory& memory) {
  constexpr std::array kSizes{kMiB, 3 * kMiB + 4, 64 * kKiB + 1, 2 * kMiB, 300 * kKiB, 4 * kMiB};
  constexpr std::array<std::size_t, 4> kOffsets{0, 4099, 512 * kKiB, 8};
  const BufferKind other = memory.kind == BufferKind::kDevice ? BufferKind::kPinned : BufferKind::kDevice;
  const bool changes_kind =
      t.round % 5 == 4 && memory.kind != BufferKind::kHost && memory.kind != BufferKind::kPinned;
  t.make<Ring>(t).add(changes_kind ? memory.machine.space(other) : memory.space(),
                      kOffsets[t.round % kOffsets.size()], kSizes[t.round % kSizes.size()]);
}

void many_allocations(Transfer& t, const Memory& memory) {
  constexpr std::size_t kAllocations = 24;
  constexpr std::size_t kSlices = 4;
  constexpr std::size_t kPitch = 8 * kKiB;
  auto& ring = t.make<Ring>(t);
  for (std::size_t allocation = 0; allocation < kAllocations; ++allocation) {
    // Large, so that a GPU's allocator gives each a block of its own.
    const Buffer from = t.allocate(memory.space(), 2 * kMiB);
    const Buffer to = t.allocate(memory.space(), 2 * kMiB);
    for (std::size_t slice = 0; slice < kSlices; ++slice) {
      const std::size_t bytes = 513 + (t.round + allocation * kSlices + slice) * 1193 % 3584;
      ring.add(from, to, slice * kPitch, bytes);
      t.keeps(to, range(slice * kPitch + bytes, kPitch - bytes));
    }
  }
}

// The end of a message arrives last, so that is copied the moment that MPI reports completion.
void read_at_once(Transfer& t, const Memory& memory) {
  const std::size_t bytes = std::size_t{64} << t.round;
  const std::size_t tail = std::min(bytes, 4 * kKiB);
  auto& ring = t.make<Ring>(t);
  const Buffer to = t.allocate(memory.space(), bytes);
  const Buffer copy = t.allocate(memory.space(), tail);
  ring.add(t.allocate(memory.space(), bytes), to, 0, bytes);
  t.receives(copy, range(0, tail), {ring.before()}, {bytes - tail});
  t.run = [=, &ring] {
    ring.post();
    ring.wait_for_first();
    to.space->copy(copy.data, to.data + bytes - tail, tail);
    ring.finish();
    return Sample{};
  };
}

void large_and_concurrent(Transfer& t, const Memory& memory) {
  auto& ring = t.make<Ring>(t);
  for (std::size_t message = 0; message < 16; ++message)
    ring.add(memory.space(), 0, kMiB + message * (192 * kKiB + 4) + t.round);
}

constexpr std::size_t kEarlyBytes = 2 * kMiB;

std::map<BufferKind, std::array<std::byte*, 2>>& early_allocations() {
  static std::map<BufferKind, std::array<std::byte*, 2>> allocations;
  return allocations;
}

void before_init(Transfer& t, const Memory& memory) {
  const auto early = early_allocations().find(memory.kind);
  if (early == early_allocations().end())
    throw Refusal("the launcher does not tell a rank which GPU to take before MPI_Init");
  const Buffer from = t.adopt(memory.space(), early->second[0], kEarlyBytes);
  t.make<Ring>(t).add(from, t.adopt(memory.space(), early->second[1], kEarlyBytes), 0,
                      kEarlyBytes >> 5 * t.round);
}

void host_collective(Transfer& t, const Memory& memory) {
  const std::size_t bytes = std::size_t{64} << 4 * t.round;
  auto& ring = t.make<Ring>(t);
  ring.add(memory.space(), 0, bytes);
  const Memory host{memory.machine, BufferKind::kHost};
  const Port out = host.sender(t, bytes, 1, 1);
  const Port in = host.receiver(t, {Origin::kSumOfAll, 1}, bytes);
  t.run = [=, &t, &ring] {
    ring.post();
    MPI_Allreduce(out.out(), in.in(), as_count(bytes / kLaneBytes), MPI_UINT32_T, MPI_SUM, comm_of(t));
    ring.finish();
    return Sample{};
  };
}

Case life_cycle(Machine& machine, const char* name, Ends ends, std::size_t rounds, Pattern pattern) {
  Case added = mpi_case(machine, cat("verify/", name), ends, std::move(pattern),
                        [](std::size_t /*size*/) { return 128 * kMiB; });
  added.sizes = {0};
  added.takes_sizes = false;
  added.rounds = rounds;
  return added;
}

Case leak(Machine& machine, Ends ends) {
  constexpr std::size_t kRounds = 48;
  constexpr std::size_t kSettledRound = 8;  // by which MPI has made its own buffers
  constexpr std::size_t kBytes = 4 * kMiB;
  const auto settled = std::make_shared<std::size_t>();
  Case added = life_cycle(machine, "leak", ends, kRounds, [settled](Transfer& t, const Memory& memory) {
    if (t.round == kSettledRound) t.team.barrier(), *settled = memory.space().in_use(), t.team.barrier();
    t.make<Ring>(t).add(memory.space(), 0, kBytes + t.round * 4 * kKiB);
  });
  added.verdict = [&machine, ends, settled]() -> Verdict {
    const std::size_t in_use = machine.space(ends.of(machine.rank)).in_use();
    const std::size_t growth = in_use - std::min(in_use, *settled);
    return {growth < (kRounds - kSettledRound) * kBytes / 2,
            cat("memory in use grew by ", growth / kMiB, " MiB while ",
                (kRounds - kSettledRound) * 2 * kBytes / kMiB, " MiB were allocated and freed")};
  };
  return added;
}

// Slowness is told but fails nothing, since a busy machine could cause it.
Case datatype(Machine& machine, Ends ends) {
  const auto fastest = std::make_shared<std::array<double, 2>>(std::array{HUGE_VAL, HUGE_VAL});
  Case added = life_cycle(machine, "datatype", ends, 2, [fastest](Transfer& t, const Memory& memory) {
    t.size = 256 * kKiB;
    strided_ping_pong(t, memory, 16, t.round == 1);
    t.run = [&best = (*fastest)[t.round], run = t.run] {
      const Sample sample = run();
      best = std::min(best, sample[kWhole]);
      return sample;
    };
  });
  added.verdict = [fastest]() -> Verdict {
    const double ratio = (*fastest)[0] / (*fastest)[1];
    return {true, cat(ratio > 20 ? "SLOW: " : "", "a vector type takes ", std::fixed, std::setprecision(1),
                      ratio, " times as long as packing")};
  };
  return added;
}

}  // namespace

void allocate_before_init(Machine& machine, BufferKind kind) {
  if (early_allocations().contains(kind) || !machine.obstacle(kind).empty()) return;
  for (std::byte*& allocation : early_allocations()[kind])
    allocation = machine.space(kind).allocate(Transfer::allocation_bytes(kEarlyBytes, 1));
}

void add_life_cycles(Machine& machine, Ends ends, Cases& cases) {
  if (ends.has(BufferKind::kStaged)) {
    // MPI sees only the pinned copy, whose life cycles the pinned cases cover.
    const auto through_pinned = [](Transfer& t, const Memory& memory) {
      const std::size_t bytes = (std::size_t{3} << 2 * t.round) + 1;
      const int before = (t.team.rank + t.team.size - 1) % t.team.size;
      t.run = [&t, before, out = memory.sender(t, bytes), in = memory.receiver(t, {before}, bytes),
               count = as_count(bytes)] {
        MPI_Sendrecv(out.out(), count, MPI_BYTE, (t.team.rank + 1) % t.team.size, 0, in.in(), count, MPI_BYTE,
                     before, 0, comm_of(t), MPI_STATUS_IGNORE);
        in.arrived();
        return Sample{};
      };
    };
    return cases.push_back(life_cycle(machine, "reallocate", ends, 11, through_pinned));
  }
  cases.push_back(life_cycle(machine, "reallocate", ends, 24, reallocate));
  cases.push_back(life_cycle(machine, "many-allocations", ends, 2, many_allocations));
  cases.push_back(life_cycle(machine, "read-at-once", ends, 17, read_at_once));
  cases.push_back(life_cycle(machine, "large-concurrent", ends, 2, large_and_concurrent));
  cases.push_back(life_cycle(machine, "before-init", ends, 4, before_init));
  cases.push_back(life_cycle(machine, "host-collective", ends, 5, host_collective));
  cases.push_back(leak(machine, ends));
  add_for_pairs(machine, datatype(machine, ends), cases);
}

}  // namespace perfloom::bench
