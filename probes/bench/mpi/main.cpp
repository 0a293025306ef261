// The benchmarks that need MPI, built once for each.
#include <cstring>
#include <iostream>
#include <iterator>
#include <numeric>

#include "bench/cases.hpp"
#include "bench/harness/plan.hpp"
#include "bench/harness/sweep.hpp"
#include "bench/mpi/cases.hpp"
#include "bench/text.hpp"
#include "format/environment.hpp"

namespace perfloom::bench {
namespace {

Cases cases_of(Machine& machine) {
  const std::string& group = machine.options.group;
  Cases cases;
  for (const Ends ends : machine.options.buffers) {
    if (group == "halo") add_halos(machine, ends, cases);
    if (group == "verify") add_life_cycles(machine, ends, cases);
    if (group != "mpi") continue;
    for (const auto add : {add_point_to_point, add_one_sided, add_datatypes, add_collectives})
      add(machine, ends, cases);
  }
  if (group == "verify") add_self_tests(machine, cases);
  return cases;
}

// Some MPIs look for the rank's GPU in MPI_Init. What fails here fails again in the plan, where all ranks
// hear of it.
void prepare_for_init(Machine& machine) {
  try {
    const Cases cases = cases_of(machine);
    const std::vector<const Case*> chosen = matching(cases, machine.options);
    const bool uses_gpu =
        machine.options.group == "replay"
            ? !machine.options.buffers.front().on_host()
            : std::any_of(chosen.begin(), chosen.end(), [](const Case* one) { return one->uses_gpu; });
    const bool starts_gpu = format::launcher_local_rank() >= 0 && uses_gpu;
    if (starts_gpu) machine.obstacle(BufferKind::kDevice);
    for (const Ends ends : machine.options.buffers) {
      for (const BufferKind kind : {ends.even, ends.odd}) {
        if (machine.options.group == "verify" && (starts_gpu || kind == BufferKind::kHost))
          allocate_before_init(machine, kind);
      }
    }
  } catch (const Refusal&) {
    return;
  }
}

std::string library_version() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  std::istringstream first_line(std::string(text.data(), std::strcspn(text.data(), ",\n")));
  return joined(std::vector<std::string>(std::istream_iterator<std::string>(first_line), {}), " ");
}

int sweep_on_all_ranks(Machine& machine) {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  std::vector<int> ranks(static_cast<std::size_t>(size));
  std::iota(ranks.begin(), ranks.end(), 0);
  MPI_Comm own = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &own);
  MpiTeam world(own, ranks);
  try {
    if (size < format::first_number({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}))
      throw Refusal("the launcher does not belong to ", machine.mpi_version,
                    ", so each rank is alone. Choose its MPI with --mpi.");
    machine.join(world);
    if (machine.options.group == "replay") return replay(machine, world);
    return sweep(cases_of(machine), machine, world);
  } catch (const Refusal& refusal) {
    if (world.rank == 0 && format::launcher_rank() <= 0) std::cerr << cat("perfloom: ", refusal.what(), '\n');
    return kBadUsage;
  }
}

int run(Machine& machine) {
  machine.mpi_version = library_version();
  if (machine.options.list && format::launcher_rank() < 0) {
    Team alone;  // a login node may not allow MPI_Init
    return sweep(cases_of(machine), machine, alone);
  }
  prepare_for_init(machine);
  MPI_Init(nullptr, nullptr);
  int status = kBadUsage;
  try {
    status = sweep_on_all_ranks(machine);
  } catch (const std::exception& error) {
    std::cerr << cat("perfloom: ", error.what(), '\n');
    MPI_Abort(MPI_COMM_WORLD, kBadUsage);
  }
  std::cout.flush();
  MPI_Finalize();
  return status;
}

}  // namespace
}  // namespace perfloom::bench

int main(int argc, char** argv) { return perfloom::bench::run_program(argc, argv, perfloom::bench::run); }
