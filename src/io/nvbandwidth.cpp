// nvbandwidth gives rates or latencies, but not the size that it used.
#include <sstream>

#include "io/bench_formats.hpp"
#include "io/csv_reader.hpp"
#include "model/error.hpp"
#include "model/text.hpp"

namespace perfloom {

void add_nvbandwidth_matrix(const std::string& test, const std::string& description,
                            const std::vector<std::vector<std::string>>& cells, Run& run) {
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
      if (!value) throw Error("{} has '{}' in place of a number", test, cells[row][column]);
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
  std::istringstream lines{std::string(text)};
  std::string test;
  std::size_t number = 0;
  const auto next = [&](std::string& line) { return ++number, static_cast<bool>(std::getline(lines, line)); };
  for (std::string line; next(line);) {
    const std::vector<std::string> words = words_of(line);
    if (words.size() == 2 && words[0] == "Running") test = words[1].substr(0, words[1].find('.'));
    if (words.size() == 2 && words[0] == "Waived:")
      run.bench.skipped.emplace_back("nvbandwidth/" + test, "Waived");
    if (words.empty() || (words.back() != "(GB/s)" && words.back() != "(ns)")) continue;
    std::string row;
    next(row);
    const std::size_t columns = words_of(row).size();
    std::vector<std::vector<std::string>> cells;
    while (next(row) && !words_of(row).empty() && parse_number(words_of(row).front())) {
      std::vector<std::string>& values = cells.emplace_back(words_of(row));
      values.erase(values.begin());
      if (values.size() != columns || lines.eof()) throw Error("line {} is cut short", number);
    }
    add_nvbandwidth_matrix(test, line, cells, run);
  }
}

}  // namespace perfloom
