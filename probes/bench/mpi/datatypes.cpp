// Strided data: described to MPI, or packed first.
#include "bench/harness/system.hpp"
#include "bench/mpi/cases.hpp"
#include "bench/text.hpp"

namespace perfloom::bench {

void strided_ping_pong(Transfer& t, const Memory& memory, std::size_t block, bool packs) {
  const Region blocks{{block, {t.size / block, 1, 1}}, {0, {2 * block}}};
  const int peer = 1 - t.team.rank;
  Space& space = memory.space();
  const Buffer source = t.allocate(space, 2 * t.size);
  const Buffer target = t.allocate(space, 2 * t.size);
  t.sends(source);
  t.receives(target, blocks, {peer}, blocks.layout);
  t.keeps(target, {blocks.box, {block, {2 * block}}});
  const Port out = packs ? memory.port(t, t.size) : Port{source, source};
  const Port in = packs ? memory.port(t, t.size) : Port{target, target};
  MPI_Datatype type = packs ? MPI_BYTE : datatype_of(t, blocks, MPI_DOUBLE);
  const int count = packs ? as_count(t.size) : 1;
  const auto send = [=, &space, comm = comm_of(t)] {
    if (packs)
      space.start({blocks.box, out.own.data, packed(blocks.box), source.data, blocks.layout}), space.wait();
    MPI_Send(out.out(), count, type, peer, 0, comm);
  };
  t.operations = 2;
  t.moved_bytes = static_cast<double>(t.size);
  t.run = [=, &t, &space, leads = t.team.rank == 0] {
    wait_until_ready(t);
    const double start = now();
    if (leads) send();
    MPI_Recv(in.in(), count, type, peer, 0, comm_of(t), MPI_STATUS_IGNORE);
    in.arrived();
    if (packs)
      space.start({blocks.box, target.data, blocks.layout, in.own.data, packed(blocks.box)}), space.wait();
    if (!leads) send();
    return Sample{leads ? now() - start : 0};
  };
}

void add_datatypes(Machine& machine, Ends ends, Cases& cases) {
  for (const std::size_t block : {std::size_t{16}, kKiB}) {
    for (const bool packs : {false, true}) {
      if (!packs && ends.has(BufferKind::kStaged)) continue;
      Case added = mpi_case(
          machine, packs ? "mpi/packed" : "mpi/datatype", ends,
          [=](Transfer& t, const Memory& memory) { strided_ping_pong(t, memory, block, packs); },
          [](std::size_t size) { return 6 * size; });
      added.name += cat("/block-", block);
      added.granule = added.smallest = block;
      add_for_pairs(machine, std::move(added), cases);
    }
  }
}

}  // namespace perfloom::bench
