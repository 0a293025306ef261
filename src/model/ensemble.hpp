// What every reader yields and every analysis takes.
#pragma once

#include <map>
#include <memory>
#include <variant>

#include "model/bench_results.hpp"
#include "model/mpi_profile.hpp"

namespace perfloom {

// The first alternative is "missing".
using Value = std::variant<std::monostate, std::int64_t, double, std::string>;

namespace metadata {
constexpr const char* kRanks = "ranks";
constexpr const char* kProgram = "program";
constexpr const char* kCommand = "command";
constexpr const char* kMpi = "mpi";
constexpr const char* kStart = "start";  // ISO 8601, UTC
constexpr const char* kTool = "tool";    // that wrote benchmark results or a foreign log
constexpr const char* kSettingPrefix = "env.";
}  // namespace metadata

struct Run {
  std::string path;
  Rank ranks = 0;         // the job's size, which may exceed the ranks recorded; 0 if unknown
  bool complete = false;  // every rank was recorded up to MPI_Finalize, or the benchmarks ran to their end
  std::map<std::string, Value, std::less<>> metadata;
  MpiProfile mpi;
  BenchResults bench;

  [[nodiscard]] bool is_benchmark() const { return !bench.rows.empty(); }

  // Empty unless the key holds text.
  [[nodiscard]] std::string text(std::string_view key) const {
    const auto found = metadata.find(key);
    const auto* value = found != metadata.end() ? std::get_if<std::string>(&found->second) : nullptr;
    return value != nullptr ? *value : "";
  }
};

class RegionEnsemble;

struct Ensemble {
  std::deque<Run> runs;  // MPI profiles and benchmark results; empty if all inputs are Caliper files
  // Every input, those above too. Null unless the ensemble was read from paths.
  std::shared_ptr<RegionEnsemble> regions{};
};

}  // namespace perfloom
