#include "report/treemap.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <random>

namespace perfloom {
namespace {

// Weights span `decades` powers of ten.
std::vector<TreemapGroup> random_treemap(unsigned seed, double decades) {
  std::mt19937 random(seed);
  std::vector<TreemapGroup> groups(1 + random() % 8);
  for (TreemapGroup& group : groups) {
    group.leaves.resize(1 + random() % 25);
    for (TreemapLeaf& leaf : group.leaves)
      leaf.weight = std::pow(10, -decades * std::uniform_real_distribution()(random));
  }
  return lay_out_treemap(groups);
}

// How far the point lies inside the nearest edge.
double depth(PlanePoint point, const Polygon& polygon) {
  double least = INFINITY;
  for (std::size_t at = 0; at < polygon.size(); ++at) {
    const PlanePoint edge = polygon[(at + 1) % polygon.size()] - polygon[at];
    const double length = std::hypot(edge.x, edge.y);
    if (length > 1e-6) least = std::min(least, cross(edge, point - polygon[at]) / length);
  }
  return least;
}

bool lies_beyond_an_edge(const Polygon& other, const Polygon& polygon) {
  for (std::size_t at = 0; at < polygon.size(); ++at) {
    const PlanePoint edge = polygon[(at + 1) % polygon.size()] - polygon[at];
    const double length = std::hypot(edge.x, edge.y);
    const auto is_beyond = [&](PlanePoint corner) {
      return cross(edge, corner - polygon[at]) / length < 1e-5;
    };
    if (length > 1e-6 && std::all_of(other.begin(), other.end(), is_beyond)) return true;
  }
  return false;
}

// Convex cells that lie in their parent, do not overlap and add up to its area, tile it.
template <class Item>
void expect_tiling(const std::vector<Item>& items, const Polygon& parent) {
  double area = 0;
  for (const Item& item : items) {
    area += area_of(item.polygon);
    for (const PlanePoint corner : item.polygon) {
      ASSERT_GT(depth(corner, item.polygon), -1e-5) << "not convex";
      ASSERT_GT(depth(corner, parent), -1e-5) << "outside its parent";
    }
    for (const Item* other = items.data(); other != &item; ++other)
      ASSERT_TRUE(lies_beyond_an_edge(other->polygon, item.polygon) ||
                  lies_beyond_an_edge(item.polygon, other->polygon));
  }
  EXPECT_NEAR(area / area_of(parent), 1, 1e-9);
}

class Treemap : public testing::TestWithParam<double> {};

TEST_P(Treemap, CellsAreConvexTileTheirParentAndHaveTheirAreas) {
  const Polygon frame = lay_out_treemap({{"", {{"", 1}}}}).front().polygon;
  for (unsigned seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    const std::vector<TreemapGroup> groups = random_treemap(seed, GetParam());
    expect_tiling(groups, frame);
    double total = 0;
    for (const TreemapGroup& group : groups) {
      expect_tiling(group.leaves, group.polygon);
      for (const TreemapLeaf& leaf : group.leaves) total += leaf.weight;
    }
    for (const TreemapGroup& group : groups) {
      for (const TreemapLeaf& leaf : group.leaves)
        EXPECT_NEAR(area_of(leaf.polygon) / area_of(frame) * total / leaf.weight, 1, 1e-6);
    }
  }
}

TEST_P(Treemap, CellsAreCompact) {
  double sum = 0;
  double count = 0;
  for (unsigned seed = 0; seed < 12; ++seed) {
    for (const TreemapGroup& group : random_treemap(seed, GetParam())) {
      for (const TreemapLeaf& leaf : group.leaves) {
        const double radius = depth(centroid_of(leaf.polygon), leaf.polygon);
        sum += std::numbers::pi * radius * radius / area_of(leaf.polygon);
        ++count;
      }
    }
  }
  // A cell that is far smaller than the next can only be a triangle in a corner.
  EXPECT_GT(sum / count, GetParam() > 4 ? 0.4 : 0.5) << "of a cell lies in the circle around its centroid";
}

INSTANTIATE_TEST_SUITE_P(Decades, Treemap, testing::Values(0, 1, 4, 12));

TEST(TreemapLayout, LeavesWithoutWeightAreDropped) {
  const auto groups = lay_out_treemap({{"none", {{"a", 0}, {"b", NAN}}}, {"some", {{"c", -1}, {"d", 2}}}});
  ASSERT_EQ(groups.size(), 1);
  ASSERT_EQ(groups[0].leaves.size(), 1);
  EXPECT_EQ(groups[0].leaves[0].name, "d");
  EXPECT_TRUE(lay_out_treemap({}).empty());
}

}  // namespace
}  // namespace perfloom
