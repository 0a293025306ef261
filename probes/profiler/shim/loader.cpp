#include "profiler/shim/loader.hpp"

#include <dlfcn.h>

#include "format/environment.hpp"
#include "format/spool.hpp"
#include "profiler/shim/mpi_identity.h"
#include "profiler/shim/symbols.hpp"
#include "profiler/warn.hpp"

namespace perfloom::probe {
namespace {

using format::Path;

// Searches PERFLOOM_PROBE_PATH, then the shim's own folder.
bool find_recorder(const char* name, Path& file) {
  const char* shim = shim_path();
  const char* slash = std::strrchr(shim, '/');
  const Path folders("%s:%.*s", format::read_setting(format::setting::kProbePath),
                     slash != nullptr ? static_cast<int>(slash - shim) : 0, shim);
  for (const char* folder = folders.c_str(); *folder != '\0';) {
    const std::size_t length = std::strcspn(folder, ":");
    file = Path("%.*s/libperfloom-%s.so", static_cast<int>(length), folder, name);
    if (length > 0 && access(file.c_str(), R_OK) == 0) return true;
    folder += folder[length] == ':' ? length + 1 : length;
  }
  return false;
}

}  // namespace

const Function* load_recorder() {
  static MpiIdentity mpi;
  void* get_version = find_in_application("PMPI_Get_library_version");
  if (get_version == nullptr) {
    warn("%s",
         "this program's MPI has no MPI-3 profiling interface (a serial stub?), so it runs unprofiled. "
         "Link it against a full MPI.");
    return nullptr;
  }
  identify_mpi(reinterpret_cast<int (*)(char*, int*)>(get_version), &mpi);

  const char* name = format::read_setting(format::setting::kMpi);
  if (*name == '\0') name = mpi.name;
  if (mpi.known != 0 && std::strcmp(name, mpi.name) != 0) {
    warn("--mpi %.100s was asked for, but this program uses %s (%s), so it runs unprofiled. Leave out --mpi.",
         name, mpi.name, mpi.library);
    return nullptr;
  }
  Path file;
  if (!find_recorder(name, file)) {
    warn(
        "there is no probe '%s' for this program's MPI (%.100s, %s), so it runs unprofiled.\n"
        "  Build one with: perfloom build-probes --mpicc /path/to/mpicc",
        name, mpi.version, mpi.library);
    return nullptr;
  }
  void* recorder = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  const auto attach =
      reinterpret_cast<Attach>(recorder != nullptr ? dlsym(recorder, kAttachSymbol) : nullptr);
  if (attach == nullptr) {
    warn("cannot load the probe: %s. The program runs unprofiled; build the probe again.", dlerror());
    return nullptr;
  }
  const Function* wrappers = attach(PERFLOOM_TABLE_HASH, find_in_application, mpi.version);
  if (wrappers == nullptr) {
    warn("%s was built for another MPI or Perfloom version, so the program runs unprofiled. Build it again.",
         file.c_str());
  }
  return wrappers;
}

}  // namespace perfloom::probe
