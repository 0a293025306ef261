#include "commands/archive.hpp"

#include <fmt/chrono.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>

#include "analysis/run_totals.hpp"
#include "format/spool.hpp"
#include "io/inputs.hpp"
#include "io/native.hpp"
#include "io/spools.hpp"
#include "model/views.hpp"

namespace perfloom {

struct ArchiveBatch::Contents {
  struct Origin {
    std::int64_t file_index;
    FileKind kind;
  };
  struct Failure {
    std::int64_t file_index;
    std::string message;
  };

  Ensemble ensemble;
  std::vector<Origin> origins;  // of each of the ensemble's region runs
  std::vector<Failure> failures;
};

namespace {

using BatchContents = ArchiveBatch::Contents;

Cell index_cell(std::size_t index) { return static_cast<std::int64_t>(index); }

// A row for each index below `count`, as its `run`.
std::vector<Table::Row> numbered_rows(std::size_t count) {
  std::vector<Table::Row> rows(count);
  for (std::uint32_t index = 0; index < rows.size(); ++index) rows[index].run = index;
  return rows;
}

// Empty unless the run has the key, and with a value of this type.
template <class Type>
std::optional<Type> typed_setting(const RegionEnsemble& ensemble, const RegionRun& run, const char* name) {
  const auto key = ensemble.keys.find(name);
  const Value* value = key ? run.setting(*key) : nullptr;
  const Type* typed = value != nullptr ? std::get_if<Type>(value) : nullptr;
  return typed != nullptr ? std::optional(*typed) : std::nullopt;
}

// The columns of `runs` that come from metadata. A Caliper file has them under Adiak's names, and may use
// Perfloom's for anything.
constexpr std::array kRunFacts{metadata::kProgram, metadata::kCommand, metadata::kStart, metadata::kRanks,
                               "hosts"};

std::array<Value, kRunFacts.size()> facts_of_run(const RegionEnsemble& ensemble, const RegionRun& run) {
  const auto text = [&](const char* key) {
    return typed_setting<std::string>(ensemble, run, key).value_or("");
  };
  const auto whole = [&](const char* key) {
    const auto number = typed_setting<std::int64_t>(ensemble, run, key);
    return number ? Value(*number) : Value();
  };
  if (!run.is_caliper) {
    return {text(metadata::kProgram), text(metadata::kCommand), text(metadata::kStart),
            whole(metadata::kRanks), whole("hosts")};
  }
  std::string program = text("executable");
  if (program.empty()) program = text("executablepath");
  const std::string command = text("cmdline");  // as "[./app,-n,4]"
  if (program.empty() && command.starts_with('['))
    program = command.substr(1, command.find_first_of(",]") - 1);
  const std::int64_t start = typed_setting<std::int64_t>(ensemble, run, "launchdate").value_or(0);
  const bool is_date = start > 0 && start < std::int64_t{1} << 37;
  return {std::filesystem::path(program).filename().string(), command,
          is_date ? fmt::format("{:%FT%TZ}", fmt::gmtime(static_cast<std::time_t>(start))) : "",
          whole(metadata::kRanks), whole("numhosts")};
}

// Sorted by key, each key once, and none that names a person.
class PublicSettings {
 public:
  explicit PublicSettings(const RegionEnsemble& ensemble)
      : ensemble_(ensemble), places_(ensemble.keys.size()) {
    std::size_t place = 0;
    for (const Dictionary::Id key : ensemble.used_keys())
      places_[key] = is_personal(ensemble.keys[key]) ? 0 : ++place;
  }

  [[nodiscard]] std::vector<const Setting*> of(std::size_t run) const {
    const std::vector<const Setting*>& all = ensemble_.runs[run].settings;
    std::vector<const Setting*> kept(all.rbegin(), all.rend());
    std::stable_sort(kept.begin(), kept.end(),
                     [&](auto* left, auto* right) { return places_[left->key] < places_[right->key]; });
    const auto is_same = [](const Setting* left, const Setting* right) { return left->key == right->key; };
    kept.erase(std::unique(kept.begin(), kept.end(), is_same), kept.end());
    std::erase_if(kept, [&](const Setting* setting) {
      return places_[setting->key] == 0 || cell_of(setting->value) == Cell();
    });
    return kept;
  }

 private:
  const RegionEnsemble& ensemble_;
  std::vector<std::size_t> places_;  // by key; 0 leaves it out
};

Table archived_runs(const BatchContents& batch) {
  const RegionEnsemble& ensemble = *batch.ensemble.regions;
  Table table(run_totals(batch.ensemble), numbered_rows(ensemble.runs.size()));
  table.add({"file_index", [&batch](Table::Row row) { return Cell(batch.origins[row.run].file_index); }});
  table.add(
      {"format", [&batch](Table::Row row) {
         const FileKind kind = batch.origins[row.run].kind;
         return Cell(kind == FileKind::kProfile ? "perfloom" : kind == FileKind::kIpm ? "ipm" : "caliper");
       }});
  table.add({"complete", [&ensemble](Table::Row row) {
               return Cell(ensemble.runs[row.run].is_complete ? "true" : "false");
             }});
  table.add({"metadata", [settings = PublicSettings(ensemble)](Table::Row row) {
               return index_cell(settings.of(row.run).size());
             }});
  const auto facts = std::make_shared<std::vector<std::array<Value, kRunFacts.size()>>>();
  for (const RegionRun& run : ensemble.runs) facts->push_back(facts_of_run(ensemble, run));
  for (std::size_t fact = 0; fact < kRunFacts.size(); ++fact)
    table.add({kRunFacts[fact], [facts, fact](Table::Row row) { return cell_of((*facts)[row.run][fact]); }});
  return table;
}

Table archived_metadata(const RegionEnsemble& ensemble) {
  struct Entries {
    std::vector<std::pair<Dictionary::Id, std::string_view>> list;
    std::deque<std::string> numbers;
  };
  const auto entries = std::make_shared<Entries>();
  const PublicSettings settings(ensemble);
  for (std::size_t run = 0; run < ensemble.runs.size(); ++run) {
    for (const Setting* setting : settings.of(run)) {
      const auto* text = std::get_if<std::string>(&setting->value);
      entries->list.emplace_back(
          setting->key,
          text != nullptr ? *text : entries->numbers.emplace_back(text_of(cell_of(setting->value))));
    }
  }
  return {{{"key_index", [entries](Table::Row row) { return index_cell(entries->list[row.run].first); }},
           {"value", [entries](Table::Row row) { return Cell(entries->list[row.run].second); }}},
          numbered_rows(entries->list.size())};
}

// Those after the first two are an MPI profile's. All other metrics go into a map.
constexpr std::array kRegionColumns{kInclusiveSeconds, kExclusiveSeconds, "visits",
                                    "min_seconds",     "max_seconds",     "mpi_seconds"};

// Where the runs of one layout keep their metrics.
struct MetricPlaces {
  std::array<std::optional<std::size_t>, kRegionColumns.size()> fixed{};
  std::vector<std::size_t> mapped{};

  // Each mapped column of the row that holds a number.
  void each_mapped(const Measurements& data, std::size_t row, const auto& visit) const {
    for (const std::size_t column : mapped) {
      const Slot slot = data.at(row, column);
      if (!slot.is_missing() && !(slot.is_boxed() && std::isnan(data.number(slot)))) visit(column);
    }
  }
};

// For each run.
std::vector<std::shared_ptr<const MetricPlaces>> places_of_metrics(const RegionEnsemble& ensemble) {
  std::map<std::pair<std::uint32_t, bool>, std::shared_ptr<MetricPlaces>> known;
  std::vector<std::shared_ptr<const MetricPlaces>> of_runs;
  for (const RegionRun& run : ensemble.runs) {
    const auto [found, is_new] = known.try_emplace({run.layout, run.is_caliper});
    if (is_new) found->second = std::make_shared<MetricPlaces>();
    of_runs.push_back(found->second);
    if (!is_new) continue;
    const std::span fixed = std::span(kRegionColumns).first(run.is_caliper ? 2 : kRegionColumns.size());
    std::set<std::string_view> titles;
    const std::vector<MetricId>& layout = ensemble.layout(run.layout);
    for (std::size_t column = 0; column < layout.size(); ++column) {
      const Metric& metric = ensemble.metrics()[layout[column]];
      if (!is_metric(metric.role) || is_personal(metric.title) || !titles.insert(metric.title).second)
        continue;
      const auto own = std::find(fixed.begin(), fixed.end(), metric.title);
      if (own != fixed.end()) found->second->fixed[static_cast<std::size_t>(own - fixed.begin())] = column;
      if (own == fixed.end()) found->second->mapped.push_back(column);
    }
  }
  return of_runs;
}

Table archived_regions(const Ensemble& all) {
  const RegionEnsemble& ensemble = *all.regions;
  const Table view = make_view(all, "regions");
  Table table({view.field("path"), view.field("region")}, view.rows());
  const auto places =
      std::make_shared<const std::vector<std::shared_ptr<const MetricPlaces>>>(places_of_metrics(ensemble));
  for (std::size_t index = 0; index < kRegionColumns.size(); ++index) {
    table.add({kRegionColumns[index], [&ensemble, places, index](Table::Row row) {
                 const Measurements& data = ensemble.runs[row.run].data;
                 const std::optional<std::size_t> column = (*places)[row.run]->fixed[index];
                 const Slot slot = column ? data.at(row.index, *column) : Slot();
                 return slot.is_missing() ? Cell() : Cell(data.number(slot));
               }});
  }
  table.add({"metrics", [&ensemble, places](Table::Row row) {
               std::int64_t count = 0;
               (*places)[row.run]->each_mapped(ensemble.runs[row.run].data, row.index,
                                               [&](auto) { ++count; });
               return Cell(count);
             }});
  return table;
}

// A row's index is that of a slot.
Table archived_metrics(const RegionEnsemble& ensemble) {
  const auto places = places_of_metrics(ensemble);
  std::vector<Table::Row> rows;
  for (std::uint32_t run = 0; run < ensemble.runs.size(); ++run) {
    const Measurements& data = ensemble.runs[run].data;
    for (std::size_t row = 0; row < data.rows.size(); ++row) {
      places[run]->each_mapped(data, row, [&](std::size_t column) {
        rows.push_back({run, static_cast<std::uint32_t>(row * data.width + column)});
      });
    }
  }
  const auto key = [&ensemble](Table::Row row) {
    const RegionRun& run = ensemble.runs[row.run];
    return index_cell(ensemble.layout(run.layout)[row.index % run.data.width]);
  };
  const auto value = [&ensemble](Table::Row row) {
    const Measurements& data = ensemble.runs[row.run].data;
    return Cell(data.number(data.slots[row.index]));
  };
  return {{{"key_index", key}, {"value", value}}, std::move(rows)};
}

// The rows of these views count only the runs that are MPI profiles.
Table archived_view(const Ensemble& ensemble, std::string_view name) {
  const Table view = make_view(ensemble, name);
  std::vector<std::int64_t> indices;
  for (std::size_t index = 0; index < ensemble.regions->runs.size(); ++index) {
    if (!ensemble.regions->runs[index].is_caliper) indices.push_back(static_cast<std::int64_t>(index));
  }
  Table table({{"run_index", [indices](Table::Row row) { return Cell(indices[row.run]); }}}, view.rows());
  for (const Table::Field& field : view.fields()) table.add(field);
  return table;
}

Table archived(const BatchContents& batch, std::string_view name) {
  const RegionEnsemble& ensemble = *batch.ensemble.regions;
  if (name == "runs") return archived_runs(batch);
  if (name == "regions") return archived_regions(batch.ensemble);
  if (name == "metadata") return archived_metadata(ensemble);
  if (name == "metrics") return archived_metrics(ensemble);
  if (name == "metadata keys") {
    return {{{"key", [&ensemble](Table::Row row) { return Cell(ensemble.keys[row.run]); }}},
            numbered_rows(ensemble.keys.size())};
  }
  if (name == "metrics keys") {
    return {{{"key", [&ensemble](Table::Row row) { return Cell(ensemble.metrics()[row.run].title); }}},
            numbered_rows(ensemble.metrics().size())};
  }
  if (name != "errors") return archived_view(batch.ensemble, name);
  return {{{"file_index", [&batch](Table::Row row) { return Cell(batch.failures[row.run].file_index); }},
           {"message", [&batch](Table::Row row) { return Cell(batch.failures[row.run].message); }}},
          numbered_rows(batch.failures.size())};
}

// A file that may not be read, or is cut before it shows the kind that its name suggests, may be a lost run.
// It goes to a reader, which tells why.
FileKind kind_in_archive(const std::string& path) {
  if (path.ends_with(".spool") && is_spool(path)) return FileKind::kProfile;
  const FileKind kind = kind_of_file(path);
  if (kind != FileKind::kUnknown) return kind;
  // `record -o` takes any name, but run.perfloom.bak is no other run.
  const bool is_copy = path.find(format::kProfileExtension, path.rfind('/') + 1) != std::string::npos;
  if (!is_copy && is_profile_file(path)) return FileKind::kProfile;
  if (access(path.c_str(), R_OK) != 0 && errno == EACCES) return FileKind::kProfile;
  if (path.ends_with(".ipm.xml")) return FileKind::kIpm;
  return path.ends_with(".json") && !ends_like_json(path) ? FileKind::kJsonSplit : kind;
}

}  // namespace

ArchiveBatch::ArchiveBatch(const std::vector<std::string>& paths) {
  std::vector<FoundFile> files;
  std::vector<std::int64_t> indices;
  for (std::size_t index = 0; index < paths.size(); ++index) {
    const FileKind kind = kind_in_archive(paths[index]);
    if (kind == FileKind::kUnknown || kind == FileKind::kBench) continue;
    files.push_back({paths[index], kind});
    indices.push_back(static_cast<std::int64_t>(index));
  }
  auto [ensemble, failures] = read_files(files, {});

  // Each file gave one run or one failure, and both kept their order.
  Contents contents{std::move(ensemble), {}, {}};
  const std::vector<RegionRun>& runs = contents.ensemble.regions->runs;
  for (std::size_t at = 0; at < files.size(); ++at) {
    const std::size_t next = contents.origins.size();
    if (next < runs.size() && runs[next].path == files[at].path) {
      contents.origins.push_back({indices[at], files[at].kind});
    } else {
      contents.failures.push_back({indices[at], std::move(failures.at(contents.failures.size()))});
    }
  }
  contents_ = std::make_shared<const Contents>(std::move(contents));
}

Table ArchiveBatch::table(std::string_view name, const std::vector<std::string>& columns) const {
  Table table = archived(*contents_, name);
  table.add({"run_index", [](Table::Row row) { return index_cell(row.run); }});
  table.show_only(columns);
  table.keep_alive(contents_);
  return table;
}

}  // namespace perfloom
