// OSU's tables, named as Perfloom's cases so that the two can be overlaid. OSU gives means, not medians.
#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "io/bench_formats.hpp"
#include "io/csv_reader.hpp"
#include "io/limits.hpp"
#include "model/error.hpp"
#include "model/text.hpp"

namespace perfloom {
namespace {

constexpr std::array<std::pair<const char*, const char*>, 16> kNames{{
    {"bi-directional-bandwidth", "bibandwidth"},
    {"bandwidth-persistent", "persistent"},
    {"multiple-bandwidth-message-rate", "message-rate"},
    {"broadcast-latency", "bcast"},
    {"all-to-all-personalized-exchange-latency", "alltoall"},
    {"all-to-allv-personalized-exchange-latency", "alltoallv"},
    {"barrier-latency", "barrier"},
    {"reduce-latency", "reduce"},
    {"allreduce-latency", "allreduce"},
    {"reduce-scatter-latency", "reduce-scatter"},
    {"gather-latency", "gather"},
    {"scatter-latency", "scatter"},
    {"allgather-latency", "allgather"},
    {"non-blocking-allreduce-latency", "overlap-iallreduce"},
    {"non-blocking-broadcast-latency", "overlap-ibcast"},
    {"non-blocking-all-to-all-latency", "overlap-ialltoall"},
}};

bool has(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

// Names such as "Avg Latency(us)" hold spaces, and may be only one space apart.
std::vector<std::string> columns_of(const std::vector<std::string>& words) {
  std::vector<std::string> columns(1);
  for (const std::string& word : words) {
    if (word == "#") continue;
    columns.back() += word;
    if (word.ends_with(')') || word.ends_with("/s") || word == "Size" || word == "Iterations" ||
        word == "Validation")
      columns.emplace_back();
  }
  if (columns.back().empty()) columns.pop_back();
  return columns;
}

// What the comment lines have said so far of the table that follows.
struct Test {
  std::string pattern;
  std::string buffers = "host";
  std::string synchronisation;  // unless it is Perfloom's
  std::string datatype;         // only after the first, in a run over several
  bool has_datatype = false;
  double streams = 1;  // that the rate adds up
  std::vector<std::string> columns;

  explicit Test(const std::string& title) {
    std::string spaced = lower_case(title);
    for (const char* gpu : {"-cuda", "-rocm", "-openacc", "-sycl"}) {
      if (!has(spaced, gpu)) continue;
      spaced.erase(spaced.find(gpu), std::string_view(gpu).size());
      buffers = "gpu";
    }
    std::replace_if(
        spaced.begin(), spaced.end(), [](char c) { return c == '_' || c == '/'; }, ' ');
    for (const std::string& word : words_of(spaced)) {
      if (word == "test") break;
      if (word != "#" && word != "osu" && word != "mpi") pattern += (pattern.empty() ? "" : "-") + word;
    }
    if (has(pattern, "bi-directional")) streams = 2;
    for (const auto& [theirs, ours] : kNames) pattern = pattern == theirs ? ours : pattern;
  }

  [[nodiscard]] std::size_t first_measurement() const {
    return columns.size() > 1 && columns.front() == "Size" ? 1 : 0;
  }

  void take_comment(const std::string& line, std::size_t number) {
    const std::vector<std::string> words = words_of(line);
    if (has(line, "(us)") || has(line, "MB/s")) columns = columns_of(words);
    if (has(line, "Synchronization:") && words.back() != "MPI_Win_flush") {
      synchronisation = lower_case(words.back());
      std::replace(synchronisation.begin(), synchronisation.end(), '/', '-');
      synchronisation.insert(0, "/");
    }
    if (has(line, "[ pairs:") && words.size() > 3) {
      streams = parse_number(words[3]).value_or(1);
      if (!(streams >= 1 && streams <= limits::kRanks))
        throw Error("line {}: '{:.40}' is no number of pairs", number, words[3]);
    }
    if (has(line, "Datatype:") && std::exchange(has_datatype, true))
      datatype = "/" + words.back().substr(0, words.back().find('.'));
    if (!has(line, "Send Buffer on") && !has(line, "Rank 0 Memory on")) return;
    std::vector<std::string> ends;
    for (std::size_t at = 1; at < words.size(); ++at) {
      if (words[at - 1] == "on") ends.push_back(lower_case(words[at]));
    }
    if (ends.size() == 2) buffers = ends[0] == ends[1] ? ends[0] : ends[0] + "-to-" + ends[1];
  }
};

bool is_cell(const std::string& word) { return word == "Pass" || word == "Fail" || parse_number(word); }

BenchResult result_of(const Test& test, const std::vector<std::string>& cells) {
  const auto named = [&](std::string_view column) -> std::optional<double> {
    if (cells.size() != test.columns.size()) return std::nullopt;
    const auto found = std::find(test.columns.begin(), test.columns.end(), column);
    if (found == test.columns.end()) return std::nullopt;
    return parse_number(cells[static_cast<std::size_t>(found - test.columns.begin())]);
  };
  const std::string& measurement = cells[test.first_measurement()];
  const double value = parse_number(measurement).value_or(0);
  // With a derived datatype, Size is that of the buffer, and OSU's rates count what is sent.
  const std::optional<double> sent = named("TransmitSize");
  const double size = sent.value_or(test.first_measurement() > 0 ? parse_number(cells[0]).value_or(0) : 0);
  BenchResult row{fmt::format("mpi/{}/{}{}{}{}", test.pattern, test.buffers, test.synchronisation,
                              test.datatype, sent ? "/derived" : ""),
                  static_cast<std::int64_t>(size)};
  // Moving the decimal point in the text keeps 5.14 from becoming 5.139999999999999e-06.
  const auto scaled = [&](const char* exponent, double factor) {
    return parse_number(measurement + exponent).value_or(value * factor);
  };
  const std::string& unit = test.columns[test.first_measurement()];
  // OSU prints 0.00 for what is too small for two decimals.
  if (value > 0 && has(unit, "MB/s")) {
    row.bytes_per_second = scaled("e6", 1e6);
    if (size > 0) row.seconds = test.streams * size / *row.bytes_per_second;
  } else if (value > 0) {
    row.seconds = scaled("e-6", 1e-6);
    if (size > 0 && !has(unit, "Overall")) row.bytes_per_second = size / *row.seconds;
  }
  if (const auto rate = named("Messages/s")) row.extras["messages_per_second"] = *rate;
  if (const auto percent = named("Overlap(%)")) row.extras["overlap"] = *percent / 100;
  const bool has_passed = std::count(cells.begin(), cells.end(), "Pass") > 0;
  row.has_failed = std::count(cells.begin(), cells.end(), "Fail") > 0;
  if (!has_passed) row.verified = false;
  if (has_passed || row.has_failed)
    row.note = row.has_failed ? "OSU's validation failed" : "OSU's validation, of some messages, passed";
  return row;
}

}  // namespace

void read_osu(std::string_view text, Run& run) {
  run.metadata[metadata::kTool] = "OSU";
  std::optional<Test> test;
  std::vector<BenchResult> rows;
  std::map<std::string, double> first_streams;
  std::size_t last_length = 0;
  TextLines lines(text);
  for (std::string line; lines.next(line);) {
    const std::size_t number = lines.number;
    const std::vector<std::string> words = words_of(line);
    if (line.starts_with("# OSU ")) {
      test.emplace(line);
      last_length = 0;
      if (words.back().starts_with('v')) run.metadata["version"] = words.back().substr(1);
    }
    if (has(line, "window size: varied"))
      throw Error("line {}: tables by window size cannot be read. Run OSU without -V.", number);
    if (test && line.starts_with('#')) test->take_comment(line, number);
    // Launchers and libraries print lines of their own.
    if (!test || test->columns.empty() || words.empty() || !parse_number(words.front()) ||
        !std::all_of(words.begin(), words.end() - 1, is_cell))
      continue;
    const bool is_cut = words.size() <= test->first_measurement() ||
                        !parse_number(words[test->first_measurement()]) ||
                        (lines.lacks_end && line.size() < last_length);
    const bool is_odd = std::any_of(words.begin(), words.end(), [](const std::string& word) {
      const double value = parse_number(word).value_or(0);
      return !(value >= 0 && value < 0x1p62);
    });
    if (is_cut || is_odd)
      throw Error("line {} is {}", number, is_cut ? "cut short, or lacks its measurement" : "no measurement");
    last_length = line.size() - (line.ends_with('\r') ? 1 : 0);
    BenchResult& row = rows.emplace_back(result_of(*test, words));
    limits::kName.require(row.name.size() + test->columns[test->first_measurement()].size(), number);
    // Another number of pairs is another case, not a repetition.
    if (first_streams.try_emplace(row.name, test->streams).first->second != test->streams)
      row.name += fmt::format("/pairs-{}", test->streams);
  }
  run.bench.rows = merge_repetitions(rows);
}

}  // namespace perfloom
