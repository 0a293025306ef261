#include "profiler/shim/weak_references.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstring>

#include "format/buffer.hpp"
#include "profiler/shim/symbols.hpp"

namespace perfloom::probe {
namespace {

struct Reference {
  void** slot;
  const char* symbol;
  bool is_read_only;
};

struct Search {
  format::Buffer<Reference> found;
  bool has_begun = false;
};

std::atomic<unsigned long long> loads_seen{0};

std::uintptr_t page_bytes() { return static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE)); }

bool is_mpi_symbol(const char* name) { return strncasecmp(name + (*name == 'P' ? 1 : 0), "MPI_", 4) == 0; }

int search_object(dl_phdr_info* object, std::size_t /*size*/, void* state) {
  auto& search = *static_cast<Search*>(state);
  if (!search.has_begun && loads_seen.exchange(object->dlpi_adds) == object->dlpi_adds) return 1;
  search.has_begun = true;

  const ElfW(Dyn)* dynamic = nullptr;
  std::uintptr_t read_only_begin = 0;
  std::uintptr_t read_only_end = 0;
  for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
    const std::uintptr_t begin = object->dlpi_addr + segment.p_vaddr;
    if (segment.p_type == PT_DYNAMIC) dynamic = reinterpret_cast<const ElfW(Dyn)*>(begin);
    if (segment.p_type != PT_GNU_RELRO) continue;
    read_only_begin = begin / page_bytes() * page_bytes();
    read_only_end = (begin + segment.p_memsz) / page_bytes() * page_bytes();
  }
  const auto value = [&](ElfW(Sxword) tag) -> std::uintptr_t {
    for (const auto* entry = dynamic; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == tag) return entry->d_un.d_val;
    }
    return 0;
  };
  // The loader has made these addresses absolute, unless the section is read-only.
  const auto address = [&](ElfW(Sxword) tag) {
    return value(tag) + (value(tag) < object->dlpi_addr ? object->dlpi_addr : 0);
  };
  const auto* symbols = reinterpret_cast<const ElfW(Sym)*>(address(DT_SYMTAB));
  const auto* names = reinterpret_cast<const char*>(address(DT_STRTAB));
  const std::span relocations(reinterpret_cast<const ElfW(Rela)*>(address(DT_RELA)),
                              value(DT_RELASZ) / sizeof(ElfW(Rela)));
  for (const auto& relocation : relocations.subspan(std::min(value(DT_RELACOUNT), relocations.size()))) {
    const auto& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
    if (ELF64_ST_BIND(symbol.st_info) != STB_WEAK || symbol.st_shndx != SHN_UNDEF ||
        !is_mpi_symbol(names + symbol.st_name))
      continue;
    const std::uintptr_t slot = object->dlpi_addr + relocation.r_offset;
    if (!search.found.push_back({reinterpret_cast<void**>(slot), names + symbol.st_name,
                                 slot >= read_only_begin && slot < read_only_end}))
      return 1;
  }
  return 0;
}

}  // namespace

void clear_false_weak_references() {
  const int saved = errno;
  Search search;
  // Symbols are looked up afterwards, since that takes the loader's locks in the other order.
  dl_iterate_phdr(search_object, &search);
  for (const Reference& reference : search.found) {
    if (*reference.slot == nullptr || !is_in_shim(*reference.slot) ||
        find_hidden(reference.symbol, reference.slot) != nullptr)
      continue;
    void* page = reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(reference.slot) / page_bytes() *
                                         page_bytes());
    if (reference.is_read_only && mprotect(page, page_bytes(), PROT_READ | PROT_WRITE) != 0) continue;
    *reference.slot = nullptr;
    if (reference.is_read_only) mprotect(page, page_bytes(), PROT_READ);
  }
  if (search.found.size() > 0) dlerror();  // or the program would find a message of ours there
  errno = saved;
}

}  // namespace perfloom::probe
