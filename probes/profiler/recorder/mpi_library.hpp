// What the recorder needs of MPI, found at run time in the application's own library. All of it is
// local: the probe never communicates, so a rank without it cannot hang the others.
#pragma once

#include <mpi.h>

#include <cstdint>

#include "profiler/interface.hpp"

#define PERFLOOM_MPI_QUERIES(X) \
  X(Cartdim_get)                \
  X(Comm_create_keyval)         \
  X(Comm_get_attr)              \
  X(Comm_group)                 \
  X(Comm_rank)                  \
  X(Comm_remote_group)          \
  X(Comm_set_attr)              \
  X(Comm_size)                  \
  X(Comm_test_inter)            \
  X(Dist_graph_neighbors_count) \
  X(Error_class)                \
  X(Get_elements_x)             \
  X(Graph_neighbors_count)      \
  X(Group_free)                 \
  X(Group_rank)                 \
  X(Group_size)                 \
  X(Group_translate_ranks)      \
  X(Query_thread)               \
  X(Status_set_cancelled)       \
  X(Status_set_elements_x)      \
  X(Test_cancelled)             \
  X(Topo_test)                  \
  X(Type_get_envelope)          \
  X(Type_size_x)                \
  X(Win_create_keyval)          \
  X(Win_get_attr)               \
  X(Win_get_group)              \
  X(Win_set_attr)

namespace perfloom::probe {

struct MpiLibrary {
#define PERFLOOM_POINTER(name) decltype(&PMPI_##name) name;  // NOLINT(bugprone-macro-parentheses)
  PERFLOOM_MPI_QUERIES(PERFLOOM_POINTER)
#undef PERFLOOM_POINTER
  // Null before MPI-4. The library may have them though this recorder's header does not.
  int (*Type_get_envelope_c)(MPI_Datatype, MPI_Count*, MPI_Count*, MPI_Count*, MPI_Count*, int*);

  int (*Group_from_session_pset)(std::uintptr_t, const char*, MPI_Group*);

  MPI_Comm world;
  MPI_Comm null_comm;
  MPI_Datatype byte;
  MPI_Request null_request;

  bool concurrent;       // MPI_THREAD_MULTIPLE
  bool status_readable;  // a status's private fields are as the header says
};

inline MpiLibrary mpi;

// False if the application's MPI lacks something that this recorder's header promised.
bool bind_mpi(Lookup lookup);

// Learns what can be asked only once MPI runs. Each session has its own level of threads.
void inspect_running_mpi(bool has_world);

bool is_predefined(MPI_Datatype type);

// What a completed receive got.
struct Arrival {
  bool cancelled;
  std::uint64_t bytes;
  bool operator==(const Arrival&) const = default;
};

Arrival ask_arrival(const MPI_Status& status);

// These fields are part of both families' binary interfaces, and reading them saves two MPI calls.
inline Arrival read_arrival(const MPI_Status& status) {
#if defined(MPI_ABI_VERSION)
  return ask_arrival(status);
#elif defined(OPEN_MPI)
  return {status._cancelled != 0, status._ucount};
#elif defined(MPICH)
  const auto high = static_cast<std::uint32_t>(status.count_hi_and_cancelled);
  return {(high & 1) != 0, std::uint64_t{high >> 1} << 32 | static_cast<std::uint32_t>(status.count_lo)};
#else
  return ask_arrival(status);
#endif
}

inline Arrival arrival(const MPI_Status& status) {
  if (mpi.status_readable) [[likely]]
    return read_arrival(status);
  return ask_arrival(status);
}

}  // namespace perfloom::probe
