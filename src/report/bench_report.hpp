// The report of benchmark results, with several runs overlaid.
#pragma once

#include "analysis/curves.hpp"
#include "report/document.hpp"

namespace perfloom {

struct BenchContext {
  explicit BenchContext(const std::vector<const Run*>& runs);

  // What tells a run's path from the others'; empty if it is alone.
  [[nodiscard]] std::string label(const Run& run) const;

  const std::vector<const Run*>& runs;
  std::vector<Curve> curves;

 private:
  std::optional<std::size_t> shared_prefix_;  // of the paths, if the files' names are not enough
};

inline bool is_replay(const std::string& name) { return name.starts_with("replay/"); }
constexpr std::string_view kReplayTotal = "replay/total";

// A bar of phases for each replay, and one for the run that it was made from.
Figure replay_figure(const BenchContext& context);

Section curves_section(const BenchContext& context, Unit unit);
Section single_sizes_section(const BenchContext& context);
Section matrices_section(const BenchContext& context);

Document bench_report(const std::vector<const Run*>& runs);

}  // namespace perfloom
