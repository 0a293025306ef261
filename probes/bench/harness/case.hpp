// A benchmark: a pattern on given memory spaces and ranks, over sizes.
#pragma once

#include "bench/harness/transfer.hpp"
#include "format/bench_results.hpp"

namespace perfloom::bench {

// What a case needs of a space at some size.
struct Need {
  Space* space;
  std::size_t bytes;
};

struct Verdict {
  bool passed = true;
  std::string text{};
};

struct Case {
  std::string name;
  std::vector<std::size_t> sizes;  // unless --sizes is given
  std::function<void(Transfer&)> set_up;

  // Why it cannot run here; empty if it can. Asked only of chosen cases, since the answer may start a GPU.
  std::function<std::string()> obstacle{};
  std::function<std::vector<Need>(std::size_t)> needs{};
  bool takes_sizes = true;
  std::size_t granule = 1;  // sizes are multiples of this
  std::size_t smallest = 1;
  std::size_t largest = SIZE_MAX;
  bool uses_gpu = false;

  std::vector<int> ranks{};    // empty for all
  bool mean_of_ranks = false;  // otherwise the slowest rank counts

  std::string link{};  // "within" or "across" nodes
  // Cases of one family are cells of a matrix.
  std::string family{};
  std::string from{};
  std::string to{};
  // Cases of one contest do the same job in different ways.
  std::string contest{};

  // What the same took in the profile that is replayed.
  double recorded_seconds = format::kUnmeasured;

  // A pass/fail case is set up afresh this many times, and reports no time.
  std::size_t rounds = 0;
  Fault planted = Fault::kNone;  // it passes only if this is found
  std::function<Verdict()> verdict{};
};

using Cases = std::vector<Case>;

enum class Outcome : std::uint8_t { kVerified, kUnverified, kNothingToVerify, kFailed, kSkipped };

// Plain data, which one rank can send to another.
struct Figures {
  Outcome outcome = Outcome::kSkipped;
  std::size_t bytes = 0;
  std::size_t samples = 0;
  std::size_t operations = 1;
  format::Median seconds;
  Sample parts{};  // 0 where the pattern has no such part
  double moved_bytes = 0;
  double messages = 0;
  bool noisy = false;
  bool oversubscribed = false;
};

constexpr double kNoisyHalfWidth = 0.10;

// The median shrugs off one brief interruption.
inline bool was_disturbed(double seconds_kept_waiting, double elapsed_seconds) {
  constexpr double kNoisyWaitingShare = 0.20;
  constexpr double kBriefSeconds = 0.002;
  return seconds_kept_waiting > std::max(kNoisyWaitingShare * elapsed_seconds, kBriefSeconds);
}

struct Result {
  const Case* of;
  Figures figures;
  std::string text;  // why it failed or was skipped, or a remark

  [[nodiscard]] bool has_time() const { return figures.samples > 0 && of->rounds == 0; }
};

}  // namespace perfloom::bench
