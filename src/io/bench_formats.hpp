// What the readers of benchmark results share. They throw Errors that name the place but not the file.
#pragma once

#include "model/ensemble.hpp"

namespace perfloom {

// A JSON object or a CSV row.
struct BenchRecord {
  std::string place;
  std::map<std::string, Value, std::less<>> fields;
  char separator = ',';  // of the CSV file, whose cells are all text
};

// Takes Perfloom's records, and Google Benchmark's.
void add_bench_records(const std::vector<BenchRecord>& records, Run& run);
// Checks the format's version, and fills in the run's ranks and metadata.
void add_bench_context(const BenchRecord& context, Run& run);
// Results of one case and size become one, with their median.
std::vector<BenchResult> merge_repetitions(const std::vector<BenchResult>& repetitions);

void read_bench_json(std::string_view text, Run& run);
void read_osu(std::string_view text, Run& run);
void read_nvbandwidth_text(std::string_view text, Run& run);

// One test's matrix, whose cells are numbers or "N/A".
void add_nvbandwidth_matrix(const std::string& test, const std::string& description,
                            const std::vector<std::vector<std::string>>& cells, Run& run);

class TextLines {
 public:
  explicit TextLines(std::string_view text) : rest_(text) {}

  // False at the end. Throws for a line past the limit.
  bool next(std::string& line);

  std::size_t number = 0;  // of the last line given
  bool lacks_end = false;

 private:
  std::string_view rest_;
};

std::vector<std::string> words_of(const std::string& line);

}  // namespace perfloom
