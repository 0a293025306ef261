// OSU's tables, named as Perfloom's cases so that the two can be overlaid. OSU gives means, not medians.
#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>
#include <utility>

#include "io/bench_formats.hpp"
#include "io/csv_reader.hpp"
#include "model/error.hpp"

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

// What the comment lines have said so far of the table that follows.
struct Test {
  std::string pattern;
  std::string buffers = "host";
  std::string datatype;  // only after the first, in a run over several
  bool has_datatype = false;
  double streams = 1;  // that the rate adds up
  std::string columns;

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

  void take_comment(const std::string& line) {
    const std::vector<std::string> words = words_of(line);
    if (has(line, "(us)") || has(line, "MB/s")) columns = line;
    if (has(line, "[ pairs:") && words.size() > 3) streams = parse_number(words[3]).value_or(1);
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

BenchResult result_of(const Test& test, const std::vector<double>& numbers, const std::string& last_word) {
  const bool has_size = has(test.columns, "Size");
  const double size = has_size ? numbers[0] : 0;
  const double value = numbers[has_size ? 1 : 0];
  BenchResult row{fmt::format("mpi/{}/{}{}", test.pattern, test.buffers, test.datatype),
                  static_cast<std::int64_t>(size)};
  // OSU prints 0.00 for what is too small for two decimals.
  if (value > 0 && has(test.columns, "MB/s")) {
    row.bytes_per_second = value * 1e6;
    row.seconds = test.streams * size / *row.bytes_per_second;
  } else if (value > 0) {
    row.seconds = value * 1e-6;
    if (size > 0 && !has(test.columns, "Overlap")) row.bytes_per_second = size / *row.seconds;
  }
  if (has(test.columns, "Messages/s") && numbers.size() > 2) row.extras["messages_per_second"] = numbers[2];
  if (has(test.columns, "Overlap") && numbers.size() == (has_size ? 5U : 4U))
    row.extras["overlap"] = numbers.back() / 100;
  row.has_failed = last_word == "Fail";
  if (last_word != "Pass") row.verified = false;
  if (last_word == "Pass" || row.has_failed)
    row.note = row.has_failed ? "OSU's validation failed" : "OSU's validation, of some messages, passed";
  return row;
}

}  // namespace

void read_osu(std::string_view text, Run& run) {
  run.metadata[metadata::kTool] = "OSU";
  std::optional<Test> test;
  std::vector<BenchResult> rows;
  std::size_t number = 0;
  std::size_t last_length = 0;
  std::istringstream lines{std::string(text)};
  for (std::string line; ++number, std::getline(lines, line);) {
    const std::vector<std::string> words = words_of(line);
    if (line.starts_with("# OSU ")) {
      test.emplace(line);
      if (words.back().starts_with('v')) run.metadata["version"] = words.back().substr(1);
    }
    if (test && line.starts_with('#')) test->take_comment(line);
    // Launchers and libraries print lines of their own.
    if (!test || test->columns.empty() || words.empty() || !parse_number(words.front())) continue;
    std::vector<double> numbers;
    for (std::size_t at = 0; at < words.size() && parse_number(words[at]); ++at)
      numbers.push_back(*parse_number(words[at]));
    if (words.size() > numbers.size() + 1) continue;
    const bool is_cut =
        numbers.size() < (has(test->columns, "Size") ? 2U : 1U) || (lines.eof() && line.size() < last_length);
    const bool is_odd = std::any_of(numbers.begin(), numbers.end(),
                                    [](double value) { return !(value >= 0 && value < 0x1p62); });
    if (is_cut || is_odd)
      throw Error("line {} is {}", number, is_cut ? "cut short, or lacks its measurement" : "no measurement");
    last_length = line.size() - (line.ends_with('\r') ? 1 : 0);
    rows.push_back(result_of(*test, numbers, words.back()));
  }
  run.bench.rows = merge_repetitions(rows);
}

}  // namespace perfloom
