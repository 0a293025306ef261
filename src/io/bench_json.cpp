#include <algorithm>
#include <nlohmann/json.hpp>

#include "io/bench_formats.hpp"
#include "io/limits.hpp"
#include "model/error.hpp"

namespace perfloom {
namespace {

using Json = nlohmann::json;

// Google Benchmark writes NaN and Infinity, which JSON does not have.
std::string with_nulls(std::string_view text) {
  std::string valid;
  valid.reserve(text.size());
  bool is_in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    const std::string_view word = text.substr(at + (c == '-' ? 1 : 0));
    if (!is_in_string && (word.starts_with("NaN") || word.starts_with("Infinity") ||
                          word.starts_with("nan") || word.starts_with("inf"))) {
      valid += "null";
      at = std::min(text.find_first_of(",}] \r\n", at), text.size()) - 1;
      continue;
    }
    valid += c;
    if (is_in_string && c == '\\' && at + 1 < text.size()) valid += text[++at];
    is_in_string ^= c == '"';
  }
  return valid;
}

BenchRecord record_of(const Json& object, std::string place) {
  if (!object.is_object()) throw Error("{} is not an object", place);
  BenchRecord record{std::move(place), {}};
  for (const auto& item : object.items()) {
    const Json& value = item.value();
    if (value.is_string()) record.fields[item.key()] = value.get<std::string>();
    if (value.is_boolean()) record.fields[item.key()] = value.dump();
    if (!value.is_number()) continue;
    const bool is_whole = value.is_number_integer() && value.get<double>() < 0x1p63;
    record.fields[item.key()] = is_whole ? Value(value.get<std::int64_t>()) : Value(value.get<double>());
  }
  return record;
}

void read_google(const Json& file, Run& run) {
  add_bench_context(record_of(file.value("context", Json::object()), "context"), run);
  std::vector<BenchRecord> records;
  for (const Json& entry : file.at("benchmarks"))
    records.push_back(record_of(entry, fmt::format("benchmark {}", records.size() + 1)));
  add_bench_records(records, run);
  run.complete = file.value("complete", true);
  run.bench.conclusions = file.value("conclusions", std::vector<std::string>());
}

void read_nvbandwidth(const Json& file, Run& run) {
  run.metadata = record_of(file, "nvbandwidth").fields;
  run.metadata[metadata::kTool] = "nvbandwidth";
  std::string gpus;
  for (const Json& gpu : file.value("GPU Device list", Json::array()))
    gpus += (gpus.empty() ? "" : ", ") + gpu.get<std::string>();
  run.metadata["gpus"] = gpus;
  for (const Json& test : file.at("testcases")) {
    const std::string name = test.at("name");
    if (test.contains("bandwidth_matrix")) {
      add_nvbandwidth_matrix(name, test.at("bandwidth_description"), test.at("bandwidth_matrix"), run);
    } else {
      run.bench.skipped.emplace_back("nvbandwidth/" + name, test.value("status", "it has no results"));
    }
  }
}

}  // namespace

void read_bench_json(std::string_view text, Run& run) {
  const std::string valid = with_nulls(text.substr(std::min(text.find('{'), text.size())));
  limits::require_shallow_json(valid);
  try {
    const Json file = Json::parse(valid);
    file.contains("nvbandwidth") ? read_nvbandwidth(file["nvbandwidth"], run) : read_google(file, run);
  } catch (const Json::parse_error& error) {
    const auto place = valid.begin() + static_cast<std::ptrdiff_t>(std::min(error.byte, valid.size()));
    const auto line = std::count(valid.begin(), place, '\n') + 1;
    if (error.byte > valid.size())
      throw Error("it is cut short at line {}; the run that wrote it did not finish", line);
    throw Error("line {} is not valid JSON", line);
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw Error("it is not laid out as benchmark results:{}", cause.substr(cause.find(']') + 1));
  }
}

}  // namespace perfloom
