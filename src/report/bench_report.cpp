#include "report/bench_report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/regimes.hpp"
#include "report/units.hpp"

namespace perfloom {
namespace {

using Rows = std::vector<std::vector<Value>>;
using Columns = std::vector<DataTable::Column>;

constexpr std::size_t kSummaryCases = 60;

// Each row starts with its run's label, which is shown only if there are several.
Section table_section(const BenchContext& context, Section section, Columns columns, Rows rows,
                      std::size_t summary_rows) {
  if (rows.empty()) return section;
  const bool names_runs = context.runs.size() > 1;
  if (names_runs) columns.insert(columns.begin(), {"run", "Run", Unit::kCode});
  DataTable& table = section.tables.emplace_back(DataTable{section.key, std::move(columns)});
  table.summary_rows = summary_rows;
  table.fill(rows.size(), [&](std::size_t index) {
    return std::vector(rows[index].begin() + (names_runs ? 0 : 1), rows[index].end());
  });
  return section;
}

Value yes_or_no(std::optional<bool> truth) { return truth ? Value(*truth ? "yes" : "no") : Value(); }

Section failures_section(const BenchContext& context) {
  Rows rows;
  for (const Run* run : context.runs) {
    for (const BenchResult& row : run->bench.rows) {
      if (row.has_failed) rows.push_back({context.label(*run), row.name, value_of(row.bytes), row.note});
    }
  }
  return table_section(
      context, {"failures", "Failures", "Do not trust this system with data until these are explained."},
      {{"case", "Case", Unit::kCode},
       {"bytes", "Size", Unit::kExactBytes},
       {"note", "What happened", Unit::kText}},
      std::move(rows), kSummaryCases);
}

Section checks_section(const BenchContext& context) {
  Rows rows;
  for (const Run* run : context.runs) {
    for (const BenchResult& row : run->bench.rows) {
      if (row.bytes || row.seconds || !row.verified) continue;
      const bool has_passed = *row.verified && !row.has_failed;
      rows.push_back({context.label(*run), row.name, has_passed ? "pass" : "FAILED", row.note});
    }
  }
  return table_section(context, {"checks", "Checks", ""},
                       {{"case", "Case", Unit::kCode},
                        {"result", "Result", Unit::kText},
                        {"note", "Note", Unit::kText, false}},
                       std::move(rows), kSummaryCases);
}

Section cases_section(const BenchContext& context) {
  Rows rows;
  for (const Curve& curve : context.curves) {
    if (is_replay(curve.name())) continue;
    const BenchResult& first = *curve.points.front();
    const BenchResult* best = curve.fastest();
    const bool is_uniform = std::all_of(curve.points.begin(), curve.points.end(),
                                        [&](const auto* point) { return point->verified == first.verified; });
    rows.push_back({context.label(*curve.run), curve.name(), value_of(first.seconds), value_of(first.bytes),
                    best != nullptr ? value_of(best->bytes_per_second) : Value(),
                    best != nullptr ? value_of(best->bytes) : Value(),
                    is_uniform ? yes_or_no(first.verified) : Value("partly")});
  }
  return table_section(context,
                       {"cases", "Cases", "The time at the smallest size, and the highest bandwidth."},
                       {{"case", "Case", Unit::kCode},
                        {"seconds", "Time", Unit::kSeconds},
                        {"bytes", "at", Unit::kBytes},
                        {"peak_bytes_per_second", "Peak", Unit::kRate},
                        {"peak_bytes", "at", Unit::kBytes},
                        {"verified", "Verified", Unit::kText}},
                       std::move(rows), kSummaryCases);
}

Section replay_section(const BenchContext& context) {
  Rows rows;
  for (const Run* run : context.runs) {
    for (const BenchResult& row : run->bench.rows) {
      if (!is_replay(row.name) || !row.seconds) continue;
      const std::optional<double> recorded = row.extra("recorded_seconds");
      rows.push_back({context.label(*run), row.name, *row.seconds, value_of(recorded),
                      recorded > 0.0 ? Value(*row.seconds / *recorded) : Value(), value_of(row.bytes),
                      yes_or_no(row.verified)});
    }
  }
  Section section{"replay", "Replay",
                  "The mean rank's time for all of the profile's calls. The recorded time also holds the "
                  "waiting for late ranks, and its total the calls that are left out."};
  if (Figure figure = replay_figure(context); !figure.empty()) section.figures.push_back(std::move(figure));
  return table_section(context, std::move(section),
                       {{"case", "Phase", Unit::kCode},
                        {"seconds", "Replayed", Unit::kSeconds},
                        {"recorded_seconds", "Recorded", Unit::kSeconds},
                        {"ratio", "Ratio", Unit::kRatio},
                        {"bytes", "Bytes a rank", Unit::kBytes},
                        {"verified", "Verified", Unit::kText}},
                       std::move(rows), kSummaryCases);
}

Section comparison_section(const BenchContext& context) {
  Rows rows;
  std::map<std::string_view, const Curve*> bases;
  for (const Curve& curve : context.curves) {
    const auto [base, is_first] = bases.try_emplace(curve.name(), &curve);
    const auto [ratio, sizes] = time_ratio(*base->second, curve);
    if (!is_first && sizes > 0)
      rows.push_back(
          {context.label(*curve.run), curve.name(), ratio, context.label(*base->second->run), sizes});
  }
  return table_section(context,
                       {"comparison", "Comparison",
                        "Time over that of the first run with the same case: the geometric mean over the "
                        "sizes that both have."},
                       {{"case", "Case", Unit::kCode},
                        {"ratio", "Time", Unit::kRatio},
                        {"base", "that of", Unit::kCode},
                        {"sizes", "Sizes", Unit::kCount}},
                       std::move(rows), kSummaryCases);
}

void add_fit(const std::string& label, const Curve& curve, Rows& rows) {
  const BenchResult* best = curve.fastest();
  if (best == nullptr || !best->seconds || best->bytes.value_or(0) == 0) return;
  std::vector<Timing> timings;
  for (const BenchResult* point : curve.points) {
    if (point->bytes && point->seconds > 0.0)
      timings.push_back({static_cast<double>(*point->bytes), *point->seconds});
  }
  // Both ways at once, for instance, move twice the size.
  const double streams = *best->bytes_per_second * *best->seconds / static_cast<double>(*best->bytes);
  const std::vector<Regime> regimes = fit_regimes(timings);
  for (const Regime& regime : regimes) {
    // A term that never makes up a tenth of the time is not known.
    const bool shows_latency = regime.latency > 0.1 * regime.seconds(regime.first_bytes);
    const bool shows_rate = regime.latency < 0.9 * regime.seconds(regime.last_bytes);
    const bool is_first = &regime == regimes.data();
    rows.push_back(
        {label, curve.name(), regime.first_bytes, regime.last_bytes,
         shows_latency ? Value(regime.latency) : Value(),
         shows_rate ? Value(streams / regime.seconds_per_byte) : Value(),
         is_first ? Value()
                  : Value(regime.seconds(regime.first_bytes) / (&regime - 1)->seconds(regime.first_bytes)),
         regime.error});
  }
}

Section fits_section(const BenchContext& context) {
  Rows rows;
  for (const Curve& curve : context.curves) add_fit(context.label(*curve.run), curve, rows);
  return table_section(
      context,
      {"fits", "Latency, bandwidth and switch points",
       "Time = latency + size / bandwidth, fitted to each range of sizes. A new range starts where the "
       "protocol "
       "switches or a cache runs out; its step is the time there over what the range before would give."},
      {{"case", "Case", Unit::kCode},
       {"first_bytes", "From", Unit::kBytes},
       {"last_bytes", "To", Unit::kBytes},
       {"latency_seconds", "Latency", Unit::kSeconds},
       {"bytes_per_second", "Bandwidth", Unit::kRate},
       {"step", "Step", Unit::kRatio},
       {"error", "Fit error", Unit::kShare}},
      std::move(rows), kSummaryCases / 3);
}

Section results_section(const BenchContext& context) {
  Rows rows;
  for (const Curve& curve : context.curves) {
    for (const BenchResult* row : curve.points) {
      rows.push_back({context.label(*curve.run), row->name, value_of(row->bytes), value_of(row->seconds),
                      value_of(row->low_seconds), value_of(row->high_seconds),
                      value_of(row->bytes_per_second), value_of(row->samples), yes_or_no(row->verified),
                      yes_or_no(row->noisy)});
    }
  }
  return table_section(context, {"results", "All results", ""},
                       {{"case", "Case", Unit::kCode},
                        {"bytes", "Size", Unit::kExactBytes},
                        {"seconds", "Time", Unit::kSeconds},
                        {"low_seconds", "95% from", Unit::kSeconds},
                        {"high_seconds", "to", Unit::kSeconds},
                        {"bytes_per_second", "Bandwidth", Unit::kRate},
                        {"samples", "Samples", Unit::kCount},
                        {"verified", "Verified", Unit::kText},
                        {"noisy", "Noisy", Unit::kText}},
                       std::move(rows), 0);
}

Section skipped_section(const BenchContext& context) {
  Rows rows;
  for (const Run* run : context.runs) {
    std::map<std::string, std::vector<std::string_view>> by_reason;
    for (const auto& [name, reason] : run->bench.skipped) by_reason[reason].emplace_back(name);
    for (const auto& [reason, names] : by_reason)
      rows.push_back({context.label(*run), std::ssize(names), std::string(names.front()), reason});
  }
  return table_section(
      context, {"skipped", "Skipped", ""},
      {{"cases", "Cases", Unit::kCount}, {"example", "Such as", Unit::kCode}, {"reason", "Why", Unit::kText}},
      std::move(rows), 0);
}

Section machines_section(const BenchContext& context) {
  Section section{"machines", "Context", ""};
  for (const Run* run : context.runs) {
    section.facts.push_back({context.runs.size() == 1 ? "file" : context.label(*run), run->path});
    const std::string prefix = context.runs.size() == 1 ? "" : context.label(*run) + ": ";
    if (run->ranks > 0) section.facts.push_back({prefix + "ranks", std::to_string(run->ranks)});
    for (const auto& [key, value] : run->metadata) {
      const auto* real = std::get_if<double>(&value);
      section.facts.push_back(
          {prefix + key, real != nullptr ? fmt::format("{:.3g}", *real) : format_value(value, Unit::kText)});
    }
  }
  return section;
}

// Of a run with only a few cases, each; else those that describe a machine best.
void add_highlights(const BenchContext& context, Document& document) {
  constexpr std::size_t kMost = 4;
  std::size_t told = 0;
  for (const Curve& curve : context.curves) {
    const std::string& name = curve.name();
    const bool is_latency = name.starts_with("mpi/latency/");
    const bool is_basic = is_latency || name.starts_with("mpi/bandwidth/") ||
                          name.starts_with("gpu/copy/pinned-to-device/") || name.starts_with("host/triad/");
    if (is_replay(name) || (!is_basic && context.curves.size() > kMost) || told++ >= kMost) continue;
    const BenchResult* point =
        is_latency || curve.fastest() == nullptr ? curve.points.front() : curve.fastest();
    const bool tells_time = point->seconds && (is_latency || !point->bytes_per_second);
    const std::string run = context.label(*curve.run);
    document.answer.push_back(fmt::format(
        "{}{} {} {}{}{}.", name, run.empty() ? "" : " in " + run, tells_time ? "takes" : "reaches",
        tells_time ? format_number(*point->seconds, Unit::kSeconds)
                   : format_number(*point->bytes_per_second, Unit::kRate),
        point->bytes ? " at " + format_value(*point->bytes, Unit::kBytes) : "",
        point->link.empty()       ? ""
        : point->link == "within" ? ", within a node"
                                  : ", across nodes"));
  }
}

// Each replay's total, and what a lone one says of its plan.
void add_replay_totals(const BenchContext& context, Document& document) {
  constexpr std::size_t kMost = 4;
  std::size_t told = 0;
  for (const Curve& curve : context.curves) {
    const BenchResult& total = *curve.points.front();
    if (total.name != kReplayTotal || !total.seconds || told++ >= kMost) continue;
    const std::string run = context.label(*curve.run);
    const std::optional<double> recorded = total.extra("recorded_seconds");
    document.answer.push_back(fmt::format(
        "With nobody late, a rank needs {} for this communication{}{}.",
        format_number(*total.seconds, Unit::kSeconds), run.empty() ? "" : " in " + run,
        recorded ? fmt::format("; the recorded run spent {} in MPI", format_number(*recorded, Unit::kSeconds))
                 : ""));
  }
  if (context.runs.size() > 1) return;
  const std::string mark = fmt::format("{}: ", kReplayTotal);
  for (const std::string& sentence : context.runs.front()->bench.conclusions) {
    if (sentence.starts_with(mark) && !sentence.starts_with(mark + "with nobody late"))
      document.answer.push_back(sentence.substr(mark.size()));
  }
}

void add_opening(const BenchContext& context, Document& document) {
  std::int64_t all = 0;
  std::int64_t failed = 0;
  std::int64_t verified = 0;
  std::int64_t noisy = 0;
  std::int64_t without_data = 0;
  std::set<std::string> kinds_of_data;
  for (const Run* run : context.runs) {
    for (const BenchResult& row : run->bench.rows) {
      ++all;
      failed += row.has_failed ? 1 : 0;
      verified += row.verified.value_or(false) ? 1 : 0;
      without_data += is_replay(row.name) && row.bytes == 0 && !row.verified ? 1 : 0;
      noisy += row.noisy.value_or(false) ? 1 : 0;
    }
    if (!run->complete)
      document.warnings.push_back(run->path + " was interrupted, and holds the results up to then.");
    kinds_of_data.insert(run->text(metadata::kTool) == "Perfloom" ? run->text("buffers") : "reused");
  }
  const std::string share = verified == all ? "all"
                            : verified == 0 ? "none"
                                            : format_value(verified, Unit::kCount);
  if (failed > 0) document.answer.push_back(fmt::format("{} of {} FAILED.", failed, counted(all, "result")));
  add_replay_totals(context, document);
  if (failed == 0) {
    document.answer.push_back(
        fmt::format("{}, {} of them marked as verified byte by byte{}.", counted(all, "result"), share,
                    without_data > 0 ? fmt::format("; {} moved no data", without_data) : ""));
  }
  add_highlights(context, document);
  // The run's other conclusions are told above, or have a section.
  for (const std::string& sentence :
       context.runs.size() == 1 ? context.runs.front()->bench.conclusions : std::vector<std::string>()) {
    if (sentence.starts_with("halo/")) document.answer.push_back(sentence);
  }
  if (noisy > 0)
    document.warnings.push_back(counted(noisy, "result") + " came from a noisy or oversubscribed machine.");
  if (kinds_of_data.contains("fresh") && kinds_of_data.contains("reused"))
    document.warnings.emplace_back(
        "Some runs sent freshly written data and others resent the same buffers, which is faster. "
        "--reuse-buffers makes Perfloom do the latter.");
  document.headline = {{"results", Value(all)},
                       {"failed", Value(failed)},
                       {"verified", Value(verified)},
                       {"noisy", Value(noisy)}};
}

}  // namespace

BenchContext::BenchContext(const std::vector<const Run*>& runs) : runs(runs), curves(curves_of(runs)) {
  std::string_view shared = runs.front()->path;
  std::set<std::string> files;
  for (const Run* run : runs) {
    while (!run->path.starts_with(shared)) shared.remove_suffix(1);
    files.insert(run->path.substr(run->path.rfind('/') + 1));
  }
  if (files.size() < runs.size()) shared_prefix_ = shared.rfind('/') + 1;
}

std::string BenchContext::label(const Run& run) const {
  return runs.size() == 1 ? "" : run.path.substr(shared_prefix_.value_or(run.path.rfind('/') + 1));
}

Document bench_report(const std::vector<const Run*>& runs) {
  const BenchContext context(runs);
  Document document;
  document.title = "Benchmarks";
  document.subtitle = runs.size() == 1 ? runs.front()->path : counted(std::ssize(runs), "run");
  for (const char* key : {metadata::kTool, "host_name", metadata::kMpi, "date"}) {
    if (runs.size() == 1 && !runs.front()->text(key).empty())
      document.subtitle += " · " + runs.front()->text(key);
  }
  add_opening(context, document);
  document.sections = {failures_section(context),
                       checks_section(context),
                       replay_section(context),
                       curves_section(context, Unit::kSeconds),
                       curves_section(context, Unit::kRate),
                       single_sizes_section(context),
                       matrices_section(context),
                       cases_section(context),
                       comparison_section(context),
                       fits_section(context),
                       results_section(context),
                       skipped_section(context),
                       machines_section(context)};
  std::erase_if(document.sections, [](const Section& section) {
    return section.figures.empty() && section.tables.empty() && section.facts.empty();
  });
  return document;
}

}  // namespace perfloom
