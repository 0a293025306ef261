// One libFuzzer program for all parsers: fuzzer --format=NAME. What a parser accepts goes on to the views and
// the report. An input may be refused with a message that names it, and anything else is a fault.
#include <algorithm>
#include <cstring>
#include <fstream>
#include <iostream>
#include <sstream>

#include "analysis/surrogate/predictor.hpp"
#include "analysis/surrogate/questions.hpp"
#include "bench/replay/plan_file.hpp"
#include "bench/replay/schedule.hpp"
#include "bench/text.hpp"
#include "format/container.hpp"
#include "io/caliper/cali_reader.hpp"
#include "io/csv.hpp"
#include "io/csv_table.hpp"
#include "io/debug_info.hpp"
#include "io/inputs.hpp"
#include "io/ipm.hpp"
#include "io/replay_plan.hpp"
#include "io/surrogate_file.hpp"
#include "model/error.hpp"
#include "model/views.hpp"
#include "report/assets.hpp"
#include "report/build.hpp"
#include "report/render.hpp"

// Pages without their megabytes of script.
const char perfloom_plotly_js[] = "", perfloom_report_js[] = "", perfloom_report_css[] = "";

namespace perfloom {

// A made-up path in a profile must not lead to this machine's files.
std::unique_ptr<DebugInfo> DebugInfo::open(const std::string& /*path*/, std::string_view /*build_id*/,
                                           std::int64_t /*run_start*/) {
  return nullptr;
}
SourceLocation DebugInfo::locate_call(std::uint64_t /*offset*/) const { return {}; }

namespace {

constexpr const char* kInput = "input";
std::size_t inputs_accepted = 0;
// Follows from the input, which takes only one of the slow ways on from its parser.
std::uint64_t way = 0;
bool takes_all_ways = false;

bool takes(std::uint64_t this_way) {
  constexpr std::uint64_t kWays = 4;
  return takes_all_ways || way % kWays == this_way;
}

void require(bool holds, std::string_view what) {
  if (holds) return;
  std::cerr << "FAULT: " << what << '\n';
  std::abort();
}

std::string saved(std::string_view bytes, const std::string& path = kInput) {
  require(static_cast<bool>(std::ofstream(path, std::ios::binary) << bytes << std::flush), "cannot write");
  return path;
}

// Later steps may refuse what they cannot use.
void attempt(const std::function<void(std::ostream&)>& step) try {
  std::ostringstream out;
  step(out);
} catch (const Error&) {  // NOLINT(bugprone-empty-catch)
}

void show_views(const Ensemble& ensemble, Grain grain, std::initializer_list<const char*> views) {
  for (const char* view : views) {
    attempt([&](std::ostream& out) {
      const Table table = make_view(ensemble, view, grain);
      std::vector<Table::Field> fields = table.fields();
      for (Table::Field& field : fields) field.by_default = true;
      write_csv(Table(fields, table.rows()), out);
    });
  }
}

void use_runs(const std::function<Ensemble(Grain)>& read) {
  const Ensemble ensemble = read(Grain::kRegion);
  ++inputs_accepted;
  if (takes(0))
    show_views(ensemble, Grain::kRegion,
               {"regions", "runs", "ranks", "calls", "collectives", "traffic", "bench"});
  if (takes(1)) {
    for (const Grain grain : {Grain::kRegionAndRank, Grain::kRecord})
      show_views(read(grain), grain, {"regions"});
    for (const Run& run : ensemble.runs) {
      if (run.is_benchmark()) continue;
      attempt([&](std::ostream& out) { write_ipm_log(run, out); });
      attempt([&](std::ostream& out) { out << text_of(replay_plan_of(run)); });
    }
  }
  if (!takes(2) && !takes(3)) return;
  attempt([&](std::ostream& out) {
    const Document document = build_report(ensemble, {});
    if (takes(2)) render_html(document, out);
    if (takes(3)) render_text(document, out), render_json(document, out);
  });
}

void use_path(const std::string& path) {
  use_runs([&](Grain grain) {
    InputOptions options;
    options.paths = {path};
    options.grain = grain;
    return read_inputs(options).ensemble;
  });
}

// The formats that are known by their content.
void fuzz_content(std::string_view bytes) { use_path(saved(bytes)); }

// With the checksums made right, or no change would get past them.
void fuzz_profile(std::string_view bytes) {
  std::string file(bytes);
  format::FrameHeader header{};
  for (std::size_t at = sizeof(format::FileHeader); at + sizeof header <= file.size();
       at += sizeof header + header.stored_bytes) {
    std::memcpy(&header, &file[at], sizeof header);
    if (header.stored_bytes > file.size() - at - sizeof header) break;
    header.checksum =
        format::frame_checksum(header, bytes.substr(at + sizeof header, header.stored_bytes), at);
    std::memcpy(&file[at], &header, sizeof header);
  }
  use_path(saved(file, std::string(kInput) + ".perfloom"));
}

// Each image is a rank's file. Its stated length is made right, so that records can come and go.
void fuzz_spool(std::string_view bytes) {
  const std::string spool = std::string(kInput) + ".spool";
  const std::string_view magic(format::kRankMagic.data(), format::kRankMagic.size());
  std::filesystem::remove_all(spool);
  std::filesystem::create_directory(spool);
  for (int rank = 0; !bytes.empty(); ++rank) {
    std::string image(bytes.substr(0, bytes.find(magic, 1)));
    const std::uint64_t length = image.size();
    if (length >= sizeof(format::RankHeader) && length % format::kRecordAlignment == 0)
      std::memcpy(&image[offsetof(format::RankHeader, used_bytes)], &length, sizeof length);
    saved(image, fmt::format("{}/rank-{}", spool, rank));
    bytes.remove_prefix(length);
  }
  use_path(spool);
}

// In a buffer without slack, so that a read past the padding shows. Twice, since a reader keeps what it has
// learnt for the next file.
void fuzz_cali(std::string_view bytes) {
  use_runs([&](Grain grain) {
    Ensemble ensemble{{}, std::make_shared<RegionEnsemble>()};
    caliper::CaliReader reader(grain, *ensemble.regions);
    for (const char* name : {"a", "b"}) {
      std::vector<char> text(bytes.size() + caliper::CaliSyntax::kPadding);
      std::copy(bytes.begin(), bytes.end(), text.begin());
      try {
        reader.read(name, {text.data(), bytes.size()});
      } catch (const Error& error) {
        throw Error("{}: {}", kInput, error.what());
      }
    }
    return ensemble;
  });
}

void fuzz_csv(std::string_view bytes) {
  Table table = read_csv_table(saved(bytes));
  ++inputs_accepted;
  attempt([&](std::ostream& out) {
    if (!table.fields().empty()) table.sort_by({table.fields().back().name});
    write_csv(table, out);
  });
}

void fuzz_model(std::string_view bytes) {
  const surrogate::Model model = read_surrogate(saved(bytes), surrogate::check_model);
  ++inputs_accepted;
  surrogate::Grid grid;
  for (const surrogate::Parameter& parameter : model.parameters)
    grid.push_back({parameter.lowest, 2 * parameter.highest});
  attempt([&](std::ostream& out) {
    const Table points = grid_table(model, grid);
    write_csv(predict_table(model, points).table, out);
  });
  attempt([&](std::ostream& out) {
    grid.front().clear();
    const Table points = grid_table(model, grid);
    if (takes(0)) write_csv(search_table(model, points, {}).table, out);
  });
}

void fuzz_plan(std::string_view bytes) try {
  constexpr int kLargestJob = 4096;  // a replay refuses a plan for another number of ranks than it has
  std::istringstream in{std::string(bytes)};
  const format::ReplayPlan plan = bench::read_plan(in, kInput);
  ++inputs_accepted;
  if (plan.ranks > kLargestJob) return;
  const bench::Schedule schedule = bench::schedule_of(plan);
  const bench::Script script(0, schedule.legs.front());
  std::vector<bench::Action> actions;
  for (const bench::Segment& segment : schedule.segments)
    script.add_step(segment, segment.step_at(1), 0, actions);
} catch (const bench::Refusal& refusal) {
  throw Error("{}: {}", kInput, refusal.what());
}

void (*harness)(std::string_view) = nullptr;

}  // namespace
}  // namespace perfloom

// libFuzzer passes over options that start with two dashes.
extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  using namespace perfloom;
  const std::map<std::string_view, decltype(harness)> harnesses{
      {"profile", fuzz_profile},     {"spool", fuzz_spool},
      {"cali", fuzz_cali},           {"json-split", fuzz_content},
      {"ipm", fuzz_content},         {"osu", fuzz_content},
      {"nvbandwidth", fuzz_content}, {"bench-json", fuzz_content},
      {"bench-csv", fuzz_content},   {"csv", fuzz_csv},
      {"model", fuzz_model},         {"plan", fuzz_plan}};
  for (const std::string_view word : std::span(*argv, static_cast<std::size_t>(*argc))) {
    if (word.starts_with("--format=")) harness = harnesses.at(word.substr(word.find('=') + 1));
    takes_all_ways |= word == "--all-ways";
  }
  require(harness != nullptr, "give --format=NAME");
  return std::atexit([] { std::cerr << "accepted: " << inputs_accepted << '\n'; });
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace perfloom;
  way = format::hash({data, size}) >> 32;
  try {
    harness({data, size});
  } catch (const Error& error) {
    require(std::string_view(error.what()).starts_with(kInput), error.what());
  }
  return 0;
}
