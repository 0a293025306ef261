// The table for people. Its units never change: bytes, microseconds (for a replay, seconds), and 10^9 bytes a
// second.
#include <iomanip>

#include "bench/output/printer.hpp"
#include "bench/text.hpp"

namespace perfloom::bench {
namespace {

constexpr int kFineDecimals = 8;

// Three digits or more, with the decimal points of a column in line.
std::string number(double value, int whole_digits, int most_decimals = 5) {
  if (!(value > 0) || !std::isfinite(value))
    return std::string(static_cast<std::size_t>(whole_digits + 1 + most_decimals), ' ');
  const int decimals = std::clamp(2 - static_cast<int>(std::floor(std::log10(value))), 1, most_decimals);
  return cat(' ', std::fixed, std::setprecision(decimals), std::setw(whole_digits + decimals), value,
             std::string(static_cast<std::size_t>(most_decimals - decimals), ' '));
}

std::string brief(double value) { return cat(std::fixed, std::setprecision(value < 10 ? 2 : 1), value); }

std::string notes_on(const Result& result) {
  const Figures& figures = result.figures;
  const Sample& parts = figures.parts;
  std::vector<std::string> notes;
  if (!result.of->link.empty())
    notes.emplace_back(result.of->link == "within" ? "within a node" : "across nodes");
  if (figures.messages > 0)
    notes.push_back(cat(brief(figures.messages / figures.seconds.value / 1e6), " messages/µs"));
  if (parts[kAlone] > 0)
    notes.push_back(
        cat(std::lround(100 * overlap(figures)), "% hidden of ", brief(1e6 * parts[kAlone]), " µs"));
  if (parts[kPack] > 0) {
    notes.push_back(cat("pack ", brief(1e6 * parts[kPack]), ", transfer ", brief(1e6 * parts[kExchange]),
                        ", unpack ", brief(1e6 * parts[kUnpack]), " µs"));
  }
  if (figures.oversubscribed || figures.noisy)
    notes.emplace_back(figures.oversubscribed ? "OVERSUBSCRIBED" : "NOISY");
  return joined(notes, "; ");
}

class TablePrinter : public Printer {
 public:
  TablePrinter(std::unique_ptr<Sink> sink, const Fields& context, const std::vector<Planned>& all)
      : sink_(std::move(sink)) {
    for (const Planned& planned : all) {
      if (planned.obstacle.empty()) name_width_ = std::max(name_width_, planned.of->name.size());
    }
    std::string opening;
    for (const Field& field : context) {
      const auto* text = std::get_if<std::string>(&field.value);
      if (text != nullptr && field.name != "host_name")
        opening += cat("# ", field.name, ": ", shortened(*text), '\n');
    }
    const bool is_pass_fail = all.front().of->rounds > 0;
    is_replay_ = all.front().of->name.starts_with("replay/");
    sink_->begin(opening + '\n' + padded("Case") +
                 (is_pass_fail ? "Result  Notes\n"
                  : is_replay_
                      ? "    Bytes/rank    Time/s       ±95%  Recorded/s     Samples  Verified  Notes\n"
                      : "      Bytes    Time/µs      ±95%    GB/s       Samples  Verified  Notes\n"));
  }

  void add(const Result& result) override {
    const Figures& figures = result.figures;
    if (figures.outcome == Outcome::kSkipped) return;  // the conclusions give the reasons
    std::string line = padded(result.of->name);
    if (result.of->rounds > 0) {
      line += (figures.outcome == Outcome::kFailed ? "FAILED  " : "pass    ") + result.text;
    } else if (!result.has_time()) {
      line += cat(std::setw(11), figures.bytes, "  FAILED: ", result.text);
    } else {
      const double half_width = figures.seconds.relative_half_width();
      const char* verified = figures.outcome == Outcome::kVerified     ? "yes"
                             : figures.outcome == Outcome::kUnverified ? "no"
                                                                       : "-";
      line +=
          cat(std::setw(is_replay_ ? 14 : 11), figures.bytes,
              is_replay_ ? number(figures.seconds.value, 6, kFineDecimals)
                         : number(1e6 * figures.seconds.value, 9),
              std::setw(6),
              std::isfinite(half_width) ? cat(std::fixed, std::setprecision(1), 100 * half_width, '%') : "",
              is_replay_ ? number(result.of->recorded_seconds, 5, kFineDecimals)
                         : number(bytes_per_second(figures) / 1e9, 6),
              std::setw(10), figures.samples, "  ", std::left, std::setw(10), verified, notes_on(result));
    }
    sink_->write(line.substr(0, line.find_last_not_of(' ') + 1) + '\n');
  }

  void finish(const std::vector<std::string>& conclusions) override {
    sink_->write(cat('\n', joined(conclusions, "\n"), '\n'));
  }

 private:
  [[nodiscard]] std::string padded(const std::string& name) const {
    return name + std::string(name_width_ + 2 - name.size(), ' ');
  }
  static std::string shortened(const std::string& text) {
    return text.size() > 200 ? text.substr(0, 200) + " ..." : text;
  }

  std::unique_ptr<Sink> sink_;
  std::size_t name_width_ = 4;
  bool is_replay_ = false;
};

}  // namespace

std::unique_ptr<Printer> table_printer(std::unique_ptr<Sink> sink, const Fields& context,
                                       const std::vector<Planned>& all) {
  return std::make_unique<TablePrinter>(std::move(sink), context, all);
}

}  // namespace perfloom::bench
