#include "bench/mpi/cases.hpp"

#include <dlfcn.h>

#include <climits>

#include "bench/text.hpp"

namespace perfloom::bench {
namespace {

// Only by asking: an MPI that is wrongly given a device pointer crashes.
bool takes_device_pointers(Machine& machine) {
  if (machine.options.gpu_aware != "auto") return machine.options.gpu_aware == "yes";
  const auto says_yes = [](const char* name) {
    const auto query = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, name));
    return query != nullptr && query() == 1;
  };
  const auto is_set = [&](const char* library, const char* variable) {
    const char* value = std::getenv(variable);
    return machine.mpi_version.find(library) != std::string::npos && value != nullptr &&
           value == std::string("1");
  };
  if (is_set("CRAY MPICH", "MPICH_GPU_SUPPORT_ENABLED")) return true;
  if (machine.gpus.is_amd())
    return says_yes("MPIX_Query_rocm_support") || says_yes("MPIX_Query_hip_support") ||
           is_set("MVAPICH", "MV2_USE_ROCM");
  return says_yes("MPIX_Query_cuda_support") || is_set("MVAPICH", "MV2_USE_CUDA");
}

std::string obstacle(Machine& machine, Ends ends) {
  if (machine.cluster.size() < 2)
    return cat("it needs 2 ranks or more, as in: mpirun -n 2 perfloom bench ", machine.options.group);
  return buffer_obstacle(machine, ends);
}

}  // namespace

std::string buffer_obstacle(Machine& machine, Ends ends) {
  for (const BufferKind kind : {ends.even, ends.odd}) {
    if (std::string missing = machine.obstacle(kind); !missing.empty()) return missing;
    const bool is_on_gpu =
        kind != BufferKind::kHost && kind != BufferKind::kPinned && kind != BufferKind::kStaged;
    if (is_on_gpu && !takes_device_pointers(machine))
      return "this MPI does not say that it takes device pointers; if it does, add --gpu-aware yes";
  }
  return "";
}

Case mpi_case(Machine& machine, const std::string& family, Ends ends, Pattern pattern, Footprint footprint) {
  const auto needs = [&machine, ends, footprint = std::move(footprint)](std::size_t size) {
    std::vector<Need> all{{&machine.space(ends.even), footprint(size)}};
    if (&machine.space(ends.odd) != all.front().space)
      all.push_back({&machine.space(ends.odd), footprint(size)});
    if (ends.has(BufferKind::kStaged)) all.push_back({&machine.space(BufferKind::kPinned), footprint(size)});
    return all;
  };
  return {.name = cat(family, '/', ends.name()),
          .sizes = sizes_from(1, 4 * kMiB),
          .set_up =
              [&machine, ends, pattern = std::move(pattern)](Transfer& t) {
                pattern(t, {machine, ends.of(t.team.rank)});
              },
          .obstacle = [&machine, ends] { return obstacle(machine, ends); },
          .needs = needs,
          .smallest = 0,
          .largest = INT_MAX,
          .uses_gpu = !ends.on_host()};
}

bool is_risky_under_open_mpi(const Machine& machine, Ends ends) {
  const bool is_on_gpu =
      ends.has(BufferKind::kDevice) || ends.has(BufferKind::kPool) || ends.has(BufferKind::kVirtual);
  return is_on_gpu && machine.options.gpu_aware == "auto" && machine.mpi_version.starts_with("Open MPI");
}

void skip_on_gpu_under_open_mpi(Machine& machine, Ends ends, Case& risky) {
  if (!is_risky_under_open_mpi(machine, ends)) return;
  risky.obstacle = [general = risky.obstacle] {
    const std::string reason = general();
    return reason.empty()
               ? "Open MPI supports this on GPU memory only in some builds; --gpu-aware yes tries it"
               : reason;
  };
}

void add_for_pairs(const Machine& machine, Case pair_case, Cases& cases) {
  const auto& nodes = machine.cluster.node_ranks;
  const auto shared =
      std::find_if(nodes.begin(), nodes.end(), [](const auto& ranks) { return ranks.size() > 1; });
  if (shared != nodes.end() || nodes.size() == 1) {
    pair_case.ranks = shared != nodes.end() ? std::vector{(*shared)[0], (*shared)[1]} : std::vector{0};
    pair_case.link = "within";
    cases.push_back(pair_case);
    pair_case.name += "/across";
  }
  if (nodes.size() == 1) return;
  pair_case.ranks = {nodes[0][0], nodes[1][0]};
  pair_case.link = "across";
  cases.push_back(std::move(pair_case));
}

std::size_t two_windows(std::size_t size) { return 2 * Transfer::window_bytes(size); }

MPI_Datatype datatype_of(Transfer& t, const Region& region, MPI_Datatype element) {
  const auto [box, layout] = simplified(region);
  const std::size_t element_bytes = element == MPI_DOUBLE ? sizeof(double) : 1;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_vector(as_count(box.count[0]), as_count(box.width / element_bytes),
                  as_count(layout.stride[0] / element_bytes), element, &type);
  for (int axis = 1; axis < kOuterAxes && box.count[axis] > 1; ++axis) {
    MPI_Datatype inner = type;
    MPI_Type_create_hvector(as_count(box.count[axis]), 1, static_cast<MPI_Aint>(layout.stride[axis]), inner,
                            &type);
    MPI_Type_free(&inner);
  }
  MPI_Type_commit(&type);
  t.at_end([type]() mutable { MPI_Type_free(&type); });
  return type;
}

}  // namespace perfloom::bench
