#include "report/treemap.hpp"

#include <cmath>

#include "numerics/geometry/power_diagram.hpp"
#include "numerics/parallel.hpp"

namespace perfloom {
namespace {

constexpr double kWidth = 960;
constexpr double kHeight = 560;

double weight_of(const TreemapGroup& group) {
  double weight = 0;
  for (const TreemapLeaf& leaf : group.leaves) weight += leaf.weight;
  return weight;
}

template <class Item, class Weigh>
void divide_among(std::vector<Item>& items, const Polygon& parent, Weigh weigh) {
  std::vector<double> weights(items.size());
  std::transform(items.begin(), items.end(), weights.begin(), weigh);
  std::vector<Polygon> cells = divide_by_weight(parent, weights);
  for (std::size_t index = 0; index < items.size(); ++index) items[index].polygon = std::move(cells[index]);
}

}  // namespace

std::vector<TreemapGroup> lay_out_treemap(std::vector<TreemapGroup> groups) {
  constexpr double kSmallestShare = 1e-9;
  double total = 0;
  for (TreemapGroup& group : groups) {
    std::erase_if(group.leaves,
                  [](const auto& leaf) { return !std::isfinite(leaf.weight) || leaf.weight <= 0; });
    total += weight_of(group);
  }
  for (TreemapGroup& group : groups)
    std::erase_if(group.leaves, [&](const auto& leaf) { return leaf.weight < kSmallestShare * total; });
  std::erase_if(groups, [](const TreemapGroup& group) { return group.leaves.empty(); });
  divide_among(groups, {{0, 0}, {kWidth, 0}, {kWidth, kHeight}, {0, kHeight}}, weight_of);
  parallel_for(groups.size(), [&](std::size_t index) {
    divide_among(groups[index].leaves, groups[index].polygon, [](const auto& leaf) { return leaf.weight; });
  });
  return groups;
}

Widget treemap_widget(std::vector<TreemapGroup> groups, const std::string& name) {
  if (groups.empty() || groups.front().polygon.empty()) groups = lay_out_treemap(std::move(groups));
  const auto described = [](const auto& item) {
    return Data::Object{{"name", item.name}, {"note", item.note}, {"polygon", polygon_data(item.polygon)}};
  };
  Data::List all;
  for (const TreemapGroup& group : groups) {
    Data::List leaves;
    for (const TreemapLeaf& leaf : group.leaves) leaves.emplace_back(described(leaf));
    Data::Object entry = described(group);
    entry.emplace_back("leaves", std::move(leaves));
    all.emplace_back(std::move(entry));
  }
  return {"treemap", Data::Object{{"name", name}, {"width", kWidth}, {"height", kHeight}, {"groups", all}}};
}

Data polygon_data(const Polygon& polygon) {
  Data::List corners;
  for (const PlanePoint corner : polygon) corners.emplace_back(Data::Numbers{corner.x, corner.y});
  return corners;
}

}  // namespace perfloom
