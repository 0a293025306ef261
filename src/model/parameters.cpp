#include "model/parameters.hpp"

#include <functional>

#include "model/error.hpp"
#include "model/names.hpp"
#include "model/text.hpp"

namespace perfloom {
namespace {

const Value kMissing;

Parameter make_parameter(std::string name, std::size_t runs,
                         const std::function<const Value&(std::size_t)>& value_of) {
  const auto before = [](const Value* left, const Value* right) {
    return left != right && std::is_lt(sort_order(cell_of(*left), cell_of(*right)));
  };
  std::map<const Value*, std::uint32_t, decltype(before)> levels;
  std::vector<const std::uint32_t*> of_run(runs);
  for (std::size_t run = 0; run < runs; ++run)
    of_run[run] = &levels.try_emplace(&value_of(run)).first->second;
  Parameter parameter{std::move(name)};
  for (auto& [value, level] : levels) {
    level = static_cast<std::uint32_t>(parameter.values.size());
    parameter.values.push_back(*value);
  }
  parameter.of_run.reserve(runs);
  for (const std::uint32_t* level : of_run) parameter.of_run.push_back(*level);
  return parameter;
}

Parameter from_key(const RegionEnsemble& ensemble, const RunList& runs, Dictionary::Id key) {
  return make_parameter(ensemble.keys[key], runs.size(), [&](std::size_t run) -> const Value& {
    const Value* value = runs[run]->setting(key);
    return value != nullptr ? *value : kMissing;
  });
}

bool differs_between_repeats(const std::string& key) {
  const std::string name = lower_case(key);
  for (const char* pattern : {"*date",     "launch*",       "start",          "start?time",
                              "end?time",  "*timestamp*",   "*elapsed*",      "wall*time",
                              "cputime",   "systime",       "runtime",        "figure_of_merit",
                              "fom",       "host",          "hostname",       "hostlist",
                              "*nodelist", "machine_build", "cmdline",        "command",
                              "libraries", "*directory",    "*dir",           "executablepath",
                              "*output*",  "*job?id",       "*jobid",         "*step?id",
                              "*stepid",   "pid",           "mpi.rank",       "*seed",
                              "trial",     "rep",           "repeat",         "repetition",
                              "run?id",    "run",           "cali.*",         "spot.*",
                              "spot:*",    "opts:*",        "caliper.config", "tool"}) {
    if (matches_pattern(name, pattern)) return true;
  }
  return is_personal(key);
}

// Nobody chooses a value such as 37.21954 for each run.
bool is_measured(const Parameter& parameter) {
  return std::all_of(parameter.values.begin(), parameter.values.end(),
                     [](const Value& value) {
                       const auto* real = std::get_if<double>(&value);
                       return real != nullptr && *real != std::trunc(*real);
                     }) &&
         parameter.values.size() == parameter.of_run.size() &&
         std::any_of(parameter.values.begin(), parameter.values.end(), [](const Value& value) {
           return fmt::format("{:.4g}", std::get<double>(value)) !=
                  fmt::format("{:.12g}", std::get<double>(value));
         });
}

// The numbers that vary in texts that are otherwise the same; nothing if they are not.
std::optional<std::vector<Parameter>> numbers_in(const std::vector<std::string_view>& texts,
                                                 std::string_view noun) {
  constexpr std::string_view kDigits = "0123456789";
  std::string shared;
  std::vector<std::vector<Value>> columns;
  for (std::size_t run = 0; run < texts.size(); ++run) {
    std::string skeleton;
    std::size_t column = 0;
    for (std::string_view rest = texts[run]; !rest.empty();) {
      const std::size_t start = std::min(rest.find_first_of(kDigits), rest.size());
      const std::size_t end = std::min(rest.find_first_not_of(kDigits, start), rest.size());
      skeleton.append(rest.substr(0, start)).append(start < end ? "0" : "");
      if (start < end && column == columns.size()) columns.emplace_back();
      if (start < end) {
        const std::size_t first = std::min(rest.find_first_not_of('0', start), end - 1);
        columns[column++].push_back(number_or_text(rest.substr(first, end - first)));
      }
      rest.remove_prefix(end);
    }
    if (run == 0) shared = skeleton;
    if (skeleton != shared) return std::nullopt;
  }
  std::vector<Parameter> varying;
  for (const std::vector<Value>& column : columns) {
    Parameter found = make_parameter(fmt::format("{} {}", noun, varying.size() + 1), column.size(),
                                     [&](std::size_t run) -> const Value& { return column[run]; });
    if (found.values.size() > 1) varying.push_back(std::move(found));
  }
  return varying;
}

// A profile that Perfloom recorded knows its size only from the command line.
std::vector<Parameter> from_arguments(const RegionEnsemble& ensemble, const RunList& runs) {
  const auto key = ensemble.keys.find(metadata::kCommand);
  if (!key) return {};
  std::vector<std::string_view> texts;
  std::vector<Value> values;
  for (const RegionRun* run : runs) {
    const auto* command = std::get_if<std::string>(run->setting(*key));
    const std::string_view text = command != nullptr ? std::string_view(*command) : "";
    values.emplace_back(
        std::string(texts.emplace_back(trimmed(text.substr(std::min(text.find(' '), text.size()))))));
  }
  auto numbers = numbers_in(texts, "argument number");
  // The digits on the two sides of a decimal point are no numbers of their own.
  const auto has_fraction = [](std::string_view text) {
    return std::adjacent_find(text.begin(), text.end(),
                              [](char a, char b) { return a == '.' && b >= '0' && b <= '9'; }) != text.end();
  };
  if (numbers && std::none_of(texts.begin(), texts.end(), has_fraction)) return std::move(*numbers);
  return {
      make_parameter("arguments", runs.size(), [&](std::size_t run) -> const Value& { return values[run]; })};
}

std::vector<Parameter> candidates(const RegionEnsemble& ensemble, const RunList& runs) {
  std::vector<const Value*> first(ensemble.keys.size());
  std::vector<std::size_t> uses(ensemble.keys.size());
  std::vector<char> varies(ensemble.keys.size());
  for (const RegionRun* run : runs) {
    for (const Setting* setting : run->settings) {
      const Value*& seen = first[setting->key];
      if (seen == nullptr) seen = &setting->value;
      if (varies[setting->key] == 0 && seen != &setting->value && *seen != setting->value)
        varies[setting->key] = 1;
      ++uses[setting->key];
    }
  }
  std::vector<Parameter> found;
  for (Dictionary::Id key = 0; key < first.size(); ++key) {
    if (first[key] == nullptr || (varies[key] == 0 && uses[key] == runs.size()) ||
        differs_between_repeats(ensemble.keys[key]))
      continue;
    Parameter parameter = from_key(ensemble, runs, key);
    if (parameter.values.size() > 1 && !is_measured(parameter)) found.push_back(std::move(parameter));
  }
  const auto preference = [&](const Parameter& parameter) {
    const auto& fields = ensemble.path_fields;
    const std::string& name = parameter.name;
    const bool is_usual = name == "variant" || name == "tuning" || name == "compiler" ||
                          name == metadata::kProgram || name == "executable";
    const bool is_partial = std::holds_alternative<std::monostate>(parameter.values.back());
    std::size_t letters = 0;
    for (const Value& value : parameter.values) letters = std::max(letters, text_of(cell_of(value)).size());
    return std::tuple(std::find(fields.begin(), fields.end(), name) - fields.begin(),
                      name != metadata::kRanks, !is_usual, is_partial, !parameter.is_numeric(),
                      parameter.is_numeric() ? -static_cast<std::ptrdiff_t>(parameter.values.size())
                                             : static_cast<std::ptrdiff_t>(letters),
                      name);
  };
  std::vector<std::pair<decltype(preference(found.front())), std::size_t>> order;
  order.reserve(found.size());
  for (const Parameter& parameter : found) order.emplace_back(preference(parameter), order.size());
  std::sort(order.begin(), order.end());
  std::vector<Parameter> sorted;
  sorted.reserve(order.size());
  for (const auto& item : order) sorted.push_back(std::move(found[item.second]));
  for (Parameter& parameter : from_arguments(ensemble, runs)) sorted.push_back(std::move(parameter));
  return sorted;
}

// A study over the total size often records only the size per rank, whose values form no grid. The total is
// then in the folders' names.
void prefer_folder_numbers(std::vector<Parameter>& chosen, std::size_t fixed, const Partition& all,
                           const RunList& runs) {
  std::vector<std::string_view> folders;
  for (const RegionRun* run : runs)
    folders.push_back(std::string_view(run->path).substr(0, run->path.rfind('/') + 1));
  for (Parameter& guess : numbers_in(folders, "folder number").value_or(std::vector<Parameter>())) {
    for (std::size_t replaced = fixed; replaced < chosen.size(); ++replaced) {
      if (!chosen[replaced].is_numeric() || chosen[replaced].name == metadata::kRanks ||
          4 * guess.values.size() > 3 * chosen[replaced].values.size())
        continue;
      Partition other(runs.size());
      for (std::size_t at = 0; at < chosen.size(); ++at)
        other = other.refined(at == replaced ? guess : chosen[at]);
      if (other.count != all.count || all.refined(guess).count != all.count) continue;
      guess.is_guess = true;
      chosen[replaced] = std::move(guess);
      break;
    }
  }
}

}  // namespace

bool Parameter::is_numeric() const {
  return std::all_of(values.begin(), values.end(), [](const Value& value) {
    return std::isfinite(exact_number(cell_of(value)).value_or(NAN));
  });
}

double Parameter::number(std::uint32_t level) const {
  return static_cast<double>(exact_number(cell_of(values[level])).value_or(NAN));
}

std::string Parameter::text(std::uint32_t level) const {
  std::string shown;
  // Compiler flags come with runs of spaces.
  for (const char c : text_of(cell_of(values[level]))) {
    if (c != ' ' || !shown.ends_with(' ')) shown += c;
  }
  return trimmed(shown).empty() ? "(none)" : std::string(trimmed(shown));
}

Partition Partition::refined(const Parameter& parameter) const {
  std::vector<std::pair<std::uint64_t, std::uint32_t>> order(of_run.size());
  for (std::uint32_t run = 0; run < order.size(); ++run)
    order[run] = {std::uint64_t{of_run[run]} << 32 | parameter.of_run[run], run};
  std::sort(order.begin(), order.end());
  Partition finer(of_run.size());
  for (std::size_t at = 1; at < order.size(); ++at) {
    finer.count += order[at].first != order[at - 1].first ? 1 : 0;
    finer.of_run[order[at].second] = static_cast<std::uint32_t>(finer.count - 1);
  }
  return finer;
}

RunList complete_profiles(const RegionEnsemble& ensemble) {
  RunList runs;
  for (const RegionRun& run : ensemble.runs) {
    if (run.is_complete && !run.is_benchmark) runs.push_back(&run);
  }
  return runs;
}

Parameter parameter_named(const RegionEnsemble& ensemble, const RunList& runs, const std::string& name) {
  if (const auto key = ensemble.keys.find(name)) return from_key(ensemble, runs, *key);
  std::vector<std::string> names;
  for (const Dictionary::Id key : ensemble.used_keys()) names.push_back(ensemble.keys[key]);
  throw Error("the runs have no metadata '{}'. {}", name, suggest_names(name, names));
}

std::vector<Parameter> find_parameters(const RegionEnsemble& ensemble, const RunList& runs,
                                       std::vector<Parameter> first,
                                       const std::vector<std::string>& repeats) {
  std::vector<Parameter> chosen = std::move(first);
  const std::size_t fixed = chosen.size();
  Partition all(runs.size());
  for (const Parameter& parameter : chosen) all = all.refined(parameter);
  for (Parameter& candidate : candidates(ensemble, runs)) {
    if (std::count(repeats.begin(), repeats.end(), candidate.name) > 0) continue;
    Partition finer = all.refined(candidate);
    // In a weak scaling study the size follows from the ranks, yet the user named it.
    const bool is_named = fixed == 0 && std::count(ensemble.path_fields.begin(), ensemble.path_fields.end(),
                                                   candidate.name) > 0;
    if (finer.count == all.count && !is_named) continue;
    all = std::move(finer);
    chosen.push_back(std::move(candidate));
  }
  if (ensemble.path_fields.empty()) prefer_folder_numbers(chosen, fixed, all, runs);
  return chosen;
}

}  // namespace perfloom
