// A Voronoi treemap of two levels, in which every area is true to its weight.
#pragma once

#include "numerics/geometry/polygon.hpp"
#include "report/document.hpp"

namespace perfloom {

struct TreemapLeaf {
  std::string name;
  double weight;
  std::string note{};  // under the name, such as "1.20 s"
  Polygon polygon{};   // set by lay_out_treemap
};

struct TreemapGroup {
  std::string name;
  std::vector<TreemapLeaf> leaves;
  std::string note{};  // in the legend
  Polygon polygon{};   // set by lay_out_treemap
};

// Fills a rectangle. Leaves under a billionth of the whole are dropped, and so are groups without any.
// The rest keep their order, which gives the groups their colours.
std::vector<TreemapGroup> lay_out_treemap(std::vector<TreemapGroup> groups);

// Lays the groups out, unless that is done. `name` is that of the picture's file when it is saved.
Widget treemap_widget(std::vector<TreemapGroup> groups, const std::string& name = "treemap");

// A list of [x, y].
Data polygon_data(const Polygon& polygon);

}  // namespace perfloom
