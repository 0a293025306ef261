#include "bench/replay/results.hpp"

#include <iomanip>
#include <set>

#include "bench/output/conclusions.hpp"
#include "bench/text.hpp"

namespace perfloom::bench {
namespace {

std::string answer(const Result& total) {
  const double seconds = total.figures.seconds.value;
  const double recorded = total.of->recorded_seconds;
  return cat(
      std::setprecision(3), total.of->name, ": with nobody late, a rank needs ", seconds,
      " s for this communication",
      recorded > 0 ? cat(std::setprecision(3), "; the recorded run spent ", recorded, " s in MPI") : "", '.');
}

}  // namespace

ReplayResults::ReplayResults(Machine& machine, const format::ReplayPlan& plan,
                             const std::vector<Segment>& segments)
    : notes_(plan.notes) {
  std::map<format::Way, double> bytes;
  for (const format::Flow& flow : plan.flows) {
    const auto members = static_cast<double>(
        flow.way.is_collective() ? plan.groups[static_cast<std::size_t>(flow.from)].size() : 1);
    bytes[flow.way] +=
        static_cast<double>(flow.bytes) * static_cast<double>(flow.count) * members / plan.ranks;
  }
  std::map<std::string, std::set<format::Way>> ways_of_phase;
  for (const Segment& segment : segments) ways_of_phase[segment.way.phase()].insert(segment.way);

  const auto add_row = [&](const std::string& name, const auto& has) {
    const std::string full = "replay/" + name;
    if (std::any_of(rows_.begin(), rows_.end(), [&](const Row& row) { return row.of.name == full; })) return;
    Row& row = rows_.emplace_back(Row{{.name = full, .sizes = {}, .set_up = {}}});
    if (const auto found = plan.recorded_seconds.find(name); found != plan.recorded_seconds.end())
      row.of.recorded_seconds = found->second;
    for (std::size_t at = 0; at < segments.size(); ++at) {
      if (has(segments[at].way)) row.segments.push_back(at);
    }
    for (const auto& [way, sum] : bytes) row.bytes += has(way) ? sum : 0;
  };
  for (const Segment& segment : segments) {
    const std::string phase = segment.way.phase();
    add_row(phase, [&](format::Way way) { return way.phase() == phase; });
    if (ways_of_phase[phase].size() > 1)
      add_row(cat(phase, '/', segment.way.name()), [&](format::Way way) { return way == segment.way; });
  }
  add_row(format::kTotalPhase, [](format::Way /*any*/) { return true; });

  std::vector<Planned> planned;
  planned.reserve(rows_.size());
  for (const Row& row : rows_) planned.push_back({&row.of, {}, ""});
  printers_ = open_printers(machine, planned);
}

void ReplayResults::print(const Estimates& estimates, const Figures& common) {
  std::vector<Result> results;
  for (const Row& row : rows_) {
    std::vector<double> samples;
    for (const std::vector<double>& pass : estimates.seconds) {
      double& sum = samples.emplace_back();
      for (const std::size_t segment : row.segments) sum += pass[segment];
    }
    Figures& figures = results.emplace_back(Result{&row.of, common, ""}).figures;
    figures.bytes = static_cast<std::size_t>(std::min(std::round(row.bytes), 0x1p62));
    figures.samples = samples.size();
    figures.seconds = format::median_of(samples);
    // Passes that share their few steps agree by construction.
    if (figures.seconds.low == figures.seconds.high) figures.seconds = {figures.seconds.value};
    figures.noisy |= figures.seconds.relative_half_width() > kNoisyHalfWidth;
    if (row.bytes == 0) figures.outcome = Outcome::kNothingToVerify;
    for (const auto& printer : printers_) printer->add(results.back());
  }
  std::vector<std::string> sentences{answer(results.back())};
  if (estimates.share < 1)
    sentences.push_back(
        cat(std::setprecision(3), "replay/total: Scaled up from ", 100 * estimates.share, "% of the calls."));
  for (const std::string& note : notes_) sentences.push_back("replay/total: " + note);
  for (const std::string& sentence : conclusions(results)) sentences.push_back(sentence);
  for (const auto& printer : printers_) printer->finish(sentences);
}

void ReplayResults::print_failure(const std::string& text) {
  const Result result{&rows_.back().of, {.outcome = Outcome::kFailed, .seconds = {}}, text};
  for (const auto& printer : printers_) {
    printer->add(result);
    printer->finish(conclusions({result}));
  }
}

}  // namespace perfloom::bench
