#include "io/bench_files.hpp"

#include <algorithm>
#include <fstream>
#include <iterator>
#include <set>
#include <sstream>

#include "format/bench_results.hpp"
#include "io/bench_formats.hpp"
#include "io/csv_reader.hpp"
#include "model/error.hpp"

namespace perfloom {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t kOpeningBytes = std::size_t{64} << 10;
constexpr std::size_t kMostBytes = std::size_t{256} << 20;

enum class Kind : std::uint8_t { kOther, kJson, kOsu, kNvbandwidth, kCsv };

std::string read_text(const fs::path& path, std::size_t most) {
  std::error_code error;
  const std::size_t size = fs::file_size(path, error);
  std::string text(error ? 0 : std::min(size, most), '\0');
  if (text.empty() || !std::ifstream(path, std::ios::binary).read(text.data(), std::ssize(text))) return "";
  return text.erase(0, text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

bool is_bench_header(const std::vector<std::string>& names) {
  const auto has = [&](const char* name) {
    return std::find(names.begin(), names.end(), name) != names.end();
  };
  return (has("case") && has("bytes") && has("seconds")) ||
         (has("name") && has("real_time") && has("time_unit"));
}

Kind kind_of(std::string_view opening) {
  const auto has = [&](const char* text) { return opening.find(text) != std::string_view::npos; };
  if (has("\"nvbandwidth\"") && has("\"testcases\"")) return Kind::kJson;
  if (opening.substr(std::min(opening.find_first_not_of(" \t\r\n"), opening.size())).starts_with('{'))
    return has("\"context\"") || has("\"benchmarks\"") || has("\"nvbandwidth\"") ? Kind::kJson : Kind::kOther;
  if (opening.starts_with("# OSU ") || has("\n# OSU ")) return Kind::kOsu;
  if (opening.starts_with("nvbandwidth Version") || has("\nnvbandwidth Version")) return Kind::kNvbandwidth;
  return find_csv_header(csv_text(std::string(opening)), is_bench_header) ? Kind::kCsv : Kind::kOther;
}

// The context stands in every row, and `perfloom table` adds the column `run`. Rows that differ in either, as
// in files that were joined, are of different runs.
void read_bench_csv(std::string_view text, const std::string& path, std::deque<Run>& runs) {
  static const std::set<std::string, std::less<>> kContext{
      format::kBenchVersionKey, "date", "host_name", "hosts",  "ranks", "mpi", "topology", "binding",
      "cpu_governor",           "load", "gpus",      "buffers"};
  std::optional<CsvHeader> header = find_csv_header(text, is_bench_header);
  if (!header) throw Error("it has no header");
  const std::vector<std::string>& names = header->names = csv_keys(header->names);
  struct Part {
    std::string name;
    BenchRecord context;
    std::vector<BenchRecord> records;
  };
  // The date is enough, and lets a run stay whole when another cell of its context was edited.
  const bool has_date = std::count(names.begin(), names.end(), "date") > 0;
  std::vector<Part> parts;
  std::map<std::vector<std::string>, std::size_t> index;
  CsvCells splitter;
  for (const CsvRow& row : csv_rows(text, *header)) {
    const auto& cells = csv_cells(row, *header, splitter);
    BenchRecord record{fmt::format("line {}", row.line), {}, header->separator};
    Part part{"", record, {}};
    std::vector<std::string> identity;
    for (std::size_t column = 0; column < names.size(); ++column) {
      const std::string& name = names[column];
      const std::string cell(cells[column]);
      if (name == "run" || (has_date ? name == "date" : kContext.contains(name))) identity.push_back(cell);
      if (name == "run") part.name = cell;
      if (name != "run" && !cell.empty())
        (kContext.contains(name) ? part.context : record).fields[name] = cell;
      if (name == "case" && is_summary_label(cell))
        throw Error("line {}: '{}' sums up other rows, and is no result. Delete that row.", row.line, cell);
    }
    const auto [found, is_new] = index.try_emplace(std::move(identity), parts.size());
    if (is_new) parts.push_back(std::move(part));
    parts[found->second].records.push_back(std::move(record));
  }
  if (parts.empty()) throw Error("it holds no results");
  std::map<std::string, int> uses;
  for (const Part& part : parts) {
    Run& run = runs.emplace_back();
    const int use = ++uses[part.name];
    run.path = path;
    if (parts.size() > 1 && !part.name.empty()) run.path += ":" + part.name;
    if (parts.size() > 1 && (part.name.empty() || use > 1)) run.path += fmt::format(":{}", use);
    run.complete = true;
    add_bench_context(part.context, run);
    add_bench_records(part.records, run);
  }
}

}  // namespace

std::vector<std::string> words_of(const std::string& line) {
  std::istringstream words(line);
  return {std::istream_iterator<std::string>(words), {}};
}

bool is_bench_file(const fs::path& path) { return kind_of(read_text(path, kOpeningBytes)) != Kind::kOther; }

bool is_own_bench_file(const fs::path& path) {
  const std::string opening = read_text(path, kOpeningBytes);
  return kind_of(opening) != Kind::kOther && opening.find(format::kBenchVersionKey) != std::string::npos;
}

std::deque<Run> read_bench_file(const fs::path& path) {
  std::deque<Run> runs;
  try {
    if (fs::file_size(path) > kMostBytes)
      throw Error("benchmark results may take at most {} MiB", kMostBytes >> 20);
    const std::string text = read_text(path, kMostBytes);
    const Kind kind = kind_of(std::string_view(text).substr(0, kOpeningBytes));
    if (kind == Kind::kCsv) {
      read_bench_csv(csv_text(text), path.string(), runs);
    } else {
      Run& run = runs.emplace_back();
      run.path = path.string();
      run.complete = true;
      (kind == Kind::kJson  ? read_bench_json
       : kind == Kind::kOsu ? read_osu
                            : read_nvbandwidth_text)(text, run);
    }
    for (const Run& run : runs) {
      const auto& skipped = run.bench.skipped;
      if (!run.is_benchmark())
        throw Error("it holds no results{}", skipped.empty() ? "" : ": " + skipped.front().second);
    }
  } catch (const Error& error) {
    throw Error("{}: {}", path.string(), error.what());
  }
  return runs;
}

}  // namespace perfloom
