#include "analysis/comparison/items.hpp"

#include "analysis/ensemble/study.hpp"
#include "model/error.hpp"
#include "numerics/parallel.hpp"

namespace perfloom {
namespace {

using Side = ComparedSide ComparedItem::*;

class Matcher {
 public:
  // Callers that meet a name or a place often keep its number.
  Dictionary::Id name_number(const char* kind, const std::string& name) {
    const Dictionary::Id number = names_.intern(kind + name);
    if (number == named_.size()) named_.emplace_back(kind, name);
    return number;
  }
  Dictionary::Id place_number(const std::string& where) {
    const Dictionary::Id number = places_.intern(where);
    index_.resize(places_.size());
    return number;
  }

  ComparedItem& item(Dictionary::Id name, Dictionary::Id place) {
    const auto [found, is_new] = index_[place].try_emplace(name, items.size());
    if (is_new) items.push_back({named_[name].first, named_[name].second, places_[place]});
    return items[found->second];
  }
  ComparedItem& item(const char* kind, const std::string& name, const std::string& where) {
    return item(name_number(kind, name), place_number(where));
  }

  std::deque<ComparedItem> items;

 private:
  Dictionary names_;
  Dictionary places_;
  std::vector<std::pair<const char*, std::string>> named_;
  // By place and then name, so that one run's items lie close together.
  std::vector<std::unordered_map<Dictionary::Id, std::size_t>> index_;
};

void add_cases(const Ensemble& ensemble, Side side, Matcher& matcher, std::vector<std::string>& warnings) {
  for (const Run& run : ensemble.runs) {
    for (const BenchResult& result : run.bench.rows) {
      if (result.has_failed) warnings.push_back(fmt::format("{}: {} failed.", run.path, result.name));
      // Some tools give only a rate, and the time of one gigabyte then stands for it.
      const double seconds = result.seconds.value_or(1e9 / result.bytes_per_second.value_or(NAN));
      if (result.has_failed || !std::isfinite(seconds)) continue;
      std::string size = result.bytes ? fmt::format("{} B", *result.bytes) : "";
      if (!result.seconds) size += size.empty() ? "for 1 GB" : ", for 1 GB";
      ComparedSide& measured = matcher.item("case", result.name, size).*side;
      measured.values.push_back(seconds);
      if (result.low_seconds && result.high_seconds)
        measured.interval = {*result.low_seconds, *result.high_seconds};
    }
  }
}

struct Profiles {
  const Ensemble& ensemble;
  RunList runs;
  std::vector<Parameter> parameters;
};

Profiles profiles_of(const Ensemble& ensemble, const StudyOptions& options,
                     std::vector<std::string>& warnings) {
  Profiles profiles{ensemble, complete_profiles(*ensemble.regions), {}};
  for (const RegionRun& run : ensemble.regions->runs) {
    if (!run.is_complete) warnings.push_back(run.path + " is incomplete, and is left out.");
    if (run.is_benchmark) warnings.push_back(run.path + " holds benchmark results, and is left out.");
  }
  if (profiles.runs.empty())
    throw Error("{} is incomplete, so its times cannot be compared", ensemble.regions->runs.front().path);
  profiles.parameters = choose_parameters(*ensemble.regions, profiles.runs, options);
  return profiles;
}

// A parameter that varies on one side only still says which runs of that side the other's match.
void share_parameters(Profiles& base, Profiles& next) {
  const auto find = [](const Profiles& side, const std::string& name) {
    return std::find_if(side.parameters.begin(), side.parameters.end(),
                        [&](const Parameter& parameter) { return parameter.name == name; });
  };
  for (const auto& [from, to] : {std::pair(&base, &next), std::pair(&next, &base)}) {
    for (const Parameter& parameter : from->parameters) {
      if (find(*to, parameter.name) != to->parameters.end()) continue;
      if (!to->ensemble.regions->keys.find(parameter.name)) {
        throw Error(
            "'{}' varies among the runs beside {}, but {} has no such parameter. Name it with --path-fields, "
            "or pool it with --repeats.",
            parameter.name, from->runs.front()->path, to->runs.front()->path);
      }
      to->parameters.push_back(parameter_named(*to->ensemble.regions, to->runs, parameter.name));
    }
  }
  std::vector<Parameter> ordered;
  ordered.reserve(base.parameters.size());
  for (const Parameter& parameter : base.parameters) ordered.push_back(*find(next, parameter.name));
  next.parameters = std::move(ordered);
}

// Each call's time, as the mean over all ranks.
void add_calls(const MpiProfile& mpi, const std::string& where, Side side, Matcher& matcher) {
  std::map<CallId, double> seconds;
  for (std::size_t row = 0; row < mpi.calls.size(); ++row)
    seconds[mpi.calls.call[row]] += mpi.calls.seconds[row];
  for (const auto& [call, sum] : seconds)
    (matcher.item("call", mpi.call_types[call].name, where).*side)
        .values.push_back(sum / static_cast<double>(mpi.ranks.size()));
}

void add_profiles(const Profiles& profiles, const StudyOptions& options, Side side, Matcher& matcher) {
  const RegionEnsemble& regions = *profiles.ensemble.regions;
  const MetricColumn column = regions.column(choose_metric(regions, options.metric).title);
  const std::vector<bool> is_parent = regions.parents();
  std::unordered_map<std::string_view, const Run*> sources;
  for (const Run& run : profiles.ensemble.runs) sources[run.path] = &run;
  std::vector<std::optional<Dictionary::Id>> names(regions.tree.size());
  for (std::size_t index = 0; index < profiles.runs.size(); ++index) {
    stop_if_cancelled();
    const RegionRun& run = *profiles.runs[index];
    const std::string where = describe(profiles.parameters, index);
    const Dictionary::Id place = matcher.place_number(where);
    for (std::size_t row = 0; row < run.data.rows.size(); ++row) {
      const NodeId region = run.data.rows[row].region;
      if (!std::isfinite(column(run, row))) continue;
      std::optional<Dictionary::Id>& name = names[region];
      if (!name) name = matcher.name_number("region", regions.tree.path(region));
      ComparedItem& item = matcher.item(*name, place);
      item.has_children |= is_parent[region];
      (item.*side).values.push_back(column(run, row));
    }
    if (!run.is_caliper && options.metric.empty()) add_calls(sources.at(run.path)->mpi, where, side, matcher);
  }
}

bool holds_benchmarks(const Ensemble& ensemble) {
  return std::all_of(ensemble.regions->runs.begin(), ensemble.regions->runs.end(),
                     std::mem_fn(&RegionRun::is_benchmark));
}

}  // namespace

ComparedItems match_items(const Ensemble& base, const Ensemble& next, const StudyOptions& options) {
  ComparedItems result{{}, kInclusiveSeconds, true, holds_benchmarks(base)};
  if (result.are_benchmarks != holds_benchmarks(next)) {
    throw Error("{} holds benchmark results and {} a profile, which cannot be compared",
                (result.are_benchmarks ? base : next).regions->runs.front().path,
                (result.are_benchmarks ? next : base).regions->runs.front().path);
  }
  Matcher matcher;
  if (result.are_benchmarks) {
    if (!options.metric.empty() || !options.parameters.empty())
      throw Error("--metric and --params are for profiles; benchmarks are compared by time");
    add_cases(base, &ComparedItem::base, matcher, result.warnings);
    add_cases(next, &ComparedItem::next, matcher, result.warnings);
  } else {
    const Metric& metric = choose_metric(*base.regions, options.metric);
    if (const Metric& other = choose_metric(*next.regions, options.metric); other.meaning != metric.meaning)
      throw Error("'{}' is {} in the base and {} in the new runs. Use --metric seconds or exclusive_seconds.",
                  metric.title, metric.meaning, other.meaning);
    result.metric = metric.title;
    result.is_seconds = metric.is_seconds();
    Profiles before = profiles_of(base, options, result.warnings);
    Profiles after = profiles_of(next, options, result.warnings);
    share_parameters(before, after);
    add_profiles(before, options, &ComparedItem::base, matcher);
    add_profiles(after, options, &ComparedItem::next, matcher);
  }
  result.items = std::move(matcher.items);
  return result;
}

}  // namespace perfloom
