// One run's benchmark results, from Perfloom or another tool.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace perfloom {

// One case at one size. Times are those of one operation.
struct BenchResult {
  std::string name;
  std::optional<std::int64_t> bytes{};
  std::optional<double> seconds{};
  std::optional<double> low_seconds{};
  std::optional<double> high_seconds{};
  std::optional<std::int64_t> samples{};
  std::optional<double> bytes_per_second{};
  std::optional<bool> verified{};
  std::optional<bool> noisy{};
  bool has_failed = false;
  std::string note{};
  std::string link{};
  // Cases of one family are cells of a matrix.
  std::string family{};
  std::string from{};
  std::string to{};
  std::map<std::string, double, std::less<>> extras{};

  [[nodiscard]] std::optional<double> extra(std::string_view key) const {
    const auto found = extras.find(key);
    return found != extras.end() ? std::optional(found->second) : std::nullopt;
  }
};

struct BenchResults {
  std::vector<BenchResult> rows;
  std::vector<std::pair<std::string, std::string>> skipped;  // case and reason
  std::vector<std::string> conclusions;
};

}  // namespace perfloom
