// Benchmark results: Perfloom's and Google Benchmark's JSON and CSV, OSU's text, and nvbandwidth's JSON and
// text.
#pragma once

#include <filesystem>

#include "model/ensemble.hpp"

namespace perfloom {

// By content, whatever its name.
bool is_bench_file(const std::filesystem::path& path);
bool opens_like_bench_file(std::string_view opening);
// As `perfloom bench` wrote it.
bool is_own_bench_file(const std::filesystem::path& path);

// One run, unless it is a table of several.
std::deque<Run> read_bench_file(const std::filesystem::path& path);

}  // namespace perfloom
