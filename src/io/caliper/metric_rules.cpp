// A name is a chain of operations on a base, the last applied first: avg#inclusive#sum#time.duration is the
// mean over ranks of each rank's inclusive sum. A json-split file has only aliases, whose words must serve
// instead.
#include "io/caliper/metric_rules.hpp"

#include "model/text.hpp"

namespace perfloom::caliper {
namespace {

using Words = std::initializer_list<std::string_view>;

bool is_any_of(std::string_view word, Words words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

bool holds_any_of(std::string_view text, Words parts) {
  return std::any_of(parts.begin(), parts.end(),
                     [&](auto part) { return text.find(part) != std::string_view::npos; });
}

struct Chain {
  std::vector<std::string> operations;
  std::string base;
  bool is_from_alias = false;

  [[nodiscard]] bool has(Words wanted, std::size_t from = 0) const {
    for (std::size_t at = from; at < operations.size(); ++at) {
      if (is_any_of(operations[at], wanted)) return true;
    }
    return false;
  }
};

const Words kAdding{"sum", "inclusive", "scale", "iscale", "percent_total", "ipercent_total"};

Chain chain_of(const Attribute& attribute) {
  Chain chain{{}, lower_case(attribute.name)};
  for (std::size_t end = 0; (end = chain.base.find('#')) != std::string::npos; chain.base.erase(0, end + 1)) {
    std::string word = chain.base.substr(0, end);
    if (!is_any_of(word, kAdding) &&
        !is_any_of(word, {"min", "max", "avg", "any", "imin", "imax", "ratio", "iratio", "variance"}))
      break;
    chain.operations.push_back(std::move(word));
  }
  if (!chain.operations.empty() || attribute.alias != attribute.name) return chain;
  chain.is_from_alias = true;
  const std::string words = " " + chain.base + " ";
  for (const std::string operation : {"min", "max", "avg"}) {
    if (holds_any_of(words, {" " + operation + " ", "(" + operation + ")"})) chain.operations = {operation};
  }
  if (holds_any_of(words, {"/rank", " total ", "(total)", " %"})) chain.operations.emplace_back("sum");
  return chain;
}

std::optional<double> seconds_per_unit(const Chain& chain, std::string_view unit) {
  if (is_any_of(unit, {"sec", "s", "seconds"})) return 1;
  if (is_any_of(unit, {"msec", "ms"})) return 1e-3;
  if (is_any_of(unit, {"usec", "us"})) return 1e-6;
  if (is_any_of(unit, {"nsec", "ns"})) return 1e-9;
  // Caliper's own recipes scale to seconds.
  if (chain.has({"scale", "iscale"})) return 1;
  return chain.base.ends_with(".ns") || chain.base.starts_with("cupti.") ? std::optional(1e-9) : std::nullopt;
}

std::optional<TimeMeaning> time_meaning(const Chain& chain, std::string_view unit) {
  const std::string& base = chain.base;
  const bool is_host =
      is_any_of(base, {"time", "time.duration", "time.duration.ns", "time.inclusive.duration",
                       "time.inclusive.duration.ns", "cupti.host.duration", "rocm.host.duration"});
  const bool is_device =
      holds_any_of(base, {"activity.duration", "gpu"}) && holds_any_of(base, {"time", "duration"});
  const bool is_titled = chain.is_from_alias && holds_any_of(" " + base + " ", {" time ", " time/rank "}) &&
                         !holds_any_of(base, {"%"});
  if ((!is_host && !is_device && !is_titled) ||
      chain.has({"percent_total", "ipercent_total", "ratio", "iratio", "variance"}))
    return std::nullopt;

  TimeMeaning time{TimeMeaning::Over::kOther, false, seconds_per_unit(chain, unit), is_device};
  if (!chain.has({"min", "max", "avg", "any", "imin", "imax"})) time.over = TimeMeaning::Over::kSum;
  if (chain.has(kAdding, 1) && chain.operations[0] == "avg") time.over = TimeMeaning::Over::kMeanOfRanks;
  if (chain.has({"inclusive", "iscale"}) || holds_any_of(base, {"inclusive", "(inc)", "(i)"})) {
    time.is_inclusive = true;
  } else if (chain.is_from_alias && !holds_any_of(base, {"exclusive", "(exc)", "(e)"})) {
    time.is_inclusive = std::nullopt;
  }
  return time;
}

bool is_ratio(const Chain& chain, std::string_view unit) {
  const std::size_t slash = chain.base.find('/');
  const bool is_per_time =
      slash != std::string::npos && holds_any_of(chain.base.substr(slash), {"time", "duration"});
  if (chain.has({"percent_total", "ipercent_total"}) || holds_any_of(chain.base, {"time %"})) return false;
  // Raw top-down events are counts; Caliper's metrics and PAPI's percentages are not.
  return chain.has({"ratio", "iratio"}) || is_per_time || chain.base.starts_with("topdown.") ||
         chain.base.ends_with("_perc") || unit == "%" || unit.ends_with("/s") ||
         chain.base.ends_with("_bound") || chain.base.ends_with(" bound") ||
         is_any_of(chain.base, {"retiring", "bad speculation", "branch mispredict", "machine clears",
                                "frontend latency", "frontend bandwidth"});
}

// For an attribute that was never aggregated.
Rule plain_rule(const Attribute& attribute, const Chain& chain, std::string_view unit) {
  if (is_any_of(chain.base, {"aggregate.slot", "node order"})) return Rule::kMinimum;
  if (holds_any_of(chain.base, {"highwatermark", "hwm"})) return Rule::kMaximum;
  const bool adds = attribute.is_aggregatable || unit == "count" ||
                    is_any_of(chain.base, {"count", "scount", "calls", "visits", "loop.iterations"}) ||
                    chain.base.ends_with(".count") || chain.base.ends_with(".duration") ||
                    chain.base.starts_with("papi.");
  return adds ? Rule::kSum : Rule::kAgreed;
}

Rule rule_named(std::string_view operation) {
  if (is_any_of(operation, kAdding)) return Rule::kSum;
  if (is_any_of(operation, {"min", "imin"})) return Rule::kMinimum;
  if (is_any_of(operation, {"max", "imax"})) return Rule::kMaximum;
  return operation == "avg" ? Rule::kMean : Rule::kAgreed;
}

}  // namespace

MetricRules rules_of(const Attribute& attribute) {
  Chain chain = chain_of(attribute);
  const std::string unit = lower_case(attribute.unit);
  const bool is_any = chain.has({"any"});
  std::erase(chain.operations, "any");
  const Rule outer = chain.operations.empty() ? Rule::kAgreed : rule_named(chain.operations.front());
  if (is_ratio(chain, unit))
    return {Rule::kMeanByTime, outer == Rule::kAgreed ? Rule::kMeanByTime : outer, ColumnRole::kRatio, {}};

  const std::optional<TimeMeaning> time = time_meaning(chain, unit);
  const auto role = [&](Rule rule) {
    return time ? ColumnRole::kTime : rule == Rule::kSum ? ColumnRole::kCount : ColumnRole::kOther;
  };
  if (chain.operations.empty()) {
    const Rule rule = is_any ? Rule::kFirst : time ? Rule::kSum : plain_rule(attribute, chain, unit);
    return {rule, rule, role(rule), time};
  }
  // Each rank's total is split, whatever was then taken over the ranks.
  Rule within = chain.has(kAdding) && outer != Rule::kAgreed ? Rule::kSum : outer;
  if (within == Rule::kMean) within = Rule::kMeanByCount;
  const bool is_share = chain.has({"percent_total", "ipercent_total"}) || holds_any_of(chain.base, {"%"});
  return {within, outer, is_share ? ColumnRole::kRatio : role(within), time};
}

}  // namespace perfloom::caliper
