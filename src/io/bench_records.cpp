#include <set>

#include "format/bench_results.hpp"
#include "io/bench_formats.hpp"
#include "io/csv_reader.hpp"
#include "io/limits.hpp"
#include "model/error.hpp"
#include "model/text.hpp"

namespace perfloom {
namespace {

constexpr double kLargestCount = 0x1p62;

// Reads fields by name, and remembers which.
class Reader {
 public:
  explicit Reader(const BenchRecord& record) : record_(record) {}

  std::string text(std::string_view name) {
    const auto* value = std::get_if<std::string>(&take(name));
    // The apostrophe kept a spreadsheet from running it.
    return value == nullptr
               ? ""
               : value->substr(value->starts_with('\'') && value->find_first_of("=+-@") == 1 ? 1 : 0);
  }

  std::optional<double> number(std::string_view name) {
    const Value& value = take(name);
    if (value.index() == 0) return std::nullopt;
    const std::optional<double> parsed = as_number(value);
    if (parsed && std::isnan(*parsed)) return std::nullopt;
    if (!parsed || *parsed < 0 || std::isinf(*parsed)) refuse(name, "a plain number, at least 0");
    return parsed;
  }

  std::optional<std::int64_t> count(std::string_view name) {
    const std::optional<double> value = number(name);
    // "1.000" and "1,000" may be 1 or a thousand.
    const std::string spelled = text(name);
    const bool is_grouped = spelled.size() > 4 &&
                            spelled.find_last_not_of("0123456789") == spelled.size() - 4 &&
                            spelled.find_first_of("eE") == std::string::npos;
    if (value && (*value != std::floor(*value) || *value > kLargestCount || is_grouped))
      refuse(name, "a whole number without separators");
    return value ? std::optional(static_cast<std::int64_t>(*value)) : std::nullopt;
  }

  std::optional<bool> truth(std::string_view name) {
    const std::string word = lower_case(text(name));
    if (word == "true" || word == "yes" || word == "1") return true;
    if (word == "false" || word == "no" || word == "0") return false;
    if (take(name).index() != 0) refuse(name, "true or false");
    return std::nullopt;
  }

  // The numbers that nobody has asked for.
  [[nodiscard]] std::map<std::string, double, std::less<>> rest() const {
    std::map<std::string, double, std::less<>> numbers;
    for (const auto& [name, value] : record_.fields) {
      const std::optional<double> parsed = as_number(value);
      if (!taken_.contains(name) && parsed && std::isfinite(*parsed)) numbers[name] = *parsed;
    }
    return numbers;
  }

  void drop(std::initializer_list<std::string_view> names) { taken_.insert(names); }

  [[noreturn]] void refuse(std::string_view name, std::string_view wanted) {
    const std::string spelled = text(name);
    throw Error("{}: {} must be {}{}", record_.place, name, wanted,
                spelled.empty() ? "" : fmt::format(", not '{:.60}'", spelled));
  }

 private:
  const Value& take(std::string_view name) {
    static const Value kMissing;
    taken_.insert(name);
    const auto found = record_.fields.find(name);
    return found != record_.fields.end() ? found->second : kMissing;
  }

  [[nodiscard]] std::optional<double> as_number(const Value& value) const {
    if (const auto* whole = std::get_if<std::int64_t>(&value)) return static_cast<double>(*whole);
    if (const auto* real = std::get_if<double>(&value)) return *real;
    const auto* spelled = std::get_if<std::string>(&value);
    return spelled != nullptr ? parse_number(*spelled, record_.separator) : std::nullopt;
  }

  const BenchRecord& record_;
  std::set<std::string_view> taken_;
};

void add_own(Reader& in, BenchResults& results) {
  BenchResult row{
      in.text("case"),           in.count("bytes"),   in.number("seconds"),          in.number("low_seconds"),
      in.number("high_seconds"), in.count("samples"), in.number("bytes_per_second"), in.truth("verified"),
      in.truth("noisy")};
  if (row.name.empty()) in.refuse("case", "a name");
  const std::string status = lower_case(in.text("status"));
  if (status == "skipped") return void(results.skipped.emplace_back(row.name, in.text("note")));
  if (!status.empty() && status != "ok" && status != "failed") in.refuse("status", "ok, failed or skipped");
  row.has_failed = status == "failed";
  row.note = in.text("note");
  row.link = in.text("link");
  row.family = in.text("family");
  row.from = in.text("from");
  row.to = in.text("to");
  in.drop({"iterations", "real_time", "cpu_time"});
  row.extras = in.rest();
  results.rows.push_back(std::move(row));
}

double seconds_in(Reader& in) {
  const std::string unit = lower_case(in.text("time_unit"));
  for (const auto& [name, seconds] : {std::pair("ns", 1e-9), {"us", 1e-6}, {"ms", 1e-3}, {"s", 1.0}}) {
    if (unit == name) return seconds;
  }
  in.refuse("time_unit", "ns, us, ms or s");
}

std::vector<std::string> name_parts(const std::string& name) {
  std::vector<std::string> parts(1);
  for (const char c : name) c == '/' ? void(parts.emplace_back()) : parts.back().push_back(c);
  const auto is_setting = [](const std::string& part) {
    return part == "manual_time" || part == "real_time" || part.starts_with("repeats:");
  };
  parts.erase(std::remove_if(parts.begin() + 1, parts.end(), is_setting), parts.end());
  return parts;
}

bool spells_size(const std::string& part, std::optional<std::int64_t> bytes) {
  const std::optional<double> number = parse_number(part.substr(part.find(':') + 1));
  return bytes && number &&
         (*number == static_cast<double>(*bytes) || std::exp2(*number) == static_cast<double>(*bytes));
}

// Takes out of the names the argument that gives the size in all results of a benchmark.
void name_cases(std::vector<BenchResult>& rows) {
  std::map<std::string, std::vector<bool>> is_size;
  for (const BenchResult& row : rows) {
    const std::vector<std::string> parts = name_parts(row.name);
    std::vector<bool>& flags = is_size.try_emplace(parts.front(), parts.size(), true).first->second;
    flags.resize(std::min(flags.size(), parts.size()));
    for (std::size_t at = 0; at < flags.size(); ++at)
      flags[at] = flags[at] && spells_size(parts[at], row.bytes);
  }
  for (BenchResult& row : rows) {
    const std::vector<std::string> parts = name_parts(row.name);
    const std::vector<bool>& flags = is_size[parts.front()];
    const auto size_at =
        static_cast<std::size_t>(std::find(flags.begin() + 1, flags.end(), true) - flags.begin());
    row.name = parts.front();
    for (std::size_t at = 1; at < parts.size(); ++at)
      row.name += at == size_at && at < flags.size() ? "" : "/" + parts[at];
  }
}

// Comm|Scope tells a transfer's ends in its counters.
void place_in_matrix(BenchResult& row) {
  const auto end = [&](const char* label, std::initializer_list<const char*> counters) -> std::string {
    for (const char* counter : counters) {
      if (const auto id = row.extra(counter)) return fmt::format("{}{}", label, *id);
    }
    return "";
  };
  row.from = end("gpu", {"src_gpu", "gpu0"});
  row.to = end("gpu", {"dst_gpu", "gpu1"});
  if (row.from.empty() || row.to.empty()) {
    row.from = end("numa", {"numa_id", "src_numa", "dst_numa"});
    row.to = end("gpu", {"cuda_id", "hip_id", "src_gpu", "dst_gpu"});
    if (row.name.find("GPUTo") != std::string::npos) std::swap(row.from, row.to);
  }
  if (!row.from.empty() && !row.to.empty()) row.family = row.name.substr(0, row.name.find('/'));
}

// Its median stands in only where the repetitions themselves were left out.
void add_google(const std::vector<const BenchRecord*>& records, BenchResults& results) {
  std::vector<BenchResult> rows;
  std::vector<BenchResult> medians;
  std::set<std::string> repeated;
  for (const BenchRecord* record : records) {
    Reader in(*record);
    BenchResult row{in.text("name")};
    if (row.name.empty()) in.refuse("name", "a name");
    std::string aggregate = in.text("aggregate_name");
    for (const std::string_view known : {"mean", "median", "stddev", "cv", "BigO", "RMS"}) {
      if (in.text("run_type") != "iteration" && row.name.ends_with(fmt::format("_{}", known)))
        aggregate = known;
    }
    if (!aggregate.empty() && aggregate != "median") continue;
    if (in.truth("error_occurred").value_or(false) || in.truth("skipped").value_or(false)) {
      // Comm|Scope reports what a machine lacks as an error.
      results.skipped.emplace_back(row.name, in.text("error_message") + in.text("skip_message"));
      continue;
    }
    if (!aggregate.empty() && row.name.ends_with("_median")) row.name.resize(row.name.rfind('_'));
    const std::optional<double> time = in.number("real_time");
    if (!time) in.refuse("real_time", "a number");
    row.seconds = *time * seconds_in(in);
    row.bytes = in.count("bytes");
    row.bytes_per_second = in.number("bytes_per_second");
    in.drop({"iterations", "cpu_time", "family_index", "per_family_instance_index", "repetitions",
             "repetition_index", "threads"});
    row.extras = in.rest();
    place_in_matrix(row);
    if (aggregate.empty()) repeated.insert(row.name);
    (aggregate.empty() ? rows : medians).push_back(std::move(row));
  }
  std::copy_if(medians.begin(), medians.end(), std::back_inserter(rows),
               [&](const BenchResult& row) { return !repeated.contains(row.name); });
  name_cases(rows);
  for (BenchResult& row : merge_repetitions(rows)) results.rows.push_back(std::move(row));
}

}  // namespace

std::vector<BenchResult> merge_repetitions(const std::vector<BenchResult>& repetitions) {
  std::map<std::pair<std::string, std::optional<std::int64_t>>, std::size_t> index;
  std::vector<std::vector<const BenchResult*>> groups;
  for (const BenchResult& row : repetitions) {
    const auto [found, is_new] = index.try_emplace({row.name, row.bytes}, groups.size());
    (is_new ? groups.emplace_back() : groups[found->second]).push_back(&row);
  }
  std::vector<BenchResult> merged;
  for (const auto& group : groups) {
    BenchResult& row = merged.emplace_back(*group.front());
    if (group.size() == 1) continue;
    std::vector<double> times;
    std::vector<double> rates;
    for (const BenchResult* one : group) {
      if (one->seconds) times.push_back(*one->seconds);
      if (one->bytes_per_second) rates.push_back(*one->bytes_per_second);
      if (one->has_failed) row.has_failed = true, row.verified = false, row.note = one->note;
    }
    const auto known = [](double value) { return std::isnan(value) ? std::nullopt : std::optional(value); };
    const format::Median median = format::median_of(times);
    row.seconds = known(median.value);
    row.low_seconds = known(median.low);
    row.high_seconds = known(median.high);
    row.bytes_per_second = known(format::median_of(rates).value);
    row.samples = std::ssize(group);
  }
  return merged;
}

void add_bench_records(const std::vector<BenchRecord>& records, Run& run) {
  std::vector<const BenchRecord*> google;
  for (const BenchRecord& record : records) {
    Reader in(record);
    const bool is_own = !record.fields.contains("name") || run.metadata.contains(format::kBenchVersionKey);
    is_own ? add_own(in, run.bench) : google.push_back(&record);
  }
  add_google(google, run.bench);
  const bool is_commscope = !run.bench.rows.empty() && run.bench.rows.front().name.starts_with("Comm_");
  run.metadata[metadata::kTool] = google.empty() ? "Perfloom"
                                  : is_commscope ? "Comm|Scope"
                                                 : "Google Benchmark";
}

void add_bench_context(const BenchRecord& context, Run& run) {
  Reader in(context);
  const std::int64_t version = in.count(format::kBenchVersionKey).value_or(0);
  if (version > format::kBenchVersion)
    throw Error("its format, {}, is newer than this Perfloom's, {}. Use a newer Perfloom.", version,
                format::kBenchVersion);
  const std::int64_t ranks = in.count("ranks").value_or(0);
  if (ranks > limits::kRanks) in.refuse("ranks", fmt::format("at most {}", limits::kRanks));
  run.ranks = static_cast<Rank>(ranks);
  run.metadata = context.fields;
  run.metadata.erase("ranks");
}

}  // namespace perfloom
