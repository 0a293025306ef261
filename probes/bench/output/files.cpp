// JSON and CSV, by hand because a bare compute node has no library for them.
#include <unistd.h>

#include <charconv>
#include <iomanip>
#include <utility>

#include "bench/output/printer.hpp"
#include "bench/text.hpp"

namespace perfloom::bench {
namespace {

std::string json_text(const std::string& text) {
  std::string quoted = "\"";
  for (const char c : text) {
    const bool is_plain = static_cast<unsigned char>(c) >= 0x20 && c != '"' && c != '\\';
    quoted += is_plain ? std::string(1, c) : cat("\\u", std::hex, std::setfill('0'), std::setw(4), c & 0xFF);
  }
  return quoted + '"';
}

std::string csv_text(const std::string& text) {
  const std::string safe = text.find_first_of("=+-@\t\r") == 0 ? "'" + text : text;
  return safe.find_first_of(",\"\r\n") == std::string::npos ? safe : cat(std::quoted(safe, '"', '"'));
}

// Numbers are in their shortest form that reads back exactly.
std::string spelled(const Field& field, std::string (*quote)(const std::string&)) {
  if (const auto* text = std::get_if<std::string>(&field.value)) return quote(*text);
  if (const auto* truth = std::get_if<bool>(&field.value)) return *truth ? "true" : "false";
  if (const auto* count = std::get_if<std::size_t>(&field.value)) return std::to_string(*count);
  std::array<char, 32> digits{};
  if (const auto* real = std::get_if<double>(&field.value))
    std::to_chars(digits.data(), &digits.back(), *real);
  return digits.data();
}

std::string json_object(const Fields& fields) {
  std::vector<std::string> members;
  for (const Field& field : fields) {
    if (field.value.index() != 0) members.push_back(cat('"', field.name, "\": ", spelled(field, json_text)));
  }
  return cat('{', joined(members, ", "), '}');
}

Fields google_fields(const Result& result) {
  const Figures& figures = result.figures;
  const std::string name = result.has_time() ? cat(result.of->name, '/', figures.bytes) : result.of->name;
  Fields fields{{"name", name}, {"run_name", name}, {"run_type", std::string("iteration")}};
  const auto add = [&](const Fields& more) { fields.insert(fields.end(), more.begin(), more.end()); };
  if (result.has_time()) {
    // Its tools require cpu_time, which has no meaning of its own here.
    const double nanoseconds = 1e9 * figures.seconds.value;
    add({{"iterations", figures.samples},
         {"real_time", nanoseconds},
         {"cpu_time", nanoseconds},
         {"time_unit", std::string("ns")}});
  }
  if (figures.outcome == Outcome::kFailed) add({{"error_occurred", true}, {"error_message", result.text}});
  if (figures.outcome == Outcome::kSkipped) add({{"skipped", true}, {"skip_message", result.text}});
  add(fields_of(result));
  return fields;
}

class JsonPrinter : public Printer {
 public:
  JsonPrinter(std::unique_ptr<Sink> sink, const Fields& context)
      : sink_(std::move(sink)),
        before_next_(cat("{\n\"context\": ", json_object(context), ",\n\"benchmarks\": [\n")) {}

  void add(const Result& result) override {
    sink_->write(std::exchange(before_next_, ",\n") + json_object(google_fields(result)),
                 "\n],\n\"complete\": false\n}\n");
  }

  void finish(const std::vector<std::string>& conclusions) override {
    std::vector<std::string> quoted(conclusions.size());
    std::transform(conclusions.begin(), conclusions.end(), quoted.begin(), json_text);
    sink_->write(cat("\n],\n\"conclusions\": [", joined(quoted, ",\n"), "],\n\"complete\": true\n}\n"));
  }

 private:
  std::unique_ptr<Sink> sink_;
  std::string before_next_;
};

class CsvPrinter : public Printer {
 public:
  CsvPrinter(std::unique_ptr<Sink> sink, Fields context)
      : sink_(std::move(sink)), context_(std::move(context)) {}

  void add(const Result& result) override {
    Fields fields = fields_of(result);
    fields.insert(fields.end(), context_.begin(), context_.end());
    std::string header;
    std::string row;
    for (const Field& field : fields) {
      const char end = &field == &fields.back() ? '\n' : ',';
      header += field.name + end;
      row += spelled(field, csv_text) + end;
    }
    sink_->write(std::exchange(has_header_, true) ? row : header + row);
  }

  void finish(const std::vector<std::string>& /*conclusions*/) override {}

 private:
  std::unique_ptr<Sink> sink_;
  Fields context_;
  bool has_header_ = false;
};

}  // namespace

std::unique_ptr<Printer> json_printer(std::unique_ptr<Sink> sink, const Fields& context) {
  return std::make_unique<JsonPrinter>(std::move(sink), context);
}

std::unique_ptr<Printer> csv_printer(std::unique_ptr<Sink> sink, const Fields& context) {
  return std::make_unique<CsvPrinter>(std::move(sink), context);
}

std::vector<std::unique_ptr<Printer>> open_printers(Machine& machine, const std::vector<Planned>& all) {
  const Options& options = machine.options;
  const Fields context = context_of(machine);
  std::vector<std::unique_ptr<Printer>> printers;
  if (!options.output.empty()) {
    auto file = std::make_unique<Sink>(options.output);
    if (options.output_format == "txt") {
      printers.push_back(table_printer(std::move(file), context, all));
    } else {
      printers.push_back(
          (options.output_format == "csv" ? csv_printer : json_printer)(std::move(file), context));
    }
  }
  printers.push_back(table_printer(
      std::make_unique<Sink>(options.table_on_stdout ? STDOUT_FILENO : STDERR_FILENO), context, all));
  return printers;
}

}  // namespace perfloom::bench
