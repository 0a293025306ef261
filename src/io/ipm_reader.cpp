#include <expat.h>
#include <fmt/chrono.h>

#include <charconv>
#include <cmath>
#include <cstring>
#include <fstream>
#include <memory>
#include <utility>

#include "format/lines.hpp"
#include "io/file_text.hpp"
#include "io/ipm.hpp"
#include "io/ipm_tasks.hpp"
#include "model/error.hpp"
#include "model/text.hpp"
#include "numerics/parallel.hpp"

namespace perfloom {
namespace {

constexpr double kLargestNumber = 0x1p62;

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
    if (!xml_) throw std::bad_alloc();
    XML_SetUserData(xml_.get(), this);
    XML_SetElementHandler(
        xml_.get(),
        [](void* self, const char* name, const char** attributes) {
          guarded(self, &Parser::open, name, attributes);
        },
        [](void* self, const char* name) { guarded(self, &Parser::close, name); });
    XML_SetCharacterDataHandler(xml_.get(), [](void* self, const char* text, int length) {
      guarded(self, &Parser::add_text, std::string_view(text, static_cast<std::size_t>(length)));
    });
    // It could define entities, which expand without bound.
    XML_SetStartDoctypeDeclHandler(
        xml_.get(), [](void* self, const char*, const char*, const char*, int has_definitions) {
          if (has_definitions != 0) guarded(self, &Parser::refuse_definitions);
        });
  }

  // `file_bytes` also counts what was left out of the text.
  void feed(std::string_view text, std::size_t file_bytes, bool is_last) {
    stop_if_cancelled();
    bytes_since_tag_ += file_bytes;
    if (XML_Parse(xml_.get(), text.data(), static_cast<int>(text.size()), is_last ? 1 : 0) == XML_STATUS_OK) {
      if (bytes_since_tag_ > limits::kXmlPiece.bytes)
        limits::kXmlPiece.refuse(XML_GetCurrentLineNumber(xml_.get()));
      return;
    }
    const XML_Error error = XML_GetErrorCode(xml_.get());
    const auto line = XML_GetCurrentLineNumber(xml_.get());
    if (error == XML_ERROR_NO_MEMORY || lacks_memory_) throw std::bad_alloc();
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
      if (parser.failure_.empty() && !parser.lacks_memory_) (parser.*step)(arguments...);
      return;
    } catch (const std::bad_alloc&) {
      parser.lacks_memory_ = true;
    } catch (const std::exception& error) {
      parser.failure_ = error.what();
    }
    XML_StopParser(parser.xml_.get(), XML_FALSE);
  }

  void add_text(std::string_view text) { text_.append(text); }
  void refuse_definitions() { throw Error("an IPM log may define no entities or other parts of a DOCTYPE"); }

  static double take_number(std::string_view& text, std::string_view what) {
    text = trimmed(text);
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    // Such as the decimal comma of an application that has set its locale.
    const bool goes_on = end != text.data() + text.size() && !trimmed({end, 1}).empty();
    if (error != std::errc() || goes_on || !(std::abs(value) < kLargestNumber))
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

  // All of a log's counts have a sum, so any part of them has.
  std::int64_t count(std::int64_t value) {
    counts_ = limits::checked_sum(counts_, value);
    return value;
  }

  CallId call(std::string_view attribute) {
    const std::string_view name = find(attribute).value_or("unnamed");
    limits::kName.require(name.size());
    const CallId id = calls_.intern(name);
    limits::require_count(calls_.size(), limits::kNames, "different calls");
    if (id == run_.mpi.call_types.size())
      run_.mpi.call_types.push_back({calls_[id], kind_of_call(calls_[id])});
    return id;
  }

  void open_task() {
    const double rank = amount("mpi_rank");
    const double size = amount("mpi_size");
    if (tasks.size() > finished_tasks_) throw Error("a task lies within that of rank {}", tasks.back().rank);
    limits::require_count(static_cast<std::size_t>(size), limits::kRanks, "ranks");
    if (rank >= size || rank != std::floor(rank) || size != std::floor(size) ||
        (!tasks.empty() && size != run_.ranks))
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
    if (open_regions_.size() >= limits::kIpmRegionDepth)
      throw Error("regions may nest at most {} deep", limits::kIpmRegionDepth);
    // Version 0.98 numbers them in order.
    task.regions.push_back(
        {std::string(find("label").value_or("unnamed")), whole("id", std::ssize(task.regions)),
         open_regions_.empty() ? std::nullopt : std::optional(open_regions_.back()),
         count(whole("nexits", 1)), number("wtime").value_or(0), number("mtime").value_or(0)});
    open_regions_.push_back(task.regions.size() - 1);
  }

  void open(std::string_view name, const char** attributes) {
    if (++depth_ > limits::kXmlDepth) throw Error("XML may nest at most {} deep", limits::kXmlDepth);
    bytes_since_tag_ = 0;
    attributes_ = attributes;
    text_.clear();
    if (name == "task") return open_task();
    if (tasks.size() == finished_tasks_) return;
    IpmTask& task = tasks.back();
    if (name == "hent") {
      task.entries.push_back({call("call"), count(std::llround(amount("count"))), 0, number("bytes"),
                              whole("region", 0), whole("orank", -1)});
    } else if (name == "func" && !open_regions_.empty()) {
      task.regions[open_regions_.back()].functions.push_back(
          {call("name"), count(std::llround(amount("count"))), 0, number("bytes")});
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
    --depth_;
    bytes_since_tag_ = 0;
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
  std::size_t depth_ = 0;
  std::size_t bytes_since_tag_ = 0;  // without those of the chunk that held it
  std::int64_t counts_ = 0;
  bool lacks_memory_ = false;
};

}  // namespace

bool is_ipm_log(std::string_view opening) {
  return opening.substr(0, 1024).find("<ipm_job_profile") != std::string::npos;
}

Run read_ipm_log(const std::filesystem::path& path) {
  constexpr std::size_t kChunkBytes = 1 << 16;
  constexpr std::size_t kLineBytes = 1 << 20;  // IPM writes no longer one, so that needs no repair
  Run run;
  run.path = path.string();
  try {
    std::ifstream in(path);
    if (!in) throw Error("cannot open it: {}. Check the path.", std::strerror(errno));
    limits::kIpmFile.require(file_size(path));
    Parser parser(run);
    std::string chunk;
    std::size_t file_bytes = 0;
    bool is_in_environment = false;  // which version 0.98 dumps unescaped, and nobody needs
    bool starts_line = true;
    for (std::string line; format::read_line_piece(in, line, kLineBytes);) {
      const bool ends_line = line.ends_with('\n');
      file_bytes += line.size();
      is_in_environment |= starts_line && line.starts_with("<env>");
      if (starts_line && ends_line) repair(line);
      chunk.append(!is_in_environment ? std::string_view(line) : ends_line ? "\n" : "");
      is_in_environment = is_in_environment && line.find("</env>") == std::string::npos;
      starts_line = ends_line;
      if (file_bytes >= kChunkBytes) parser.feed(chunk, std::exchange(file_bytes, 0), false), chunk.clear();
    }
    if (in.bad()) throw Error("cannot read it: {}", std::strerror(errno));
    parser.feed(chunk, file_bytes, true);
    add_ipm_tasks(std::move(parser.tasks), run);
  } catch (...) {
    rethrow_naming(path);
  }
  return run;
}

}  // namespace perfloom
