#include "model/parameter_search.hpp"

#include <numeric>

#include "model/names.hpp"
#include "model/text.hpp"

namespace perfloom {
namespace {

bool matches_any(const std::string& key, std::initializer_list<const char*> patterns) {
  const std::string name = lower_case(key);
  return std::any_of(patterns.begin(), patterns.end(),
                     [&](const char* pattern) { return matches_pattern(name, pattern); });
}

bool differs_between_repeats(const std::string& key) {
  return is_personal(key) || matches_any(key, {"date",
                                               "*_date",
                                               "launchda??",
                                               "launchday",
                                               "launch*time",
                                               "start",
                                               "*timestamp*",
                                               "*elapsed*",
                                               "wall*time",
                                               "cputime",
                                               "systime",
                                               "runtime",
                                               "figure_of_merit",
                                               "fom",
                                               "host",
                                               "hostname",
                                               "hostlist",
                                               "*nodelist",
                                               "machine_build",
                                               "cmdline",
                                               "command",
                                               "libraries",
                                               "*directory",
                                               "*_dir",
                                               "outdir",
                                               "executablepath",
                                               "output",
                                               "out*file",
                                               "*job?id",
                                               "*jobid",
                                               "*step?id",
                                               "*stepid",
                                               "pid",
                                               "mpi.rank",
                                               "*seed",
                                               "trial",
                                               "rep",
                                               "repeat",
                                               "repetition",
                                               "run?id",
                                               "run",
                                               "cali.*",
                                               "spot.*",
                                               "spot:*",
                                               "opts:*",
                                               "caliper.config",
                                               "tool"});
}

bool is_path_field(const RegionEnsemble& ensemble, const std::string& name) {
  return std::count(ensemble.path_fields.begin(), ensemble.path_fields.end(), name) > 0;
}

// People choose values that lie well apart, or evenly. Any others may be results, such as a peak of memory.
bool looks_chosen(const Parameter& parameter) {
  constexpr double kApart = 1.2;
  bool are_apart = true;
  bool are_even = parameter.values.size() > 2 &&
                  (parameter.values.size() < parameter.of_run.size() || parameter.number(0) < 100);
  for (std::uint32_t level = 1; level < parameter.values.size(); ++level) {
    const double step = parameter.number(level) - parameter.number(level - 1);
    are_apart &= step >= (kApart - 1) * std::abs(parameter.number(level - 1));
    are_even &= std::abs(step / (parameter.number(1) - parameter.number(0)) - 1) < 1e-6;
  }
  return are_apart || are_even;
}

struct Candidate {
  Parameter parameter;
  bool is_doubtful;
};

std::vector<Dictionary::Id> varying_keys(const RegionEnsemble& ensemble, const RunList& runs) {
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
  std::vector<Dictionary::Id> keys;
  for (Dictionary::Id key = 0; key < first.size(); ++key) {
    const bool is_stray = 100 * uses[key] < runs.size();
    if (!is_stray && (varies[key] != 0 || uses[key] != runs.size()) &&
        !differs_between_repeats(ensemble.keys[key]))
      keys.push_back(key);
  }
  return keys;
}

// The likeliest first.
std::vector<Candidate> candidates(const RegionEnsemble& ensemble, const RunList& runs) {
  std::vector<std::string> usual = ensemble.path_fields;
  usual.insert(usual.end(), {metadata::kRanks, metadata::kProgram, "executable", "variant", "tuning",
                             "compiler", "cluster"});
  std::map<std::tuple<std::ptrdiff_t, bool, bool, bool, std::ptrdiff_t, std::string>, Candidate> ordered;
  for (const Dictionary::Id key : varying_keys(ensemble, runs)) {
    Parameter parameter = parameter_named(ensemble, runs, ensemble.keys[key]);
    if (parameter.values.size() < 2) continue;
    const auto place = std::find(usual.begin(), usual.end(), parameter.name);
    const bool is_numeric = parameter.is_numeric();
    const bool is_doubtful = place == usual.end() && is_numeric && !looks_chosen(parameter);
    const bool is_partial = std::holds_alternative<std::monostate>(parameter.values.back());
    // The finest of the numbers that were chosen, since others follow from it; the coarsest of those in
    // doubt; the shortest text.
    std::ptrdiff_t order = is_doubtful ? std::ssize(parameter.values) : -std::ssize(parameter.values);
    for (std::uint32_t level = 0; !is_numeric && level < parameter.values.size(); ++level)
      order = std::max(order, std::ssize(parameter.text(level)));
    std::tuple preference(place - usual.begin(), is_doubtful, is_partial, !is_numeric, order, parameter.name);
    ordered.emplace(std::move(preference), Candidate{std::move(parameter), is_doubtful});
  }
  std::vector<Candidate> sorted;
  sorted.reserve(ordered.size());
  for (auto& item : ordered) sorted.push_back(std::move(item.second));
  return sorted;
}

// The words after the program's name: each number that varies, or else all of them as one text.
std::vector<Parameter> from_arguments(const RegionEnsemble& ensemble, const RunList& runs, const char* name,
                                      const char* separators) {
  const auto key = ensemble.keys.find(name);
  if (!key) return {};
  std::vector<std::string_view> texts;
  for (const RegionRun* run : runs) {
    const auto* command = std::get_if<std::string>(run->setting(*key));
    const std::string_view text = command != nullptr ? std::string_view(*command) : "";
    texts.push_back(text.substr(std::min(text.find_first_of(separators), text.size() - 1) + 1));
  }
  if (auto numbers = numbers_in(texts, "argument number")) return std::move(*numbers);
  std::vector<Value> values;
  values.reserve(texts.size());
  for (const std::string_view text : texts) values.emplace_back(std::string(text));
  return {
      make_parameter("arguments", runs.size(), [&](std::size_t run) -> const Value& { return values[run]; })};
}

// Whether runs that a partition calls repeats take about the same time.
class RepeatTest {
 public:
  RepeatTest(const RegionEnsemble& ensemble, const RunList& runs) {
    const MetricColumn seconds = ensemble.column(kExclusiveSeconds);
    for (const RegionRun* run : runs) {
      double total = 0;
      for (std::size_t row = 0; row < run->data.rows.size(); ++row) total += std::fmax(seconds(*run, row), 0);
      logarithms_.push_back(std::log(std::max(total, 1e-9)));
    }
  }

  bool operator()(const Partition& partition) const {
    constexpr double kMostDeviation = 0.12;
    std::vector<double> sums(partition.count);
    std::vector<double> counts(partition.count);
    for (std::size_t run = 0; run < logarithms_.size(); ++run) {
      sums[partition.of_run[run]] += logarithms_[run];
      ++counts[partition.of_run[run]];
    }
    double squares = 0;
    for (std::size_t run = 0; run < logarithms_.size(); ++run)
      squares += std::pow(logarithms_[run] - sums[partition.of_run[run]] / counts[partition.of_run[run]], 2);
    return squares <=
           kMostDeviation * kMostDeviation * static_cast<double>(logarithms_.size() - partition.count);
  }

 private:
  std::vector<double> logarithms_;
};

// A study over the total size often records only the size per rank, whose values form no grid.
void prefer_folder_numbers(std::vector<Parameter>& chosen, std::size_t fixed, const RunList& runs) {
  const Partition all(runs.size(), chosen);
  std::vector<std::string_view> folders;
  for (const RegionRun* run : runs)
    folders.push_back(std::string_view(run->path).substr(0, run->path.rfind('/') + 1));
  for (Parameter& guess : numbers_in(folders, "folder number").value_or(std::vector<Parameter>())) {
    for (std::size_t replaced = fixed; replaced < chosen.size(); ++replaced) {
      if (!chosen[replaced].is_numeric() || chosen[replaced].name == metadata::kRanks ||
          4 * guess.values.size() > 3 * chosen[replaced].values.size())
        continue;
      if (Partition(runs.size(), chosen, replaced).refined(guess).count != all.count ||
          all.refined(guess).count != all.count)
        continue;
      guess.is_guess = true;
      chosen[replaced] = std::move(guess);
      break;
    }
  }
}

// As the size is in a weak scaling study, or the second coordinate of points that were drawn at random.
bool is_second_axis(const Parameter& other, const Parameter& axis) {
  constexpr std::size_t kLeastScattered = 12;
  if (!other.is_numeric() || other.name == axis.name ||
      matches_any(other.name, {"jobsize", "mpi.world.size"}))
    return false;
  if (axis.name == metadata::kRanks && matches_any(other.name, {"*size*"})) return true;
  const auto last = static_cast<std::uint32_t>(other.values.size() - 1);
  if (other.values.size() < kLeastScattered || 2 * other.values.size() < axis.values.size() ||
      other.number(last) < 2 * other.number(0))
    return false;
  double agreement = 0;
  for (std::size_t run = 0; run < axis.of_run.size(); ++run)
    agreement += (2 * std::size_t{other.of_run[run]} > last) ==
                         (2 * std::size_t{axis.of_run[run]} >= axis.values.size())
                     ? 1
                     : -1;
  return std::abs(agreement) < 0.6 * static_cast<double>(axis.of_run.size());
}

}  // namespace

std::vector<Parameter> find_parameters(const RegionEnsemble& ensemble, const RunList& runs,
                                       std::vector<Parameter> first,
                                       const std::vector<std::string>& repeats) {
  constexpr std::size_t kMostDoubtful = 12;
  std::vector<Parameter> chosen = std::move(first);
  const bool has_first = !chosen.empty();
  Partition all(runs.size(), chosen);
  const auto is_wanted = [&](const Parameter& parameter) {
    return std::count(repeats.begin(), repeats.end(), parameter.name) == 0;
  };
  const auto add = [&](Parameter& parameter, bool even_if_implied) {
    Partition finer = all.refined(parameter);
    if (!is_wanted(parameter) || (finer.count == all.count && !even_if_implied)) return;
    all = std::move(finer);
    chosen.push_back(std::move(parameter));
  };
  std::vector<Parameter> doubtful;
  for (Candidate& candidate : candidates(ensemble, runs)) {
    if (candidate.is_doubtful) doubtful.push_back(std::move(candidate.parameter));
    if (!candidate.is_doubtful)
      add(candidate.parameter, !has_first && is_path_field(ensemble, candidate.parameter.name));
  }
  for (Parameter& argument : from_arguments(ensemble, runs, metadata::kCommand, " ")) add(argument, false);

  // What is in doubt counts only where the times need it. Caliper's command line often names the repeat's
  // output too.
  const RepeatTest are_repeats(ensemble, runs);
  if (are_repeats(all)) return chosen;
  const std::size_t certain = chosen.size();
  const auto add_in_doubt = [&](std::vector<Parameter> parameters) {
    for (Parameter& parameter : parameters) {
      if (chosen.size() < certain + kMostDoubtful && is_wanted(parameter) &&
          all.refined(parameter).count > all.count)
        chosen.push_back(std::move(parameter));
    }
  };
  add_in_doubt(std::move(doubtful));
  if (!are_repeats(Partition(runs.size(), chosen)))
    add_in_doubt(from_arguments(ensemble, runs, "cmdline", ", "));
  const std::size_t finest = Partition(runs.size(), chosen).count;
  for (std::size_t at = chosen.size(); at-- > certain;) {
    const Partition without(runs.size(), chosen, at);
    if (without.count == finest || are_repeats(without))
      chosen.erase(chosen.begin() + static_cast<std::ptrdiff_t>(at));
  }
  return chosen;
}

void improve_axes(const RegionEnsemble& ensemble, const RunList& runs, std::vector<Parameter>& parameters,
                  std::size_t fixed) {
  if (ensemble.path_fields.empty()) prefer_folder_numbers(parameters, fixed, runs);
  if (std::count_if(parameters.begin(), parameters.end(), std::mem_fn(&Parameter::is_numeric)) != 1) return;
  const Parameter& axis =
      *std::find_if(parameters.begin(), parameters.end(), std::mem_fn(&Parameter::is_numeric));
  const Partition all(runs.size(), parameters);
  for (Candidate& candidate : candidates(ensemble, runs)) {
    if (is_second_axis(candidate.parameter, axis) && all.refined(candidate.parameter).count == all.count)
      return parameters.push_back(std::move(candidate.parameter));
  }
}

}  // namespace perfloom
