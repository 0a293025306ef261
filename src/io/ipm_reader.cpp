#include <expat.h>
#include <fmt/chrono.h>

#include <charconv>
#include <cmath>
#include <fstream>
#include <memory>

#include "io/ipm.hpp"
#include "io/ipm_tasks.hpp"
#include "model/error.hpp"
#include "model/text.hpp"

namespace perfloom {
namespace {

constexpr double kLargestNumber = 0x1p62;
constexpr std::int64_t kMostRanks = 1 << 26;
constexpr std::size_t kDeepestRegion = 256;

// IPM writes users' text as it is, one element a line. This makes such a line valid XML.
void repair(std::string& line) {
  const auto escape_between = [&](std::string_view opening, std::string_view closing) {
    const std::size_t begin = line.find(opening) + opening.size();
    const std::size_t end = line.rfind(closing);
    if (begin < opening.size() || end == std::string::npos || end < begin) return;
    std::string text;
    for (std::size_t at = begin; at < end; ++at) {
      const std::string_view rest = std::string_view(line).substr(at);
      const bool is_entity = rest.starts_with("&amp;") || rest.starts_with("&lt;") ||
                             rest.starts_with("&gt;") || rest.starts_with("&quot;");
      const char c = line[at];
      text += c == '<' ? "&lt;" : c == '"' ? "&quot;" : c == '&' && !is_entity ? "&amp;" : std::string(1, c);
    }
    line.replace(begin, end - begin, text);
  };
  if (line.starts_with("<cmdline")) escape_between(">", "</cmdline>");
  if (line.starts_with("<region ")) escape_between("label=\"", "\" nexits=");
}

class Parser {
 public:
  explicit Parser(Run& run) : run_(run) {
    XML_SetUserData(xml_.get(), this);
    XML_SetElementHandler(
        xml_.get(),
        [](void* self, const char* name, const char** attributes) {
          guarded(self, &Parser::open, name, attributes);
        },
        [](void* self, const char* name) { guarded(self, &Parser::close, name); });
    XML_SetCharacterDataHandler(xml_.get(), [](void* self, const char* text, int length) {
      static_cast<Parser*>(self)->text_.append(text, static_cast<std::size_t>(length));
    });
  }

  void feed(std::string_view text, bool is_last) {
    if (XML_Parse(xml_.get(), text.data(), static_cast<int>(text.size()), is_last ? 1 : 0) == XML_STATUS_OK)
      return;
    const XML_Error error = XML_GetErrorCode(xml_.get());
    const auto line = XML_GetCurrentLineNumber(xml_.get());
    if (error == XML_ERROR_NO_ELEMENTS || error == XML_ERROR_UNCLOSED_TOKEN)
      throw Error("the log is cut short at line {}, after {} of {} ranks. IPM did not finish writing it.",
                  line, finished_tasks_, run_.ranks);
    throw Error("line {}: {}", line, failure_.empty() ? XML_ErrorString(error) : failure_);
  }

  std::deque<IpmTask> tasks;

 private:
  // An exception must not pass through expat.
  template <class... Parameters, class... Arguments>
  static void guarded(void* self, void (Parser::*step)(Parameters...), Arguments... arguments) {
    Parser& parser = *static_cast<Parser*>(self);
    try {
      if (parser.failure_.empty()) (parser.*step)(arguments...);
    } catch (const std::exception& error) {
      parser.failure_ = error.what();
      XML_StopParser(parser.xml_.get(), XML_FALSE);
    }
  }

  static double take_number(std::string_view& text, std::string_view what) {
    text = trimmed(text);
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || !(std::abs(value) < kLargestNumber))
      throw Error("{} is '{:.40}', and no number", what, text);
    text.remove_prefix(static_cast<std::size_t>(end - text.data()));
    return value;
  }

  [[nodiscard]] std::optional<std::string_view> find(std::string_view name) const {
    for (const char** pair = attributes_; *pair != nullptr; pair += 2) {
      if (name == pair[0]) return pair[1];
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<double> number(std::string_view name) const {
    std::optional<std::string_view> text = find(name);
    return text ? std::optional(take_number(*text, name)) : std::nullopt;
  }

  [[nodiscard]] double amount(std::string_view name) const {
    const std::optional<double> value = number(name);
    if (!value || *value < 0) throw Error("{} is missing or negative", name);
    return *value;
  }

  [[nodiscard]] std::int64_t whole(std::string_view name, std::int64_t otherwise) const {
    const std::optional<double> value = number(name);
    return value ? std::llround(*value) : otherwise;
  }

  CallId call(std::string_view attribute) {
    const CallId id = calls_.intern(find(attribute).value_or("unnamed"));
    if (id == run_.mpi.call_types.size())
      run_.mpi.call_types.push_back({calls_[id], kind_of_call(calls_[id])});
    return id;
  }

  void open_task() {
    const double rank = amount("mpi_rank");
    const double size = amount("mpi_size");
    if (rank >= size || size > kMostRanks || (!tasks.empty() && size != run_.ranks))
      throw Error("rank {} of {} does not belong to this job", rank, size);
    tasks.emplace_back().rank = static_cast<Rank>(rank);
    open_regions_.clear();
    run_.ranks = static_cast<Rank>(size);
    if (tasks.size() > 1) return;
    run_.metadata[metadata::kTool] = fmt::format("IPM {}", find("ipm_version").value_or(""));
    const auto start = static_cast<std::int64_t>(number("stamp_init").value_or(0));
    if (start > 0 && start < std::int64_t{1} << 37)
      run_.metadata[metadata::kStart] =
          fmt::format("{:%FT%TZ}", fmt::gmtime(static_cast<std::time_t>(start)));
  }

  void open_region(IpmTask& task) {
    if (open_regions_.size() >= kDeepestRegion) throw Error("regions lie more than {} deep", kDeepestRegion);
    // Version 0.98 numbers them in order.
    task.regions.push_back({std::string(find("label").value_or("unnamed")),
                            whole("id", std::ssize(task.regions)),
                            open_regions_.empty() ? std::nullopt : std::optional(open_regions_.back()),
                            whole("nexits", 1), number("wtime").value_or(0), number("mtime").value_or(0)});
    open_regions_.push_back(task.regions.size() - 1);
  }

  void open(std::string_view name, const char** attributes) {
    attributes_ = attributes;
    text_.clear();
    if (name == "task") return open_task();
    if (tasks.size() == finished_tasks_) return;
    IpmTask& task = tasks.back();
    if (name == "hent") {
      task.entries.push_back({call("call"), std::llround(amount("count")), 0, number("bytes"),
                              whole("region", 0), whole("orank", -1)});
    } else if (name == "func" && !open_regions_.empty()) {
      task.regions[open_regions_.back()].functions.push_back(
          {call("name"), std::llround(amount("count")), 0, number("bytes")});
    } else if (name == "counter" && !open_regions_.empty()) {
      task.regions[open_regions_.back()].counters.emplace_back(find("name").value_or("unnamed"), 0);
    } else if (name == "region") {
      open_region(task);
    } else if (name == "perf") {
      task.wall_seconds = amount("wtime");
      task.mpi_seconds = amount("mtime");
      task.user_seconds = number("utime");
      task.system_seconds = number("stime");
      task.gibibytes = number("gbyte");
      task.openmp_threads = number("omp_num_threads");
    } else if (name == "internal") {
      task.is_finished = whole("incomplete", 0) == 0;  // Perfloom's own attribute
    } else if (name == "switch") {
      task.sent_bytes = number("bytes_tx").value_or(0);
      task.received_bytes = number("bytes_rx").value_or(0);
    }
  }

  void close(std::string_view name) {
    if (tasks.size() == finished_tasks_) return;
    IpmTask& task = tasks.back();
    std::string_view text = trimmed(text_);
    if (name == "hent") {
      IpmTask::Calls& entry = task.entries.back();
      for (double* seconds : {&entry.seconds, &entry.min_seconds, &entry.max_seconds})
        *seconds = take_number(text, "a time");
    } else if (name == "func" && !open_regions_.empty()) {
      task.regions[open_regions_.back()].functions.back().seconds = take_number(text, "a time");
    } else if (name == "counter" && !open_regions_.empty()) {
      task.regions[open_regions_.back()].counters.back().second =
          std::llround(take_number(text, "a counter"));
    } else if (name == "region" && !open_regions_.empty()) {
      open_regions_.pop_back();
    } else if (name == "host") {
      task.host = text;
    } else if (name == "cmdline" && tasks.size() == 1) {
      run_.metadata[metadata::kCommand] = std::string(text);
      run_.metadata[metadata::kProgram] =
          std::filesystem::path(text.substr(0, text.find(' '))).filename().string();
    } else if (name == "task") {
      if (!task.wall_seconds) throw Error("rank {} has no perf element", task.rank);
      task.entries.shrink_to_fit();
      finished_tasks_ = tasks.size();
    }
  }

  Run& run_;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> xml_{XML_ParserCreate(nullptr), XML_ParserFree};
  Dictionary calls_;
  const char** attributes_ = nullptr;
  std::string text_;
  std::string failure_;
  std::vector<std::size_t> open_regions_;
  std::size_t finished_tasks_ = 0;
};

}  // namespace

bool is_ipm_log(const std::filesystem::path& path) {
  std::error_code ignored;
  std::string opening(1024, '\0');
  if (is_regular_file(path, ignored)) std::ifstream(path).read(opening.data(), std::ssize(opening));
  return opening.find("<ipm_job_profile") != std::string::npos;
}

Run read_ipm_log(const std::filesystem::path& path) {
  constexpr std::size_t kChunkBytes = 1 << 16;
  Run run;
  run.path = path.string();
  try {
    Parser parser(run);
    std::ifstream in(path);
    std::string chunk;
    bool is_in_environment = false;  // which version 0.98 dumps unescaped, and nobody needs
    for (std::string line; std::getline(in, line);) {
      is_in_environment |= line.starts_with("<env>");
      repair(line);
      chunk.append(is_in_environment ? "" : line).append(in.eof() ? "" : "\n");
      is_in_environment &= line.find("</env>") == std::string::npos;
      if (chunk.size() >= kChunkBytes) parser.feed(chunk, false), chunk.clear();
    }
    parser.feed(chunk, true);
    add_ipm_tasks(std::move(parser.tasks), run);
  } catch (const Error& error) {
    throw Error("{}: {}", path.string(), error.what());
  }
  return run;
}

}  // namespace perfloom
