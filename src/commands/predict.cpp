#include "commands/predict.hpp"

#include "analysis/surrogate/questions.hpp"
#include "io/csv_table.hpp"
#include "model/error.hpp"

namespace perfloom {
namespace {

// The searched parameter has no values in `grid`, and all others come either from there or from `source`.
Table points_for(const surrogate::Model& model, Source* source, const surrogate::Grid& grid,
                 std::optional<std::size_t> searched) {
  std::vector<std::string> needed = model.by;
  for (std::size_t index = 0; index < grid.size(); ++index) {
    if (index == searched) continue;
    const std::string& name = needed.emplace_back(model.parameters[index].name);
    if ((source != nullptr) != grid[index].empty())
      throw Error("give the values of {0} either in POINTS.csv or as --grid {0}=VALUES", name);
  }
  if (source == nullptr) return grid_table(model, grid);
  const std::string place = source->names().front();
  std::optional<Table> points = source->plain_table();
  if (!points && source->names().size() > 1) throw Error("the points must be one CSV file or data frame");
  if (!points) points = read_csv_table(place);  // whatever its name, so that it may be a pipe
  for (const std::string& name : needed) {
    if (points->find(name) == nullptr)
      throw Error("{}: it has no column '{}', which the model needs", place, name);
  }
  return std::move(*points);
}

}  // namespace

Table make_predictions(const std::shared_ptr<const surrogate::Model>& model, Source* points,
                       const PredictRequest& request, const Warn& warn) {
  if (!request.fastest.empty() && !request.largest.empty()) throw Error("give either --fastest or --largest");
  if (request.largest.empty() == request.efficiency.has_value())
    throw Error("--largest and --efficiency go together, as in --largest ranks --efficiency 0.8");
  surrogate::Grid grid = parse_grid(*model, request.grid);
  std::optional<std::size_t> searched;
  surrogate::Search search{0, {}, request.efficiency, request.weak};
  if (const std::string name = request.fastest + request.largest; !name.empty()) {
    searched = search.parameter =
        parameter_named(*model, name, request.fastest.empty() ? "--largest" : "--fastest");
    std::swap(search.candidates, grid[search.parameter]);
  }
  const auto asked = std::make_shared<const Table>(points_for(*model, points, grid, searched));
  surrogate::Answers answers =
      searched ? search_table(*model, *asked, search) : predict_table(*model, *asked);
  for (const std::string& warning : answers.warnings) warn(warning);
  answers.table.keep_alive(model);
  answers.table.keep_alive(asked);
  return std::move(answers.table);
}

}  // namespace perfloom
