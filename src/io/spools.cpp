#include "io/spools.hpp"

#include <zstd.h>

#include <fstream>

#include "format/pack.hpp"
#include "io/native.hpp"
#include "io/rank_records.hpp"
#include "model/error.hpp"

namespace perfloom {
namespace fs = std::filesystem;
namespace {

std::string first_line(const fs::path& file) {
  std::string line;
  std::getline(std::ifstream(file), line);
  return line;
}

bool is_running(std::int64_t process) {
  const std::string status = first_line(fmt::format("/proc/{}/stat", process));
  const std::size_t name_end = status.rfind(") ");
  return name_end != std::string::npos && status[name_end + 2] != 'Z';
}

bool holds_no_rank(const fs::path& spool) {
  format::Buffer<int> ranks;
  return format::list_ranks(spool.c_str(), ranks) && std::all_of(ranks.begin(), ranks.end(), [&](int rank) {
           format::RankHeader header{};
           return format::read_header(format::File(format::rank_file(spool.c_str(), rank).c_str(), O_RDONLY),
                                      header) &&
                  header.magic == format::Magic{};
         });
}

}  // namespace

bool is_spool(const fs::path& path) {
  std::error_code ignored;
  return (path.has_filename() ? path : path.parent_path()).extension() == format::kSpoolExtension &&
         fs::is_directory(path, ignored);
}

std::vector<fs::path> spools_of(const fs::path& output) {
  const fs::path name = output.has_filename() ? output.filename() : format::kUnnamedOutput;
  std::vector<std::pair<fs::file_time_type, fs::path>> dated;
  std::error_code ignored;
  for (const auto& item :
       fs::directory_iterator(output.has_parent_path() ? output.parent_path() : ".", ignored)) {
    if (item.path().stem().stem() != name || !is_spool(item.path())) continue;
    dated.emplace_back(item.last_write_time(ignored), output.parent_path() / item.path().filename());
  }
  std::sort(dated.begin(), dated.end());
  std::vector<fs::path> spools(dated.size());
  std::transform(dated.begin(), dated.end(), spools.begin(), [](const auto& item) { return item.second; });
  return spools;
}

std::vector<fs::path> supervised_spools(const fs::path& output, std::string_view token) {
  std::vector<fs::path> spools = spools_of(output);
  std::erase_if(spools,
                [&](const fs::path& spool) { return first_line(spool / format::kSupervisorFile) != token; });
  return spools;
}

bool spool_in_use(const fs::path& spool, bool launcher_ended) {
  if (format::all_ranks_done(spool.c_str())) return false;
  std::array<char, HOST_NAME_MAX + 1> this_host{};
  gethostname(this_host.data(), this_host.size() - 1);
  bool in_use = false;
  for_each_spooled_rank(spool, [&](const RankRecords& rank) {
    if ((rank.header.flags & (format::kFinalized | format::kStoppedEarly)) != 0) return;
    in_use |= rank.fact(format::fact::kHost) == this_host.data() ? is_running(rank.header.process_id)
                                                                 : !launcher_ended;
  });
  return in_use;
}

Run pack_spool(const fs::path& spool, const fs::path& output, bool may_replace) {
  if (holds_no_rank(spool)) {
    // It would stand for the latest run, and hide an earlier profile.
    format::remove_spool(spool.c_str());
    throw Error(
        "no profile was written, because no rank had room to record.{}",
        fs::is_regular_file(output) ? fmt::format(" {} is from an earlier run.", output.string()) : "");
  }
  SymbolTable symbols;
  Run run = read_native(spool, symbols);
  std::time_t start = 0;
  std::tm utc{};
  if (strptime(run.text(metadata::kStart).c_str(), "%FT%TZ", &utc) != nullptr) start = timegm(&utc);
  format::Destination to = format::destination(output.c_str(), run.text(metadata::kProgram).c_str(), start);
  to.replace &= may_replace;
  if (!format::pack(spool.c_str(), to, symbols.to_json(), ZSTD_compress)) {
    throw Error("cannot write {}: {}. Nothing is lost: perfloom reads {} as it is.", to.path.c_str(),
                std::strerror(errno), spool.string());
  }
  run.path = to.path.c_str();
  return run;
}

}  // namespace perfloom
