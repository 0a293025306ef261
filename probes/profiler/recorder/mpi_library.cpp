#include "profiler/recorder/mpi_library.hpp"

#include <initializer_list>

// Open MPI's handles are addresses of its variables, which are looked up like its functions.
#ifdef OMPI_PREDEFINED_GLOBAL
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) static_cast<type>(find(#global))
constexpr bool kBuiltForOpenMpi = true;
#else
constexpr bool kBuiltForOpenMpi = false;
#endif

namespace perfloom::probe {

bool bind_mpi(Lookup lookup) {
  bool all_found = true;
  const auto find = [&](const char* symbol) {
    void* address = lookup(symbol);
    all_found &= address != nullptr;
    return address;
  };
#define PERFLOOM_BIND(name) mpi.name = reinterpret_cast<decltype(mpi.name)>(find("PMPI_" #name));
  PERFLOOM_MPI_QUERIES(PERFLOOM_BIND)
#undef PERFLOOM_BIND
  mpi.Type_get_envelope_c =
      reinterpret_cast<decltype(mpi.Type_get_envelope_c)>(lookup("PMPI_Type_get_envelope_c"));
  mpi.Group_from_session_pset =
      reinterpret_cast<decltype(mpi.Group_from_session_pset)>(lookup("PMPI_Group_from_session_pset"));
  mpi.world = MPI_COMM_WORLD;
  mpi.null_comm = MPI_COMM_NULL;
  mpi.byte = MPI_BYTE;
  mpi.null_request = MPI_REQUEST_NULL;
#ifndef MPI_ABI_VERSION
  // --mpi can force a recorder on an unknown MPI, but not across the families.
  if (!kBuiltForOpenMpi && lookup("ompi_mpi_comm_world") != nullptr) return false;
  // MPICH's one mpi.h serves its own interface or MPI-5's standard one, whose handles differ.
  if (void* get_abi_version = lookup("PMPI_Abi_get_version")) {
    int major = -1;
    int minor = -1;
    reinterpret_cast<int (*)(int*, int*)>(get_abi_version)(&major, &minor);
    if (major >= 0) return false;
  }
#endif
  return all_found;
}

void inspect_running_mpi(bool has_world) {
  int level = MPI_THREAD_MULTIPLE;
  if (has_world) mpi.Query_thread(&level);
  mpi.concurrent = level == MPI_THREAD_MULTIPLE;

  mpi.status_readable = true;
  for (const Arrival sample : {Arrival{false, 0x3'8765'4321}, Arrival{true, 7}}) {
    MPI_Status status{};
    mpi.Status_set_elements_x(&status, mpi.byte, static_cast<MPI_Count>(sample.bytes));
    mpi.Status_set_cancelled(&status, sample.cancelled ? 1 : 0);
    mpi.status_readable &= read_arrival(status) == sample;
  }
}

bool is_predefined(MPI_Datatype type) {
  int combiner = MPI_UNDEFINED;
  // For a type made with large counts, the older call is a fatal error.
  if (mpi.Type_get_envelope_c != nullptr) {
    MPI_Count unused = 0;
    mpi.Type_get_envelope_c(type, &unused, &unused, &unused, &unused, &combiner);
  } else {
    int unused = 0;
    mpi.Type_get_envelope(type, &unused, &unused, &unused, &combiner);
  }
  return combiner == MPI_COMBINER_NAMED;
}

Arrival ask_arrival(const MPI_Status& status) {
  int cancelled = 0;
  MPI_Count bytes = 0;
  mpi.Test_cancelled(&status, &cancelled);
  mpi.Get_elements_x(&status, mpi.byte, &bytes);
  return {cancelled != 0, static_cast<std::uint64_t>(bytes)};
}

}  // namespace perfloom::probe
