#include "profiler/shim/symbols.hpp"

#include <dlfcn.h>
#include <link.h>

namespace perfloom::probe {
namespace {

Dl_info locate(const void* address) {
  Dl_info info{};
  dladdr(address, &info);
  return info;
}

Dl_info shim() { return locate(reinterpret_cast<const void*>(&shim)); }

// Looks in a loaded library and its dependencies. On success the handle stays open, so that the address
// outlives a dlclose by the application.
void* find_through(const char* library, const char* symbol) {
  void* handle = library != nullptr ? dlopen(library, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  if (handle == nullptr) return nullptr;
  void* found = dlsym(handle, symbol);
  if (found != nullptr && !is_in_shim(found)) return found;
  dlclose(handle);
  return nullptr;
}

// Python and plug-ins load MPI with RTLD_LOCAL, where the global search does not see it.
void* find_anywhere(const char* symbol) {
  for (const link_map* object = _r_debug.r_map; object != nullptr; object = object->l_next) {
    if (void* found = find_through(object->l_name, symbol)) return found;
  }
  return nullptr;
}

}  // namespace

void* find_hidden(const char* symbol, const void* caller) {
  void* found = dlsym(RTLD_NEXT, symbol);
  if (found == nullptr) found = find_through(locate(caller).dli_fname, symbol);
  return found != nullptr ? found : find_anywhere(symbol);
}

void* find_in_application(const char* symbol) {
  // The global search comes first: a program may hold its own copy of a variable such as MPI_COMM_WORLD.
  void* found = dlsym(RTLD_DEFAULT, symbol);
  return found != nullptr ? found : find_anywhere(symbol);
}

bool is_in_shim(const void* address) { return locate(address).dli_fbase == shim().dli_fbase; }

const char* shim_path() { return shim().dli_fname; }

}  // namespace perfloom::probe
