#include "io/bench_files.hpp"

#include <algorithm>
#include <iterator>
#include <set>
#include <sstream>

#include "format/bench_results.hpp"
#include "io/bench_formats.hpp"
#include "io/csv_reader.hpp"
#include "io/file_text.hpp"
#include "model/error.hpp"
#include "numerics/parallel.hpp"

namespace perfloom {
namespace fs = std::filesystem;
namespace {

enum class Kind : std::uint8_t { kOther, kJson, kOsu, kNvbandwidth, kCsv };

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
  for (const std::string& name : names) limits::kName.require(name.size(), header->row.line);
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
    stop_if_cancelled();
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

// Each becomes a column.
void require_few_fields(const std::deque<Run>& runs) {
  std::set<std::string_view> names;
  for (const Run& run : runs) {
    for (const auto& item : run.metadata) names.insert(item.first);
    for (const BenchResult& row : run.bench.rows) {
      for (const auto& item : row.extras) names.insert(item.first);
    }
    limits::require_count(names.size(), limits::kNames, "fields");
  }
}

}  // namespace

bool TextLines::next(std::string& line) {
  stop_if_cancelled();
  if (rest_.empty()) return false;
  const std::size_t end = std::min(rest_.find('\n'), rest_.size());
  limits::kBenchLine.require(end, ++number);
  line = rest_.substr(0, end);
  if (line.find('\0') != std::string::npos)
    throw Error("line {} holds zero bytes, so the file is damaged", number);
  lacks_end = end == rest_.size();
  rest_.remove_prefix(lacks_end ? end : end + 1);
  return true;
}

std::vector<std::string> words_of(const std::string& line) {
  std::istringstream words(line);
  return {std::istream_iterator<std::string>(words), {}};
}

bool opens_like_bench_file(std::string_view opening) { return kind_of(opening) != Kind::kOther; }

bool is_bench_file(const fs::path& path) { return opens_like_bench_file(opening_of(path)); }

bool is_own_bench_file(const fs::path& path) {
  const std::string opening = opening_of(path);
  return kind_of(opening) != Kind::kOther && opening.find(format::kBenchVersionKey) != std::string::npos;
}

std::deque<Run> read_bench_file(const fs::path& path) {
  std::deque<Run> runs;
  try {
    std::string text = read_text(path, limits::kBenchFile);
    const Kind kind = kind_of(std::string_view(text).substr(0, kOpeningBytes));
    if (kind == Kind::kCsv) {
      read_bench_csv(csv_text(std::move(text)), path.string(), runs);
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
    require_few_fields(runs);
  } catch (...) {
    rethrow_naming(path);
  }
  return runs;
}

}  // namespace perfloom
