#include "model/views.hpp"

#include <algorithm>
#include <memory>
#include <numeric>

#include "model/error.hpp"
#include "model/region_views.hpp"

namespace perfloom {
namespace {

Cell to_cell(const Cell& cell) { return cell; }
Cell to_cell(std::int64_t value) { return value; }
Cell to_cell(std::int32_t value) { return std::int64_t{value}; }
Cell to_cell(double value) { return value; }
Cell to_cell(bool value) { return value ? "true" : "false"; }
Cell to_cell(std::string_view text) { return text.empty() ? Cell() : Cell(text); }
template <class T>
Cell to_cell(const std::optional<T>& value) {
  return value ? to_cell(*value) : Cell();
}

template <class T>
constexpr CellType kTypeOf = std::is_same_v<T, bool>               ? CellType::kTruth
                             : std::is_integral_v<T>               ? CellType::kWhole
                             : std::is_floating_point_v<T>         ? CellType::kReal
                             : std::is_same_v<T, std::string_view> ? CellType::kText
                                                                   : CellType::kAny;
template <class T>
constexpr CellType kTypeOf<std::optional<T>> = kTypeOf<T>;

// A copy of a number, or a view of text.
template <class T>
T borrowed(const T& value) {
  return value;
}
std::string_view borrowed(const std::string& text) { return text; }

std::string_view text_at(const Dictionary& texts, std::optional<Dictionary::Id> id) {
  return id ? borrowed(texts[*id]) : "";
}

class ViewBuilder {
 public:
  // `row_count` gives the number of rows for the run at an index.
  ViewBuilder(const Ensemble& ensemble, const std::function<std::size_t(std::size_t)>& row_count)
      : ensemble_(ensemble) {
    for (std::uint32_t run = 0; run < ensemble.runs.size(); ++run) {
      const std::size_t rows = row_count(run);
      for (std::uint32_t index = 0; index < rows; ++index) rows_.push_back({run, index});
    }
    of_run("run", [](const Run& run) { return borrowed(run.path); });
  }

  // `get` gives a number, a truth value or a view of text, each perhaps optional; or a Cell.
  template <class Get>
  void field(std::string name, const Get& get, bool by_default = true, ColumnRole role = ColumnRole::kLabel) {
    const auto same_name = [&](const Table::Field& other) { return other.name == name; };
    if (std::any_of(fields_.begin(), fields_.end(), same_name)) return;
    fields_.push_back({std::move(name), [get](Table::Row row) { return to_cell(get(row)); }, by_default, role,
                       kTypeOf<decltype(get(Table::Row()))>});
  }

  template <class Get>
  void of_run(const std::string& name, const Get& get, bool by_default = true) {
    field(
        name, [&runs = ensemble_.runs, get](Table::Row row) { return get(runs[row.run]); }, by_default,
        by_default ? ColumnRole::kLabel : ColumnRole::kMetadata);
  }

  template <class Get>
  void computed(const std::string& name, Get get, bool by_default = true) {
    field(
        name, [&runs = ensemble_.runs, get](Table::Row row) { return get(runs[row.run].mpi, row.index); },
        by_default);
  }

  template <class Part, class Values>
  void column(const std::string& name, Part MpiProfile::*part, Values Part::*values) {
    computed(name,
             [=](const MpiProfile& mpi, std::size_t row) { return borrowed((mpi.*part.*values)[row]); });
  }

  // A column for each counter of any run. `get` has its index in the row's run.
  void counters(const std::function<Cell(const MpiProfile&, std::size_t, Table::Row)>& get) {
    for (const Run& run : ensemble_.runs) {
      for (const Counter& counter : run.mpi.counters) {
        field(
            counter.name,
            [get, &runs = ensemble_.runs, &name = counter.name](Table::Row row) {
              const MpiProfile& mpi = runs[row.run].mpi;
              for (std::size_t index = 0; index < mpi.counters.size(); ++index) {
                if (mpi.counters[index].name == name) return get(mpi, index, row);
              }
              return Cell();
            },
            true, ColumnRole::kCount);
      }
    }
  }

  // Every view offers the runs' own columns. Metadata comes first, since a path field may be named "ranks".
  Table finish() {
    std::set<std::string> keys;
    for (const Run& run : ensemble_.runs) {
      for (const auto& item : run.metadata) keys.insert(item.first);
    }
    for (const std::string& key : keys) {
      const auto get = [key](const Run& run) {
        const auto found = run.metadata.find(key);
        return found != run.metadata.end() ? cell_of(found->second) : Cell();
      };
      of_run(key, get, false);
    }
    of_run(
        metadata::kRanks,
        [](const Run& run) { return run.ranks > 0 ? std::optional(run.ranks) : std::nullopt; }, false);
    of_run(
        "complete", [](const Run& run) { return borrowed(run.complete); }, false);
    return {std::move(fields_), std::move(rows_),
            [&runs = ensemble_.runs](Table::Row row) { return runs[row.run].path; }};
  }

 private:
  const Ensemble& ensemble_;
  std::vector<Table::Field> fields_;
  std::vector<Table::Row> rows_;
};

template <class Part>
ViewBuilder over(const Ensemble& ensemble, Part MpiProfile::*part) {
  return {ensemble, [&](std::size_t run) { return (ensemble.runs[run].mpi.*part).size(); }};
}

Table ranks_view(const Ensemble& ensemble) {
  constexpr auto kRanks = &MpiProfile::ranks;
  ViewBuilder view = over(ensemble, kRanks);
  view.column("rank", kRanks, &Ranks::rank);
  view.computed("host", [](auto& mpi, auto row) { return text_at(mpi.hosts, mpi.ranks.host[row]); });
  view.column("wall_seconds", kRanks, &Ranks::wall_seconds);
  view.column("mpi_seconds", kRanks, &Ranks::mpi_seconds);
  view.column("max_rss_bytes", kRanks, &Ranks::max_rss_bytes);
  view.computed("last_call", [](auto& mpi, auto row) {
    const auto call = mpi.ranks.last_call[row];
    return call ? borrowed(mpi.call_types[*call].name) : "";
  });
  view.column("last_peer", kRanks, &Ranks::last_peer);
  view.computed("last_site", [](auto& mpi, auto row) {
    const auto site = mpi.ranks.last_site[row];
    return site ? borrowed(mpi.sites[*site].label) : "";
  });
  view.column("user_seconds", kRanks, &Ranks::user_seconds);
  view.column("system_seconds", kRanks, &Ranks::system_seconds);
  view.computed("binding", [](auto& mpi, auto row) { return text_at(mpi.texts, mpi.ranks.binding[row]); });
  view.column("openmp_threads", kRanks, &Ranks::openmp_threads);
  view.column("overhead_seconds", kRanks, &Ranks::overhead_seconds);
  view.counters([](const MpiProfile& mpi, std::size_t counter, Table::Row row) {
    return to_cell(mpi.counters[counter].of_rank[row.index]);
  });
  return view.finish();
}

template <Calls MpiProfile::*kCalls>
Table calls_view(const Ensemble& ensemble) {
  constexpr bool kShowsCommunicators = kCalls == &MpiProfile::collectives;
  ViewBuilder view = over(ensemble, kCalls);
  view.column("rank", kCalls, &Calls::rank);
  view.computed("region", [](auto& mpi, auto row) {
    return (mpi.*kCalls).region[row] == kWholeRun ? ""
                                                  : borrowed(mpi.regions[(mpi.*kCalls).region[row]].path);
  });
  view.computed("call",
                [](auto& mpi, auto row) { return borrowed(mpi.call_types[(mpi.*kCalls).call[row]].name); });
  view.computed("site",
                [](auto& mpi, auto row) { return borrowed(mpi.sites[(mpi.*kCalls).site[row]].label); });
  view.column("peer", kCalls, &Calls::peer);
  view.column("bytes", kCalls, &Calls::bytes);
  view.column("count", kCalls, &Calls::count);
  view.column("total_bytes", kCalls, &Calls::total_bytes);
  view.column("seconds", kCalls, &Calls::seconds);
  view.column("min_seconds", kCalls, &Calls::min_seconds);
  view.column("max_seconds", kCalls, &Calls::max_seconds);
  view.computed(
      "kind", [](auto& mpi, auto row) { return borrowed(mpi.call_types[(mpi.*kCalls).call[row]].kind); },
      false);
  view.computed(
      "function", [](auto& mpi, auto row) { return borrowed(mpi.sites[(mpi.*kCalls).site[row]].function); },
      false);
  view.computed(
      "file", [](auto& mpi, auto row) { return borrowed(mpi.sites[(mpi.*kCalls).site[row]].file); }, false);
  view.computed(
      "comm_size",
      [](auto& mpi, auto row) {
        const auto id = (mpi.*kCalls).communicator[row];
        return id ? std::optional(mpi.communicators[*id].size) : std::nullopt;
      },
      kShowsCommunicators);
  const auto members = std::make_shared<std::vector<std::vector<std::string>>>();
  for (const Run& run : ensemble.runs) {
    members->emplace_back();
    for (const Communicator& communicator : run.mpi.communicators)
      members->back().push_back(as_ranges(communicator.members));
  }
  view.field(
      "comm_ranks",
      [members, &runs = ensemble.runs](Table::Row row) {
        const auto id = (runs[row.run].mpi.*kCalls).communicator[row.index];
        return id ? borrowed((*members)[row.run][*id]) : "";
      },
      kShowsCommunicators);
  return view.finish();
}

Table traffic_view(const Ensemble& ensemble) {
  constexpr auto kTraffic = &MpiProfile::traffic;
  ViewBuilder view = over(ensemble, kTraffic);
  view.column("source", kTraffic, &Traffic::source);
  view.column("dest", kTraffic, &Traffic::dest);
  view.column("messages", kTraffic, &Traffic::messages);
  view.column("bytes", kTraffic, &Traffic::bytes);
  view.column("received_messages", kTraffic, &Traffic::received_messages);
  view.column("received_bytes", kTraffic, &Traffic::received_bytes);
  return view.finish();
}

Table bench_view(const Ensemble& ensemble) {
  ViewBuilder view(ensemble, [&](std::size_t run) { return ensemble.runs[run].bench.rows.size(); });
  const auto result = [&runs = ensemble.runs](Table::Row row) -> const BenchResult& {
    return runs[row.run].bench.rows[row.index];
  };
  const auto column = [&](const char* name, auto BenchResult::*value, bool by_default = true) {
    view.field(
        name, [=](Table::Row row) { return borrowed(result(row).*value); }, by_default);
  };
  column("case", &BenchResult::name);
  column("bytes", &BenchResult::bytes);
  column("seconds", &BenchResult::seconds);
  column("low_seconds", &BenchResult::low_seconds);
  column("high_seconds", &BenchResult::high_seconds);
  column("samples", &BenchResult::samples);
  column("bytes_per_second", &BenchResult::bytes_per_second);
  column("verified", &BenchResult::verified);
  column("noisy", &BenchResult::noisy);
  view.field("status",
             [=](Table::Row row) { return std::string_view(result(row).has_failed ? "failed" : "ok"); });
  column("note", &BenchResult::note);
  column("link", &BenchResult::link, false);
  column("family", &BenchResult::family, false);
  column("from", &BenchResult::from, false);
  column("to", &BenchResult::to, false);
  std::set<std::string> extras;
  for (const Run& run : ensemble.runs) {
    for (const BenchResult& row : run.bench.rows) {
      for (const auto& extra : row.extras) extras.insert(extra.first);
    }
  }
  for (const std::string& name : extras)
    view.field(
        name, [=](Table::Row row) { return borrowed(result(row).extra(name)); }, false);
  return view.finish();
}

}  // namespace

Table make_view(const Ensemble& ensemble, std::string_view name, Grain grain) {
  if (name == "regions" || name == "records") return rows_view(*ensemble.regions, grain);
  if (name == "runs") return runs_view(*ensemble.regions);
  if (name == "ranks") return ranks_view(ensemble);
  if (name == "calls") return calls_view<&MpiProfile::calls>(ensemble);
  if (name == "collectives") return calls_view<&MpiProfile::collectives>(ensemble);
  if (name == "traffic") return traffic_view(ensemble);
  if (name == "bench") return bench_view(ensemble);
  throw Error(
      "there is no view '{}'. Choose regions, records, runs, ranks, calls, collectives, traffic or bench.",
      name);
}

}  // namespace perfloom
