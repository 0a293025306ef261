#include "model/parameters.hpp"

#include "model/error.hpp"
#include "model/names.hpp"
#include "model/text.hpp"

namespace perfloom {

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

Partition::Partition(std::size_t runs, const std::vector<Parameter>& parameters, std::size_t except)
    : of_run(runs) {
  for (std::size_t at = 0; at < parameters.size(); ++at) {
    if (at != except) *this = refined(parameters[at]);
  }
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

Parameter make_parameter(std::string name, std::size_t runs,
                         const std::function<const Value&(std::size_t)>& value_of) {
  const auto before = [](const Value* left, const Value* right) {
    return left != right && std::is_lt(sort_order(cell_of(*left), cell_of(*right)));
  };
  std::map<const Value*, std::uint32_t, decltype(before)> levels;
  std::vector<const std::uint32_t*> of_run(runs);
  const Value* last = nullptr;  // neighbouring runs share most settings
  for (std::size_t run = 0; run < runs; ++run) {
    const Value* value = &value_of(run);
    of_run[run] = value == last ? of_run[run - 1] : &levels.try_emplace(value).first->second;
    last = value;
  }
  Parameter parameter{std::move(name)};
  for (auto& [value, level] : levels) {
    level = static_cast<std::uint32_t>(parameter.values.size());
    parameter.values.push_back(*value);
  }
  parameter.of_run.reserve(runs);
  for (const std::uint32_t* level : of_run) parameter.of_run.push_back(*level);
  return parameter;
}

Parameter parameter_named(const RegionEnsemble& ensemble, const RunList& runs, const std::string& name) {
  const auto key = ensemble.keys.find(name);
  if (!key) {
    std::vector<std::string> names;
    for (const Dictionary::Id used : ensemble.used_keys()) names.push_back(ensemble.keys[used]);
    throw Error("the runs have no metadata '{}'. {}", name, suggest_names(name, names));
  }
  const Value missing;
  return make_parameter(name, runs.size(), [&](std::size_t run) -> const Value& {
    const Value* value = runs[run]->setting(*key);
    return value != nullptr ? *value : missing;
  });
}

std::optional<std::vector<Parameter>> numbers_in(const std::vector<std::string_view>& texts,
                                                 std::string_view noun) {
  constexpr std::string_view kDigits = "0123456789";
  std::string shared;
  std::vector<std::vector<Value>> columns;
  for (std::size_t run = 0; run < texts.size(); ++run) {
    std::string skeleton;
    std::string_view rest = texts[run];
    for (std::size_t column = 0, start = 0; (start = rest.find_first_of(kDigits)) != std::string_view::npos;
         ++column) {
      skeleton.append(rest.substr(0, start)).push_back('0');
      rest.remove_prefix(start);
      while (rest.size() > 1 && rest[0] == '0' && kDigits.find(rest[1]) != std::string_view::npos)
        rest.remove_prefix(1);
      std::string_view number = rest.substr(0, rest.find_first_not_of("0123456789."));
      number = number.substr(0, number.find_last_of(kDigits) + 1);
      if (column == columns.size()) columns.emplace_back();
      columns[column].push_back(setting_value(noun, number));
      rest.remove_prefix(number.size());
    }
    skeleton += rest;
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

}  // namespace perfloom
