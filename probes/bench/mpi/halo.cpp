// Halo exchanges, by datatype or packing, and by MPI_Sendrecv or non-blocking calls.
#include <climits>
#include <utility>

#include "bench/data/halo_grid.hpp"
#include "bench/harness/system.hpp"
#include "bench/mpi/cases.hpp"
#include "bench/text.hpp"

namespace perfloom::bench {
namespace {

constexpr std::size_t kDefaultSide = 96;

struct Method {
  bool packs;
  bool blocks;
};

// One direction of one shift.
struct Message {
  int peer = MPI_PROC_NULL;
  Port port;
  std::optional<Move> move;  // packs or unpacks it
  int count = 0;
  MPI_Datatype type = MPI_DOUBLE;
};

struct Step {
  std::vector<Message> sends;
  std::vector<Message> receives;
};

// A part of `all`, which as in SW4 is one allocation for every message.
Port slice(const Port& all, std::size_t slot, std::size_t bytes) {
  const auto cut = [&](const Buffer& buffer) { return Buffer{buffer.space, buffer.data + slot, bytes}; };
  return {cut(all.own), cut(all.seen)};
}

class Exchange {
 public:
  Exchange(Transfer& t, const Memory& memory, const HaloGrid& grid, Method method)
      : comm_(comm_of(t)),
        method_(method),
        // SW4's fields are managed memory, whatever its message buffers are.
        field_(t.allocate(method.packs && memory.kind != BufferKind::kHost
                              ? memory.machine.space(BufferKind::kManaged)
                              : memory.space(),
                          grid.field_bytes(t.team.rank))) {
    for (const HaloGrid::Zone& zone : grid.zones(t.team.rank))
      zone.is_received ? t.receives(field_, zone.region, {zone.owner}, zone.source)
                       : t.sends(field_, zone.region);
    const auto phases = grid.phases(t.team.rank);
    if (method.packs) buffers_ = memory.port(t, buffer_bytes(phases));
    for (const auto& phase : phases) {
      for (const HaloGrid::Shift& shift : phase) {
        if (method.blocks || &shift == phase.data()) steps_.emplace_back();
        steps_.back().sends.push_back(message(t, shift.to, shift.sent, true));
        steps_.back().receives.push_back(message(t, shift.from, shift.received, false));
        if (shift.to != kNobody) sent_bytes += shift.sent.box.bytes();
      }
    }
  }

  static std::size_t buffer_bytes(const std::vector<std::vector<HaloGrid::Shift>>& phases) {
    std::size_t bytes = 0;
    for (const auto& phase : phases) {
      for (const HaloGrid::Shift& shift : phase) bytes += 2 * padded(shift.sent.box.bytes());
    }
    return bytes;
  }

  Sample run() {
    Sample sample{};
    double last = now();
    const auto charge = [&](Part part) {
      const double before = std::exchange(last, now());
      sample[method_.packs ? part : kExchange] += last - before;
    };
    const double start = last;
    for (const Step& step : steps_) {
      move(step.sends);
      if (method_.blocks) {
        field_.space->wait();
        charge(kPack);
        send_and_receive(step.sends.front(), step.receives.front());
      } else {
        // The receives are posted while a GPU still packs.
        charge(kPack);
        post_receives(step);
        charge(kExchange);
        field_.space->wait();
        charge(kPack);
        send_and_wait(step);
      }
      for (const Message& received : step.receives) received.port.arrived();
      charge(kExchange);
      move(step.receives);
      field_.space->wait();
      charge(kUnpack);
    }
    sample[kWhole] = now() - start;
    return sample;
  }

  std::size_t sent_bytes = 0;

 private:
  // With room for guard bytes, which a message that fills its multiple of 256 would not leave.
  static std::size_t padded(std::size_t bytes) { return (bytes / 256 + 1) * 256; }

  Message message(Transfer& t, int peer, const Region& region, bool is_sent) {
    if (peer == kNobody) return {};
    if (!method_.packs)
      return {
          peer, slice({field_, field_}, region.layout.offset, 0), {}, 1, datatype_of(t, region, MPI_DOUBLE)};
    const std::size_t bytes = region.box.bytes();
    t.keeps(buffers_.seen, range(used_ + bytes, padded(bytes) - bytes));
    const Port port = slice(buffers_, std::exchange(used_, used_ + padded(bytes)), bytes);
    const auto [box, layout] = simplified(region);
    const Move move = is_sent ? Move{box, port.own.data, packed(box), field_.data, layout}
                              : Move{box, field_.data, layout, port.own.data, packed(box)};
    return {peer, port, move, as_count(bytes / sizeof(double))};
  }

  void move(const std::vector<Message>& messages) const {
    for (const Message& one : messages) {
      if (one.move) field_.space->start(*one.move);
    }
  }

  void send_and_receive(const Message& out, const Message& in) const {
    MPI_Sendrecv(out.port.out(), out.count, out.type, out.peer, 0, in.port.in(), in.count, in.type, in.peer,
                 0, comm_, MPI_STATUS_IGNORE);
  }

  // The tag tells apart the shifts to one neighbour.
  void post_receives(const Step& step) {
    requests_.clear();
    for (const Message& in : step.receives)
      MPI_Irecv(in.port.in(), in.count, in.type, in.peer, static_cast<int>(&in - step.receives.data()), comm_,
                &requests_.emplace_back());
  }

  void send_and_wait(const Step& step) {
    for (const Message& out : step.sends)
      MPI_Isend(out.port.out(), out.count, out.type, out.peer, static_cast<int>(&out - step.sends.data()),
                comm_, &requests_.emplace_back());
    MPI_Waitall(as_count(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
  }

  MPI_Comm comm_;
  Method method_;
  Buffer field_;
  Port buffers_;
  std::size_t used_ = 0;
  std::vector<Step> steps_;
  std::vector<MPI_Request> requests_;
};

HaloGrid grid_for(const Machine& machine, Stencil stencil) {
  const Options& options = machine.options;
  HaloGrid grid{stencil, options.grid, split_ranks(machine.cluster.size(), stencil), options.ghost,
                options.components};
  for (std::size_t axis = 0; options.grid[0] == 0 && axis < 3; ++axis)
    grid.points[axis] = kDefaultSide * static_cast<std::size_t>(grid.blocks[axis]);
  return grid;
}

Case halo_case(Machine& machine, const std::string& family, const HaloGrid& grid, Ends ends, Method method) {
  const auto pattern = [grid, method](Transfer& t, const Memory& memory) {
    auto& exchange = t.make<Exchange>(t, memory, grid, method);
    t.size = static_cast<std::size_t>(t.team.largest(static_cast<std::int64_t>(exchange.sent_bytes)));
    t.moved_bytes = static_cast<double>(t.size);
    t.run = [&exchange] { return exchange.run(); };
  };
  // The first rank's block is the largest.
  const auto footprint = [grid](std::size_t /*size*/) {
    return grid.field_bytes(0) + Exchange::buffer_bytes(grid.phases(0));
  };
  Case added = mpi_case(machine, family, ends, pattern, footprint);
  added.name += cat(method.packs ? "/pack" : "/datatype", method.blocks ? "-sendrecv" : "-nonblocking");
  added.sizes = {0};
  added.takes_sizes = false;
  added.contest = family;
  added.obstacle = [&machine, grid, ends, method, general = added.obstacle]() -> std::string {
    if (std::string reason = general(); !reason.empty()) return reason;
    if (!grid.is_valid())
      return cat("--grid split ", joined(grid.blocks, " x "), " gives blocks thinner than --ghost ",
                 grid.ghost);
    if (Exchange::buffer_bytes(grid.phases(0)) / sizeof(double) > INT_MAX)
      return "--grid has faces too large for MPI's counts";
    return method.packs && !ends.on_host() ? machine.obstacle(BufferKind::kManaged) : "";
  };
  return added;
}

}  // namespace

void add_halos(Machine& machine, Ends ends, Cases& cases) {
  for (const auto& [stencil, family] : {std::pair(Stencil::kSw4, "halo/sw4"),
                                        {Stencil::kFaces, "halo/3d-6"},
                                        {Stencil::kFull, "halo/3d-26"}}) {
    for (const bool packs : {false, true}) {
      if (!packs && (ends.has(BufferKind::kStaged) || ends.has(BufferKind::kPinned)))
        continue;  // no field lives there
      for (const bool blocks : {true, false})
        cases.push_back(halo_case(machine, family, grid_for(machine, stencil), ends, {packs, blocks}));
    }
  }
}

}  // namespace perfloom::bench
