#include "io/output.hpp"

#include <unistd.h>

#include <cstring>
#include <deque>
#include <fstream>
#include <iostream>

#include "format/pending_file.hpp"
#include "io/bench_files.hpp"
#include "io/file_kinds.hpp"
#include "io/native.hpp"
#include "model/error.hpp"

namespace perfloom {
namespace fs = std::filesystem;
namespace {

[[noreturn]] void refuse_writing(const fs::path& path) {
  throw Error("cannot write {}: {}. Choose another place with -o.", path.string(), std::strerror(errno));
}

void require_replaceable(const fs::path& path) {
  if (std::error_code ignored; !fs::exists(path, ignored)) return;
  const FileKind kind = kind_of_file(path);
  if (is_profile_file(path) || kind == FileKind::kCali || kind == FileKind::kJsonSplit)
    throw Error("-o {} would overwrite a profile. Choose another name.", path.string());
  if (kind == FileKind::kBench && is_own_bench_file(path))
    throw Error("-o {} would overwrite benchmark results. Choose another name.", path.string());
}

}  // namespace

void write_output(const fs::path& path, const std::function<void(std::ostream&)>& write) {
  if (!path.empty()) return write_outputs({path}, [&](std::size_t, std::ostream& out) { write(out); });
  write(std::cout);
  if (!std::cout.flush()) throw Error("cannot write to standard output: {}", std::strerror(errno));
}

void write_outputs(const std::vector<fs::path>& paths,
                   const std::function<void(std::size_t, std::ostream&)>& write) {
  std::deque<format::PendingFile> files;
  for (std::size_t index = 0; index < paths.size(); ++index) {
    format::PendingFile& file = files.emplace_back(paths[index]);
    if (!file.is_stream()) require_replaceable(paths[index]);
    if (!file.create()) refuse_writing(paths[index]);
    std::ofstream out(file.name(), std::ios::binary | (file.is_stream() ? std::ios::app : std::ios::in));
    if (out) write(index, out);
    if (out) out.close();
    if (!out) refuse_writing(paths[index]);
  }
  const format::Uninterrupted step;
  for (std::size_t index = 0; index < paths.size(); ++index) {
    if (!files[index].commit()) refuse_writing(paths[index]);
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
