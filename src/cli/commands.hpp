// The subcommands. Only main.cpp sees the option parser, which is slow to compile.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "model/ensemble.hpp"

namespace perfloom {

struct InputOptions {
  std::vector<std::filesystem::path> paths;
  bool keep_going = false;
};

struct RecordOptions {
  std::vector<std::string> command;
  std::filesystem::path output;
  std::string mpi;
  std::string counters;
  bool ipm_regions = false;
  bool quiet = false;
};

struct ReportOptions {
  InputOptions inputs;
  std::filesystem::path output;
  std::string format;
  std::string detail = "summary";
};

struct TableOptions {
  InputOptions inputs;
  std::filesystem::path output;
  std::string view;
  std::vector<std::string> columns;
  std::vector<std::string> conditions;
  std::vector<std::string> sort;
  bool per_rank = false;
};

// The benchmark program parses the words itself.
[[noreturn]] void run_bench(const std::vector<std::string>& words);
[[noreturn]] void run_record(const RecordOptions& options);
void run_report(const ReportOptions& options);
void run_table(const TableOptions& options);

// Prints each line to standard error after the program's name.
void tell(std::string_view message);

// Reads the inputs and tells of any warnings.
Ensemble load(const InputOptions& options);

// In lower case, without the dot.
std::string extension_of(const std::filesystem::path& path);

}  // namespace perfloom
