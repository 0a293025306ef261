#include "profiler/recorder/modules.hpp"

#include <link.h>

#include <span>

#include "profiler/recorder/image.hpp"

namespace perfloom::probe {
namespace {

constexpr std::size_t kMaxModules = 1024;
std::array<const format::Module*, kMaxModules> noted;
std::size_t noted_count = 0;
Lock lock;

using BuildId = std::array<char, 129>;

void read_build_id(const char* notes, const ElfW(Phdr) & segment, BuildId& hex) {
  const auto aligned = [step = std::max<std::size_t>(segment.p_align, 4)](std::size_t offset) {
    return (offset + step - 1) / step * step;
  };
  for (std::size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment.p_memsz;) {
    const auto& note = *reinterpret_cast<const ElfW(Nhdr)*>(notes + at);
    const std::size_t value = aligned(at + sizeof note + note.n_namesz);
    if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 && std::memcmp(&note + 1, "GNU", 4) == 0) {
      for (std::size_t i = 0; i < note.n_descsz && 2 * i + 2 < hex.size(); ++i) {
        std::snprintf(&hex[2 * i], 3, "%02x", static_cast<unsigned char>(notes[value + i]));
      }
    }
    at = aligned(value + note.n_descsz);
  }
}

int note_if_holder(dl_phdr_info* object, std::size_t /*size*/, void* wanted) {
  const std::uint64_t address = *static_cast<std::uint64_t*>(wanted);
  const std::span segments(object->dlpi_phdr, object->dlpi_phnum);
  const auto holder = std::find_if(segments.begin(), segments.end(), [&](const auto& segment) {
    return segment.p_type == PT_LOAD && address - (object->dlpi_addr + segment.p_vaddr) < segment.p_memsz;
  });
  if (holder == segments.end()) return 0;

  BuildId build_id{};
  for (const auto& segment : segments) {
    if (segment.p_type != PT_NOTE) continue;
    read_build_id(reinterpret_cast<const char*>(object->dlpi_addr + segment.p_vaddr), segment, build_id);
  }
  std::array<char, PATH_MAX> resolved{};
  const char* path =
      realpath(*object->dlpi_name != '\0' ? object->dlpi_name : "/proc/self/exe", resolved.data());
  const std::uint64_t begin = object->dlpi_addr + holder->p_vaddr;
  const format::Module* module =
      image.add(format::Module{{}, object->dlpi_addr, begin, begin + holder->p_memsz},
                {build_id.data(), Image::kSeparator, path != nullptr ? path : object->dlpi_name});
  const Guard guard(lock);
  if (module != nullptr && noted_count < kMaxModules) noted[noted_count++] = module;
  return 1;
}

bool is_noted(std::uint64_t address) {
  const Guard guard(lock);
  return std::any_of(noted.begin(), noted.begin() + noted_count, [&](const format::Module* module) {
    return module->begin <= address && address < module->end;
  });
}

}  // namespace

void note_module(std::uint64_t address) {
  // The loader's lock is taken with ours released; at worst two threads store the same module.
  const int saved = errno;
  if (!is_noted(address)) dl_iterate_phdr(note_if_holder, &address);
  errno = saved;
}

}  // namespace perfloom::probe
