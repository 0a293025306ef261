#include "launch/executable.hpp"

#include <gelf.h>

#include <memory>
#include <sstream>

#include "format/spool.hpp"
#include "model/error.hpp"

namespace perfloom {
namespace fs = std::filesystem;
namespace {

bool is_executable(const fs::path& file) {
  std::error_code ignored;
  return fs::is_regular_file(file, ignored) && access(file.c_str(), X_OK) == 0;
}

std::optional<fs::path> find_program(const std::string& word) {
  if (word.find('/') != std::string::npos) return is_executable(word) ? std::optional(word) : std::nullopt;
  const char* path = std::getenv("PATH");
  std::istringstream folders(path != nullptr ? path : "/bin:/usr/bin");
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (is_executable(fs::path(folder) / word)) return fs::path(folder) / word;
  }
  return std::nullopt;
}

class ElfProgram {
 public:
  // Launchers also look in the current folder.
  explicit ElfProgram(const std::string& word)
      : file_(find_program(word).value_or(is_executable(word) ? word : "").c_str(), O_RDONLY),
        elf_(nullptr, elf_end) {
    elf_version(EV_CURRENT);
    if (file_.is_open()) elf_.reset(elf_begin(file_.descriptor(), ELF_C_READ_MMAP, nullptr));
  }

  [[nodiscard]] bool is_static() const {
    std::size_t segments = 0;
    if (elf_getphdrnum(elf_.get(), &segments) != 0 || segments == 0) return false;
    for (std::size_t index = 0; index < segments; ++index) {
      GElf_Phdr segment{};
      gelf_getphdr(elf_.get(), static_cast<int>(index), &segment);
      if (segment.p_type == PT_INTERP) return false;
    }
    // A shared library has no interpreter either.
    return !symbol_table_has(
        [](std::string_view name, const GElf_Sym& symbol) {
          return !name.empty() && symbol.st_shndx == SHN_UNDEF && GELF_ST_BIND(symbol.st_info) == STB_GLOBAL;
        },
        SHT_DYNSYM);
  }

  [[nodiscard]] bool contains_mpi() const {
    const auto defines_mpi = [](std::string_view name, const GElf_Sym& symbol) {
      return name == "PMPI_Init" && symbol.st_shndx != SHN_UNDEF;
    };
    if (symbol_table_has(defines_mpi, SHT_SYMTAB)) return true;
    // Stripped, an MPI still has the function's name in its error messages.
    std::size_t bytes = 0;
    const char* image = is_static() ? elf_rawfile(elf_.get(), &bytes) : nullptr;
    return image != nullptr && std::string_view(image, bytes).find("MPI_Init") != std::string_view::npos;
  }

 private:
  bool symbol_table_has(bool (*wanted)(std::string_view, const GElf_Sym&), GElf_Word table_type) const {
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_.get(), section)) != nullptr;) {
      GElf_Shdr header{};
      if (gelf_getshdr(section, &header) == nullptr || header.sh_type != table_type) continue;
      Elf_Data* table = elf_getdata(section, nullptr);
      GElf_Sym symbol{};
      for (int index = 0; gelf_getsym(table, index, &symbol) != nullptr; ++index) {
        const char* name = elf_strptr(elf_.get(), header.sh_link, symbol.st_name);
        if (name != nullptr && wanted(name, symbol)) return true;
      }
    }
    return false;
  }

  format::File file_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
};

void require_program(const std::string& word) {
  if (find_program(word)) return;
  std::error_code ignored;
  if (is_executable(word))
    throw Error("cannot run '{0}': it is not on PATH. For the one here, write ./{0}", word);
  if (fs::is_directory(word, ignored))
    throw Error("cannot run '{}': it is a folder. Name the program after --.", word);
  if (fs::exists(word, ignored)) throw Error("cannot run '{}': it is not executable. Try chmod +x.", word);
  throw Error("cannot run '{}': no such program was found. Check its spelling and PATH, or load its module.",
              word);
}

}  // namespace

void require_profilable(const std::vector<std::string>& command) {
  require_program(command.front());
  // Any word may be the application: launchers' options differ too much to tell which.
  for (const std::string& word : command) {
    if (!ElfProgram(word).contains_mpi()) continue;
    throw Error(
        "{} is statically linked to MPI, so the probe cannot see its calls. Link it against the shared MPI "
        "library (without -static) and record it again.",
        word);
  }
}

std::optional<std::string> find_static_program(const std::vector<std::string>& command) {
  for (const std::string& word : command) {
    if (ElfProgram(word).is_static()) return word;
  }
  return std::nullopt;
}

}  // namespace perfloom
