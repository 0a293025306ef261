#include "model/region_views.hpp"

#include <memory>
#include <mutex>

namespace perfloom {
namespace {

// Worked out on first use, since most columns are never asked for.
template <class Item>
class LazyList {
 public:
  explicit LazyList(std::function<std::vector<Item>()> make) : make_(std::move(make)) {}
  const Item& operator[](std::size_t index) {
    std::call_once(once_, [&] { items_ = make_(); });
    return items_[index];
  }

 private:
  std::function<std::vector<Item>()> make_;
  std::once_flag once_;
  std::vector<Item> items_;
};

class Fields {
 public:
  explicit Fields(const RegionEnsemble& ensemble) : ensemble_(ensemble) {
    add({"run", [&ensemble](Table::Row row) { return Cell(std::string_view(ensemble.runs[row.run].path)); },
         true, ColumnRole::kLabel, CellType::kText});
  }

  void add(Table::Field field) {
    if (names_.insert(field.name).second) fields_.push_back(std::move(field));
  }

  void add_path() {
    const RegionEnsemble& ensemble = ensemble_;
    const auto paths = std::make_shared<LazyList<std::string>>([&ensemble] {
      std::vector<std::string> all(ensemble.tree.size());
      for (const RegionRun& run : ensemble.runs) {
        for (const RowKey& row : run.data.rows) {
          if (all[row.region].empty()) all[row.region] = ensemble.tree.path(row.region);
        }
      }
      return all;
    });
    add({"path",
         [&ensemble, paths](Table::Row row) {
           const std::string& path = (*paths)[ensemble.runs[row.run].data.rows[row.index].region];
           return path.empty() ? Cell() : Cell(std::string_view(path));
         },
         true, ColumnRole::kLabel, CellType::kText});
  }

  void add_metrics() {
    std::vector<Table::Field> by_name;
    for (const MetricId id : ensemble_.used_metrics()) {
      const Metric& metric = ensemble_.metrics()[id];
      const auto cell = [&runs = ensemble_.runs, column = ensemble_.column(id)](Table::Row row) {
        const Slot slot = column.slot(runs[row.run], row.index);
        if (slot.is_boxed()) return cell_of(runs[row.run].data.boxed[slot.box()]);
        return slot.is_missing() ? Cell() : Cell(slot.number());
      };
      std::string title = metric.title;
      if (names_.contains(title))
        title += " (" + (metric.meaning.empty() ? metric.name : metric.meaning) + ")";
      add({title, cell, is_metric(metric.role) && !is_personal(title), metric.role});
      by_name.push_back({metric.name, cell, false, metric.role});
    }
    for (Table::Field& field : by_name) add(std::move(field));
  }

  Table finish(std::vector<Table::Row> rows, bool shows_metadata, Table::Place place) {
    const RegionEnsemble& ensemble = ensemble_;
    const auto add_key = [&](const std::string& name) {
      const auto cells = std::make_shared<LazyList<Cell>>([&ensemble, key = ensemble.keys.find(name)] {
        std::vector<Cell> all;
        all.reserve(ensemble.runs.size());
        for (const RegionRun& run : ensemble.runs) {
          const Value* value = key ? run.setting(*key) : nullptr;
          all.push_back(value != nullptr ? cell_of(*value) : Cell());
        }
        return all;
      });
      const bool is_path_field =
          std::count(ensemble.path_fields.begin(), ensemble.path_fields.end(), name) > 0;
      add({name, [cells](Table::Row row) { return (*cells)[row.run]; },
           is_path_field || (shows_metadata && !is_personal(name)), ColumnRole::kMetadata});
    };
    add_key(metadata::kRanks);
    add({"complete",
         [&ensemble](Table::Row row) { return Cell(ensemble.runs[row.run].is_complete ? "true" : "false"); },
         shows_metadata, ColumnRole::kMetadata, CellType::kTruth});
    for (const Dictionary::Id key : ensemble.used_keys()) add_key(ensemble.keys[key]);
    return {std::move(fields_), std::move(rows), std::move(place)};
  }

 private:
  const RegionEnsemble& ensemble_;
  std::vector<Table::Field> fields_;
  std::set<std::string> names_;
};

}  // namespace

Table rows_view(const RegionEnsemble& ensemble, Grain grain) {
  const auto key = [&ensemble](Table::Row row) { return ensemble.runs[row.run].data.rows[row.index]; };
  Fields fields(ensemble);
  fields.add_path();
  if (grain != Grain::kRecord)
    fields.add({"region",
                [&ensemble, key](Table::Row row) {
                  return Cell(std::string_view(ensemble.tree[key(row).region].name));
                },
                true, ColumnRole::kLabel, CellType::kText});
  if (grain == Grain::kRegionAndRank)
    fields.add({"rank",
                [key](Table::Row row) {
                  return key(row).rank == kAnyRank ? Cell() : Cell(std::int64_t{key(row).rank});
                },
                true, ColumnRole::kLabel, CellType::kWhole});
  fields.add_metrics();
  std::vector<Table::Row> rows;
  for (std::uint32_t run = 0; run < ensemble.runs.size(); ++run) {
    for (std::uint32_t index = 0; index < ensemble.runs[run].data.rows.size(); ++index)
      rows.push_back({run, index});
  }
  return fields.finish(std::move(rows), false, [&ensemble, key, grain](Table::Row row) {
    return ensemble.runs[row.run].path + (grain == Grain::kRecord
                                              ? ", record " + std::to_string(row.index + 1)
                                              : ", region " + ensemble.tree.path(key(row).region));
  });
}

Table runs_view(const RegionEnsemble& ensemble) {
  std::vector<Table::Row> rows(ensemble.runs.size());
  for (std::uint32_t run = 0; run < rows.size(); ++run) rows[run].run = run;
  return Fields(ensemble).finish(std::move(rows), true,
                                 [&ensemble](Table::Row row) { return ensemble.runs[row.run].path; });
}

}  // namespace perfloom
