#include "bench/harness/options.hpp"

#include <getopt.h>

#include <algorithm>
#include <filesystem>
#include <functional>

#include "bench/text.hpp"

namespace perfloom::bench {

const char* const kUsage = R"(Measure transfers, and verify every byte of them
Usage: [mpirun -n N] perfloom bench GROUP [OPTIONS]

Groups:
  mpi      Point-to-point, one-sided, datatypes, collectives, overlap
  halo     SW4's and a general 3D halo exchange
  verify   Buffer life cycles as a pass/fail table, and a self-test
  host     Memory of the host: memcpy, bandwidth, latency, allocation
  gpu      Transfers between NUMA nodes and GPUs, and runtime costs

Options:
  --list               Print the cases, and why any cannot run here
  --filter REGEX       Run the cases whose names match
  --sizes 8:4M|16K,1M  Bytes; A:B doubles from A to B
  -o, --output FILE    Write .json (Google Benchmark's), .csv or .txt
  --iterations N       Take exactly N samples
  --precision PERCENT  Otherwise stop when the median is known this well [2]
  --budget SECONDS     or after this long on one size [0.05; host 0.25; halo 1]
  --repetitions N      Pool the samples of N fresh allocations [1]
  --timeout SECONDS    End the run when a transfer is stuck this long [30]
  --reuse-buffers      Resend unchanged data, as OSU does, and verify nothing
  --no-bind            Leave unbound ranks unbound
  --mpi NAME           The MPI, where the launcher does not tell
  --buffers A,B:C      host, pinned, device, managed, pool, virtual or staged;
                       B:C gives B to even ranks and C to odd ones [all]
  --gpu-aware yes|no   Whether the MPI takes device pointers [ask it]
  --cuda N, --numa N   Use these GPUs or NUMA nodes; may repeat
  --matrix-nodes N     Measure all pairs of the first N nodes [16]
  --grid X,Y,Z         The halo's whole grid [96 cubed for each rank]
  --ghost P            Its ghost width, and the depth of 3D faces [2]
  --components C       Its doubles for each point [3]

Comm|Scope's --benchmark_filter, _list_tests, _out, _out_format and _repetitions work too.

Example:
  mpirun -n 2 perfloom bench mpi --filter 'latency|bandwidth' -o mpi.json
)";

namespace {

using Text = const std::string&;

constexpr std::array kKinds{"host", "pinned", "device", "managed", "pool", "virtual", "staged"};
constexpr std::size_t kLargestSize = std::size_t{1} << 40;

std::vector<std::string> split(Text text, char separator) {
  std::vector<std::string> parts(1);
  for (const char c : text) c == separator ? void(parts.emplace_back()) : parts.back().push_back(c);
  return parts;
}

template <class Number>
Number number(Text text, Number least, Number most) {
  if (const std::optional<Number> value = number_within(text, least, most)) return *value;
  throw Refusal("'", text, "' is not a ", std::is_integral_v<Number> ? "whole " : "", "number from ", least,
                " to ", most);
}

std::size_t positive(Text text, std::size_t most) { return number<std::size_t>(text, 1, most); }

std::string lower_case(std::string text) {
  std::transform(text.begin(), text.end(), text.begin(), [](unsigned char c) { return std::tolower(c); });
  return text;
}

std::size_t size(Text text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::string suffix = lower_case(text.substr(digits));
  const std::size_t power = suffix.empty() ? 0 : std::string_view(" kmgt").find(suffix[0]);
  if (digits == 0 || power == std::string::npos || (suffix.size() > 1 && suffix.substr(1) != "ib"))
    throw Refusal("'", text, "' is not a size such as 512, 16K, 4M or 1G");
  return number<std::size_t>(text.substr(0, digits), 0, kLargestSize >> 10 * power) << 10 * power;
}

std::vector<std::size_t> sizes(Text text) {
  std::vector<std::size_t> all;
  for (Text item : split(text, ',')) {
    const std::vector<std::string> ends = split(item, ':');
    if (ends.size() > 2 || size(ends.front()) > size(ends.back()))
      throw Refusal("'", item, "' is not a rising range such as 8:4M");
    for (const std::size_t bytes : sizes_from(size(ends.front()), size(ends.back()))) all.push_back(bytes);
  }
  std::sort(all.begin(), all.end());
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

void add_buffers(Text text, std::vector<Ends>& buffers) {
  for (Text item : split(text, ',')) {
    const std::vector<std::string> ends = split(item, ':');
    if (ends.size() > 2) throw Refusal("'", item, "' names more than two ends");
    const Ends added{BufferKind(choice(ends.front(), kKinds)), BufferKind(choice(ends.back(), kKinds))};
    if (std::none_of(buffers.begin(), buffers.end(),
                     [&](Ends other) { return other.name() == added.name(); }))
      buffers.push_back(added);
  }
}

void add_ids(Text text, std::vector<int>& ids) {
  for (Text item : split(text, ',')) ids.push_back(number(item, 0, 4095));
}

std::array<std::size_t, 3> grid(std::string text) {
  std::replace(text.begin(), text.end(), 'x', ',');
  const std::vector<std::string> sides = split(text, ',');
  if (sides.size() != 3) throw Refusal("it takes three numbers, such as 601,601,341");
  return {positive(sides[0], 1 << 17), positive(sides[1], 1 << 17), positive(sides[2], 1 << 17)};
}

struct Flag {
  std::vector<const char*> names;
  int argument;
  std::function<void(Text)> take;
};

std::vector<Flag> flags_of(Options& to) {
  const auto with = [](std::vector<const char*> names, std::function<void(Text)> take) {
    return Flag{std::move(names), required_argument, std::move(take)};
  };
  const auto toggle = [](const char* name, bool& setting, bool value) {
    return Flag{{name}, no_argument, [&setting, value](Text /*none*/) { setting = value; }};
  };
  return {
      with({"output"}, [&](Text text) { to.output = text, to.table_on_stdout = false; }),
      toggle("help", to.help, true),
      toggle("list", to.list, true),
      toggle("reuse-buffers", to.reuse_buffers, true),
      toggle("no-bind", to.bind, false),
      {{"benchmark_list_tests"},
       optional_argument,
       [&](Text text) { to.list = text != "false" && text != "0"; }},
      with({"filter"}, [&](Text text) { to.filter = text, to.filter_excludes = false; }),
      with({"benchmark_filter"},
           [&](Text text) {
             to.filter_excludes = text.starts_with('-');
             to.filter = text == "all" ? "" : text.substr(to.filter_excludes ? 1 : 0);
           }),
      with({"sizes"}, [&](Text text) { to.sizes = sizes(text); }),
      with({"benchmark_out"}, [&](Text text) { to.output = text; }),
      with({"benchmark_out_format"}, [&](Text text) { to.output_format = text == "console" ? "txt" : text; }),
      with({"iterations"}, [&](Text text) { to.iterations = positive(text, 10'000'000); }),
      with({"repetitions", "benchmark_repetitions"},
           [&](Text text) { to.repetitions = positive(text, 1000); }),
      with({"precision"}, [&](Text text) { to.precision = number(text, 0.0, 100.0) / 100; }),
      with({"budget"}, [&](Text text) { to.budget_seconds = number(text, 0.0, 3600.0); }),
      with({"timeout"}, [&](Text text) { to.timeout_seconds = number(text, 1.0, 86400.0); }),
      with({"mpi"}, [](Text /*name*/) {}),  // has already chosen this program
      with({"buffers"}, [&](Text text) { add_buffers(text, to.buffers); }),
      with({"gpu-aware"},
           [&](Text text) {
             choice(to.gpu_aware = text, std::array{"auto", "yes", "no"});
           }),
      with({"cuda", "gpu"}, [&](Text text) { add_ids(text, to.gpus); }),
      with({"numa"}, [&](Text text) { add_ids(text, to.numa_nodes); }),
      with({"matrix-nodes"}, [&](Text text) { to.matrix_nodes = number<std::size_t>(text, 0, 512); }),
      // These two come from `perfloom replay`, which has read a profile.
      with({"plan-from"}, [&](Text text) { to.plan_path = text; }),
      with({"refuse"}, [&](Text text) { to.refusal = text; }),
      with({"grid"}, [&](Text text) { to.grid = grid(text); }),
      with({"ghost"}, [&](Text text) { to.ghost = positive(text, 64); }),
      with({"components"}, [&](Text text) { to.components = positive(text, 256); }),
  };
}

// Returns the words that are no options.
std::vector<std::string> take_flags(std::vector<std::string>& words, const std::vector<Flag>& flags) {
  constexpr int kFirstLong = 256;
  std::vector<option> table;
  for (std::size_t index = 0; index < flags.size(); ++index) {
    for (const char* name : flags[index].names)
      table.push_back({name, flags[index].argument, nullptr, kFirstLong + static_cast<int>(index)});
  }
  table.push_back({});
  std::vector<char*> arguments(words.size());
  std::transform(words.begin(), words.end(), arguments.begin(),
                 [](std::string& word) { return word.data(); });
  const auto count = static_cast<int>(arguments.size());
  optind = 0;
  for (int found = 0; (found = getopt_long(count, arguments.data(), ":o:h", table.data(), nullptr)) != -1;) {
    const char* last_word = arguments[static_cast<std::size_t>(optind - 1)];
    if (found == ':') throw Refusal(last_word, " needs a value");
    if (found == '?') {
      const bool is_short = optopt > 0 && optopt < kFirstLong;
      throw Refusal(is_short ? cat('-', static_cast<char>(optopt)) : last_word,
                    " is not an option. See `perfloom bench --help`.");
    }
    const Flag& flag =
        flags[static_cast<std::size_t>(found >= kFirstLong ? found - kFirstLong : int{found == 'h'})];
    try {
      flag.take(optarg != nullptr ? optarg : "");
    } catch (const Refusal& refusal) {
      throw Refusal("--", flag.names.front(), ": ", refusal.what());
    }
  }
  return {arguments.begin() + optind, arguments.end()};
}

void settle_output(Options& options) {
  if (options.output.empty()) return;
  const std::string extension = std::filesystem::path(options.output).extension().string().erase(0, 1);
  const bool follows_google = options.table_on_stdout;  // whose default is JSON under any name
  if (options.output_format.empty()) {
    options.output_format = lower_case(extension);
    if (extension.empty() || (follows_google && options.output_format != "csv"))
      options.output_format = "json";
  }
  if (options.output_format != "json" && options.output_format != "csv" && options.output_format != "txt")
    throw Refusal("results cannot be written as '", options.output_format,
                  "'. Name a .json, .csv or .txt file.");
}

void settle_replay(const std::vector<std::string>& words, Options& options) {
  if (words.size() != 2) throw Refusal("name one plan to replay. See `perfloom replay --help`.");
  options.group = words[0];
  options.plan_name = words[1];
  if (options.plan_path.empty()) options.plan_path = options.plan_name;
  if (options.buffers.empty()) add_buffers("host", options.buffers);
  if (options.buffers.size() > 1) throw Refusal("--buffers: a replay takes one kind. Run it once for each.");
  if (options.list || options.reuse_buffers || !options.filter.empty() || !options.sizes.empty())
    throw Refusal("--list, --filter, --sizes and --reuse-buffers do not apply to a replay");
  if (options.budget_seconds < 0) options.budget_seconds = 3;
  settle_output(options);
  std::error_code unknown;
  if (std::filesystem::equivalent(options.output, options.plan_name, unknown))
    throw Refusal("-o ", options.output, " would overwrite what is replayed. Choose another name.");
}

}  // namespace

const char* name_of(BufferKind kind) { return kKinds.at(static_cast<std::size_t>(kind)); }

std::string Ends::name() const {
  return even == odd ? name_of(even) : cat(name_of(even), "-to-", name_of(odd));
}

std::vector<std::size_t> sizes_from(std::size_t first, std::size_t last, std::size_t factor) {
  std::vector<std::size_t> all;
  for (std::size_t bytes = first; bytes <= last; bytes = std::max<std::size_t>(1, factor * bytes))
    all.push_back(bytes);
  return all;
}

Options parse_options(std::vector<std::string> words) {
  Options options;
  const std::vector<std::string> rest = take_flags(words, flags_of(options));
  if (options.help) return options;
  if (!rest.empty() && rest.front() == "replay") {
    settle_replay(rest, options);
    return options;
  }
  constexpr std::array kGroups{"mpi", "halo", "verify", "host", "gpu"};
  if (rest.size() != 1)
    throw Refusal("name one group of benchmarks: ", joined(kGroups, ", "), ". See `perfloom bench --help`.");
  choice(options.group = rest.front(), kGroups);
  if (!options.sizes.empty() && (options.group == "halo" || options.group == "verify"))
    throw Refusal("--sizes does not apply to ", options.group,
                  options.group == "halo" ? ", which takes --grid" : "");
  if (options.reuse_buffers && options.group == "verify")
    throw Refusal("--reuse-buffers would leave nothing to verify");
  settle_output(options);
  // Groups with fewer results can afford more for each.
  if (options.budget_seconds < 0)
    options.budget_seconds = options.group == "halo" ? 1 : options.group == "host" ? 0.25 : 0.05;
  if (options.buffers.empty()) add_buffers(joined(kKinds, ","), options.buffers);
  return options;
}

}  // namespace perfloom::bench
