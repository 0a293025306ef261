// nvbandwidth gives rates or latencies, but not the size that it used.
#include <cmath>

#include "io/bench_formats.hpp"
#include "io/csv_reader.hpp"
#include "io/limits.hpp"
#include "model/error.hpp"
#include "model/text.hpp"

namespace perfloom {

void add_nvbandwidth_matrix(const std::string& test, const std::string& description,
                            const std::vector<std::vector<std::string>>& cells, Run& run) {
  limits::kName.require(test.size() + description.size());
  const auto says = [&](const char* text) { return description.find(text) != std::string::npos; };
  if (!says("(GB/s)") && !says("(ns)")) throw Error("{} is in neither GB/s nor ns", test);
  // One test can print several matrices, which differ in a word such as Read1 or Total.
  std::string family = "nvbandwidth/" + test;
  for (const char* part : {"Read1", "Read2", "Write1", "Write2", "Total"})
    family += says(part) ? "/" + lower_case(part) : "";
  for (std::size_t row = 0; row < cells.size(); ++row) {
    for (std::size_t column = 0; column < cells[row].size(); ++column) {
      if (cells[row][column] == "N/A") continue;
      const std::optional<double> value = parse_number(cells[row][column]);
      if (!value || !(*value >= 0 && std::isfinite(*value * 1e9)))
        throw Error("{} has '{:.40}' in place of a number", test, cells[row][column]);
      BenchResult result{.name = "", .family = family};
      result.to = fmt::format("gpu{}", column);
      result.from = says("CPU(row)")   ? fmt::format("cpu{}", row)
                    : says("GPU(row)") ? fmt::format("gpu{}", row)
                    : says("local")    ? "self"
                                       : "all";
      // The column is named last, except in "GPU(column) -> All GPUs".
      if (says(" <- ") != (says("GPU(column) -> ") || says("GPU(column) <- ")))
        std::swap(result.from, result.to);
      result.name = fmt::format("{}/{}-to-{}", family, result.from, result.to);
      says("(ns)") ? result.seconds = *value* 1e-9 : result.bytes_per_second = *value * 1e9;
      run.bench.rows.push_back(std::move(result));
    }
  }
}

void read_nvbandwidth_text(std::string_view text, Run& run) {
  run.metadata[metadata::kTool] = "nvbandwidth";
  TextLines lines(text);
  std::string test;
  for (std::string line; lines.next(line);) {
    const std::vector<std::string> words = words_of(line);
    if (words.size() == 2 && words[0] == "Running") test = words[1].substr(0, words[1].find('.'));
    limits::kName.require(test.size(), lines.number);
    if (words.size() == 2 && words[0] == "Waived:")
      run.bench.skipped.emplace_back("nvbandwidth/" + test, "Waived");
    if (words.empty() || (words.back() != "(GB/s)" && words.back() != "(ns)")) continue;
    std::string row;
    lines.next(row);
    const std::size_t columns = words_of(row).size();
    std::vector<std::vector<std::string>> cells;
    while (lines.next(row) && !words_of(row).empty() && parse_number(words_of(row).front())) {
      std::vector<std::string>& values = cells.emplace_back(words_of(row));
      values.erase(values.begin());
      if (values.size() != columns || lines.lacks_end) throw Error("line {} is cut short", lines.number);
    }
    add_nvbandwidth_matrix(test, line, cells, run);
  }
}

}  // namespace perfloom
