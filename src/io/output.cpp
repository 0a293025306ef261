#include "io/output.hpp"

#include <unistd.h>

#include <cstring>
#include <fstream>
#include <iostream>

#include "io/bench_files.hpp"
#include "io/file_kinds.hpp"
#include "io/native.hpp"
#include "model/error.hpp"

namespace perfloom {
namespace fs = std::filesystem;
namespace {

void write_file(const fs::path& file, const fs::path& shown,
                const std::function<void(std::ostream&)>& write) {
  std::ofstream out(file, std::ios::binary);
  if (out) write(out);
  if (out) out.close();
  if (!out)
    throw Error("cannot write {}: {}. Choose another place with -o.", shown.string(), std::strerror(errno));
}

}  // namespace

void write_output(const fs::path& path, const std::function<void(std::ostream&)>& write) {
  if (path.empty()) {
    write(std::cout);
    if (!std::cout.flush()) throw Error("cannot write to standard output: {}", std::strerror(errno));
    return;
  }
  std::error_code ignored;
  // A device or pipe is written in place.
  if (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored)) return write_file(path, path, write);
  const FileKind kind = fs::exists(path, ignored) ? kind_of_file(path) : FileKind::kUnknown;
  if (is_profile_file(path) || kind == FileKind::kCali || kind == FileKind::kJsonSplit)
    throw Error("-o {} would overwrite a profile. Choose another name.", path.string());
  if (is_own_bench_file(path))
    throw Error("-o {} would overwrite benchmark results. Choose another name.", path.string());

  const fs::path target = fs::is_symlink(path, ignored) ? fs::weakly_canonical(path) : path;
  const fs::path partial = target.parent_path() / fmt::format(".perfloom-{}.partial", getpid());
  try {
    write_file(partial, path, write);
    if (fs::exists(target, ignored)) fs::permissions(partial, fs::status(target).permissions(), ignored);
    fs::rename(partial, target);
  } catch (...) {
    fs::remove(partial, ignored);
    throw;
  }
}

void require_profile_destination(const fs::path& output) {
  std::error_code ignored;
  const bool is_free = !output.has_filename() || !fs::exists(output, ignored) ||
                       (fs::is_regular_file(output, ignored) && fs::is_empty(output, ignored));
  if (!is_free && !is_profile_file(output)) {
    throw Error("{} exists and is not a profile, so it is not overwritten. Choose another name with -o.",
                output.string());
  }
  // The spool is a folder beside the output, with a longer name.
  std::string trial = output.string() + ".write-check.XXXXXX";
  if (mkdtemp(trial.data()) == nullptr) {
    throw Error("cannot write {}: {}. Create the folder, or choose another place with -o.", output.string(),
                std::strerror(errno));
  }
  rmdir(trial.c_str());
}

}  // namespace perfloom
