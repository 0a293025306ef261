#include "io/path_fields.hpp"

#include <charconv>
#include <filesystem>

#include "model/error.hpp"

namespace perfloom {
namespace {

template <class Number>
std::optional<Value> read_as(const std::string& text) {
  Number number{};
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, number);
  return parsed.ec == std::errc() && parsed.ptr == end ? std::optional<Value>(number) : std::nullopt;
}

// "1.1" and "1.10" are versions, not numbers.
void make_numbers(std::map<std::string, Value>& values) {
  std::map<std::string, Value> numbers;
  std::set<Value> distinct;
  for (const auto& item : values) {
    const std::string& text = item.first;
    std::optional<Value> number = read_as<std::int64_t>(text);
    if (!number && text.find_first_not_of("0123456789.e+-") == std::string::npos &&
        text.find_first_of(".e") != std::string::npos) {
      number = read_as<double>(text);
      if (number && !distinct.insert(*number).second) return;
    }
    if (!number) return;
    numbers[text] = *number;
  }
  values = std::move(numbers);
}

}  // namespace

PathPattern::PathPattern(std::string_view pattern) : literals_(1) {
  const auto refuse = [&](const char* cause) {
    return Error("--path-fields '{}': {}. An example is 'run_{{ranks}}_{{size}}'.", pattern, cause);
  };
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == '}') throw refuse("a } has no {");
    if (pattern[at] != '{' && pattern[at] != '*') {
      literals_.back() += pattern[at];
      continue;
    }
    if (!names_.empty() && literals_.back().empty()) throw refuse("nothing stands between two fields");
    std::string name;
    if (pattern[at] == '{') {
      const std::size_t end = pattern.find('}', at);
      if (end == std::string_view::npos || end == at + 1) throw refuse("a { lacks its name or its }");
      name = pattern.substr(at + 1, end - at - 1);
      if (std::count(names_.begin(), names_.end(), name) > 0) throw refuse("two fields have one name");
      at = end;
    }
    names_.push_back(std::move(name));
    literals_.emplace_back();
  }
  if (!pattern.empty() && names_.empty()) throw refuse("it names no field");
  if (!pattern.empty()) folder_ = std::filesystem::current_path().string() + "/";
}

// A field stays within one name, and is as short as the text after it allows.
std::optional<PathPattern::Match> PathPattern::match_at(std::string_view rest) const {
  if (!rest.starts_with(literals_.front())) return std::nullopt;
  rest.remove_prefix(literals_.front().size());
  Match fields;
  fields.reserve(names_.size());
  for (std::size_t field = 0; field < names_.size(); ++field) {
    const std::string& after = literals_[field + 1];
    const std::size_t slash = rest.find('/');
    std::size_t end = rest.find(after, names_[field].empty() ? 0 : 1);
    if (after.empty()) end = slash != std::string_view::npos ? slash : std::min(rest.rfind('.'), rest.size());
    if (end == std::string_view::npos || end > slash || (end == 0 && !names_[field].empty()))
      return std::nullopt;
    fields.push_back(rest.substr(0, end));
    rest.remove_prefix(end + after.size());
  }
  return fields;
}

// The match nearest to the file holds, in the path as given or else in the whole one.
std::optional<std::vector<std::string>> PathPattern::match(const std::string& path) const {
  for (std::size_t end = path.size(); end > 0;) {
    const std::size_t start = end > 1 ? path.rfind('/', end - 2) + 1 : 0;
    const std::size_t last = literals_.front().empty() ? start + 1 : end;
    for (std::size_t at = start; at < last; ++at) {
      if (at > start && path[at] != literals_.front().front()) continue;
      if (const auto fields = match_at(std::string_view(path).substr(at)))
        return std::vector<std::string>(fields->begin(), fields->end());
    }
    end = start;
  }
  return path.starts_with('/') ? std::nullopt
                               : match(std::filesystem::path(folder_ + path).lexically_normal());
}

void PathPattern::add_fields(Ensemble& ensemble) const {
  if (names_.empty()) return;
  RegionEnsemble& regions = *ensemble.regions;
  std::vector<std::vector<std::string>> texts;
  texts.reserve(regions.runs.size());
  for (const RegionRun& run : regions.runs)
    texts.push_back(match(run.path).value_or(std::vector<std::string>(names_.size())));
  for (std::size_t field = 0; field < names_.size(); ++field) {
    if (names_[field].empty()) continue;
    regions.path_fields.push_back(names_[field]);
    std::map<std::string, Value> values;
    for (const auto& run : texts) values.try_emplace(run[field], run[field]);
    make_numbers(values);
    std::unordered_map<std::string_view, const Setting*> settings;
    for (const auto& [text, value] : values) settings[text] = regions.add_setting(names_[field], value);
    auto other = ensemble.runs.begin();
    for (std::size_t run = 0; run < texts.size(); ++run) {
      const Setting* setting = regions.runs[run].settings.emplace_back(settings[texts[run][field]]);
      if (!regions.runs[run].is_caliper) (other++)->metadata[names_[field]] = setting->value;
    }
  }
}

}  // namespace perfloom
