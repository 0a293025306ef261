#include "io/debug_info.hpp"

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <span>

namespace perfloom {
namespace {

// Without the parameter list, which would fill the report's width.
std::string readable(const char* symbol) {
  const std::unique_ptr<char, void (*)(void*)> demangled(
      std::string_view(symbol).starts_with("_Z") ? abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr)
                                                 : nullptr,
      std::free);
  if (!demangled) return symbol;
  std::string name = demangled.get();
  int depth = 0;
  for (std::size_t at = name.rfind(')') + 1; at-- > 0;) {
    depth += static_cast<int>(name[at] == ')') - static_cast<int>(name[at] == '(');
    if (depth == 0) return name.substr(0, at);
  }
  return name;
}

// Clang writes no address index, so without a hit the units are searched.
Dwarf_Die* find_unit(Dwfl_Module* module, Dwarf_Addr address, Dwarf_Addr& bias) {
  Dwarf_Die* unit = dwfl_module_addrdie(module, address, &bias);
  if (unit != nullptr && dwarf_haspc(unit, address - bias) > 0) return unit;
  for (unit = nullptr; (unit = dwfl_module_nextcu(module, unit, &bias)) != nullptr;) {
    if (dwarf_haspc(unit, address - bias) > 0) break;
  }
  return unit;
}

// The line belongs to the innermost inlined function, so the name must too.
const char* inlined_function(Dwarf_Die* unit, Dwarf_Addr address) {
  Dwarf_Die* scopes = nullptr;
  const int count = dwarf_getscopes(unit, address, &scopes);
  const std::unique_ptr<Dwarf_Die, void (*)(void*)> owner(scopes, std::free);
  for (Dwarf_Die& scope : std::span(scopes, static_cast<std::size_t>(std::max(count, 0)))) {
    if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine) continue;
    Dwarf_Attribute attribute;
    const char* linkage_name = dwarf_formstring(dwarf_attr_integrate(&scope, DW_AT_linkage_name, &attribute));
    return linkage_name != nullptr ? linkage_name : dwarf_diename(&scope);
  }
  return nullptr;
}

// When libdw's standard search finds nothing it loads an HTTP client, which takes 6 ms. So that search runs
// only where the file that the program links to is there.
int find_separate_file(Dwfl_Module* module, void** data, const char* name, Dwarf_Addr base, const char* path,
                       const char* link, GElf_Word crc, char** found) {
  const auto is_in = [&](const char* folder) {
    std::error_code ignored;
    return exists(std::filesystem::path(path).parent_path() / folder / link, ignored);
  };
  const bool is_linked = path != nullptr && link != nullptr && (is_in(".") || is_in(".debug"));
  const auto find = is_linked ? dwfl_standard_find_debuginfo : dwfl_build_id_find_debuginfo;
  return find(module, data, name, base, path, link, crc, found);
}

}  // namespace

std::unique_ptr<DebugInfo> DebugInfo::open(const std::string& path, std::string_view build_id,
                                           std::int64_t run_start) {
  struct stat file {};
  if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) return nullptr;
  if (build_id.empty() && file.st_mtime > run_start) return nullptr;

  // libdw would otherwise send build ids to the servers that some distributions set here.
  unsetenv("DEBUGINFOD_URLS");
  static const Dwfl_Callbacks callbacks{dwfl_build_id_find_elf, find_separate_file,
                                        dwfl_offline_section_address, nullptr};
  auto info = std::make_unique<DebugInfo>();
  info->session_.reset(dwfl_begin(&callbacks), dwfl_end);
  info->module_ = dwfl_report_elf(info->session_.get(), path.c_str(), path.c_str(), -1, 0, true);
  if (info->module_ == nullptr || dwfl_report_end(info->session_.get(), nullptr, nullptr) != 0)
    return nullptr;

  Dwarf_Addr unused = 0;
  const unsigned char* bits = nullptr;
  dwfl_module_getelf(info->module_, &unused);
  const int length = std::max(dwfl_module_build_id(info->module_, &bits, &unused), 0);
  if (fmt::format("{:02x}", fmt::join(bits, bits + length, "")) != build_id) return nullptr;
  info->index_symbols();
  return info;
}

// libdw's own lookup scans the whole table for each address: 23 ms for LAMMPS's call sites.
void DebugInfo::index_symbols() {
  for (int index = 1, count = dwfl_module_getsymtab(module_); index < count; ++index) {
    GElf_Sym symbol{};
    GElf_Addr address = 0;
    const char* name = dwfl_module_getsym_info(module_, index, &symbol, &address, nullptr, nullptr, nullptr);
    if (name == nullptr) continue;
    if (symbol.st_shndx != SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size > 0) {
      functions_.push_back({address, address + symbol.st_size, name});
    }
  }
  // Stable, so that of several names for one function the last, a global one, is found.
  std::stable_sort(functions_.begin(), functions_.end(),
                   [](const Function& left, const Function& right) { return left.begin < right.begin; });
}

SourceLocation DebugInfo::locate_call(std::uint64_t offset) const {
  const Dwarf_Addr address = offset - 1;  // the return address may already be on the next line
  SourceLocation location;
  const auto after = std::upper_bound(functions_.begin(), functions_.end(), address,
                                      [](Dwarf_Addr at, const Function& next) { return at < next.begin; });
  // In a stripped file the nearest symbol is a stranger.
  const char* name = after != functions_.begin() && address < after[-1].end ? after[-1].name : nullptr;

  Dwarf_Addr bias = 0;
  if (Dwarf_Die* unit = find_unit(module_, address, bias)) {
    Dwarf_Line* line = dwarf_getsrc_die(unit, address - bias);
    const char* file = dwarf_linesrc(line, nullptr, nullptr);
    if (file != nullptr && dwarf_lineno(line, &location.line) == 0 && location.line > 0) location.file = file;
    if (const char* inlined = inlined_function(unit, address - bias)) name = inlined;
  }
  if (name != nullptr) location.function = readable(name);
  return location;
}

}  // namespace perfloom
