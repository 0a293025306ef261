#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace perfloom::bench {

// The memory that MPI is given. kStaged is device memory, copied through pinned memory.
enum class BufferKind : std::uint8_t { kHost, kPinned, kDevice, kManaged, kPool, kVirtual, kStaged };

const char* name_of(BufferKind kind);

// Those of even and of odd ranks; in a pair, those of the first and the second.
struct Ends {
  BufferKind even;
  BufferKind odd;

  [[nodiscard]] BufferKind of(int rank) const { return rank % 2 == 0 ? even : odd; }
  [[nodiscard]] bool has(BufferKind kind) const { return even == kind || odd == kind; }
  [[nodiscard]] bool on_host() const { return even == BufferKind::kHost && odd == BufferKind::kHost; }
  [[nodiscard]] std::string name() const;
};

struct Options {
  std::string group;
  bool help = false;
  bool list = false;
  std::string filter;
  bool filter_excludes = false;
  std::vector<std::size_t> sizes;

  std::size_t iterations = 0;  // 0 stops adaptively
  std::size_t repetitions = 1;
  double precision = 0.02;     // half the interval's width, over the median
  double budget_seconds = -1;  // by the group, unless given
  double timeout_seconds = 30;
  bool reuse_buffers = false;
  bool bind = true;

  std::string output;
  std::string output_format;
  bool table_on_stdout = true;

  std::vector<Ends> buffers;
  std::string gpu_aware = "auto";
  std::vector<int> gpus;
  std::vector<int> numa_nodes;
  std::size_t matrix_nodes = 16;

  std::string plan_name;  // of a replay, as the user gave it
  std::string plan_path;
  std::string refusal;  // why the profile gave no plan

  std::array<std::size_t, 3> grid{};  // 0 grows with the ranks
  std::size_t ghost = 2;
  std::size_t components = 3;
};

// Throws a Refusal.
Options parse_options(std::vector<std::string> words);

extern const char* const kUsage;

// `first`, then `factor` times as much, up to `last`.
std::vector<std::size_t> sizes_from(std::size_t first, std::size_t last, std::size_t factor = 2);

constexpr std::size_t kKiB = 1024;
constexpr std::size_t kMiB = 1024 * kKiB;
constexpr std::size_t kGiB = 1024 * kMiB;

}  // namespace perfloom::bench
