#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "numerics/clustering/points.hpp"
#include "numerics/clustering/stability.hpp"

namespace perfloom {
namespace {

// Columns of length √n, loosely tied to three factors.
ColumnMatrix random_columns(unsigned seed, std::size_t rows, std::size_t columns) {
  std::mt19937 random(seed);
  std::normal_distribution normal;
  ColumnMatrix z(rows, columns);
  for (std::size_t column = 0; column < columns; ++column) {
    const double pull = column < 3 ? 0 : normal(random);
    double squares = 0;
    for (std::size_t row = 0; row < rows; ++row)
      squares += std::pow(z(row, column) = pull * z(row, column % 3) + normal(random), 2);
    for (double& value : z.column(column)) value /= std::sqrt(squares / static_cast<double>(rows));
  }
  return z;
}

Associations associations_of(const ColumnMatrix& z) {
  Associations associations{gram_matrix(z), {}};
  for (std::size_t column = 0; column < z.columns(); ++column) associations.columns.push_back({column});
  return associations;
}

// By a full decomposition.
double homogeneity(const ColumnMatrix& z, const Indices& columns) {
  ColumnMatrix part(z.rows(), columns.size());
  for (std::size_t at = 0; at < columns.size(); ++at)
    std::ranges::copy(z.column(columns[at]), part.column(at).begin());
  return gram_eigenvalues(part, gram_matrix(part)).front();
}

TEST(Variables, EachMergeIsTheLowestOfAllPairs) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    const ColumnMatrix z = random_columns(seed, 5 + 4 * seed, 16);
    const std::vector<Merge> merges = cluster_variables(associations_of(z));
    for (std::size_t step = 0; step < merges.size(); ++step) {
      const std::vector<Indices> clusters = members_of(cut_tree(merges, z.columns() - step));
      double lowest = INFINITY;
      for (std::size_t a = 0; a < clusters.size(); ++a) {
        for (std::size_t b = 0; b < a; ++b) {
          Indices both = clusters[a];
          both.insert(both.end(), clusters[b].begin(), clusters[b].end());
          lowest = std::min(lowest,
                            homogeneity(z, clusters[a]) + homogeneity(z, clusters[b]) - homogeneity(z, both));
        }
      }
      ASSERT_NEAR(merges[step].height, lowest, 1e-10) << "seed " << seed << ", step " << step;
    }
  }
}

TEST(Variables, ComponentsMatchAFullDecomposition) {
  const ColumnMatrix z = random_columns(1, 40, 120);
  const Associations associations = associations_of(z);
  const std::vector<double> eigenvalues = gram_eigenvalues(z, associations.gram);
  const std::vector<Component> components = principal_components(associations, 5);
  for (std::size_t at = 0; at < 5; ++at) {
    EXPECT_NEAR(components[at].variance, eigenvalues[at], 1e-10);
    for (std::size_t column = 0; column < z.columns(); ++column)
      ASSERT_NEAR(components[at].correlations[column],
                  components[at].weights[column] * std::sqrt(eigenvalues[at]), 1e-10);
  }
}

TEST(Variables, EqualEigenvaluesGiveDifferentComponents) {
  ColumnMatrix z(4, 4);
  for (std::size_t at = 0; at < 4; ++at) z(at, at) = 2;
  const std::vector<Component> components = principal_components(associations_of(z), 5);
  ASSERT_EQ(components.size(), 4);
  for (const Component& component : components) EXPECT_NEAR(component.variance, 1, 1e-12);
  EXPECT_NEAR(squared_distance(components[0].weights, components[3].weights), 2, 1e-9);
}

TEST(Variables, KMeansLeavesEachWithItsNearestComponent) {
  const Associations associations = associations_of(random_columns(2, 50, 30));
  Membership start(30);
  for (std::size_t variable = 0; variable < start.size(); ++variable) start[variable] = variable / 10;
  const Indices refined = refine_by_k_means(associations, start);
  EXPECT_NE(refined, start);
  std::vector<Component> centres;
  for (const Indices& members : members_of(refined))
    centres.push_back(first_component(associations, members));
  for (std::size_t variable = 0; variable < refined.size(); ++variable) {
    for (const Component& centre : centres)
      EXPECT_GE(centres[refined[variable]].squared_loadings[variable], centre.squared_loadings[variable]);
  }
}

TEST(Variables, AdjustedRandIndex) {
  EXPECT_DOUBLE_EQ(adjusted_rand_index({0, 0, 1, 1}, {1, 1, 0, 0}), 1);
  EXPECT_DOUBLE_EQ(adjusted_rand_index({0, 0, 1, 1}, {0, 1, 0, 1}), -0.5);
  EXPECT_DOUBLE_EQ(adjusted_rand_index({0, 0, 1, 2}, {0, 0, 1, 1}), 4.0 / 7);
}

// Point `p` lies around the corner `p % corners` of a cube.
ColumnMatrix clouds(unsigned seed, std::size_t axes, std::size_t count, std::size_t corners) {
  std::mt19937 random(seed);
  std::normal_distribution normal;
  ColumnMatrix points(axes, count);
  for (std::size_t point = 0; point < count; ++point) {
    for (std::size_t axis = 0; axis < axes; ++axis)
      points(axis, point) = normal(random) + (axis < 3 && (point % corners >> axis & 1) != 0 ? 9 : 0);
  }
  return points;
}

TEST(Points, GroupsAreFoundWhereThereAreAny) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    const std::size_t axes = 1 + seed % 6;
    const std::size_t corners = std::min<std::size_t>(1 + seed % 5, std::size_t{1} << axes);
    const Membership found = group_points(clouds(seed, axes, 60 + 5 * seed, corners), 0);
    Membership planted;
    for (std::size_t point = 0; point < found.size(); ++point) planted.push_back(point % corners);
    EXPECT_EQ(renumbered(found), planted) << "seed " << seed;
  }
}

TEST(Points, OnlyPlantedValuesAreFar) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    ColumnMatrix values = clouds(seed, 30 + 40 * seed, 1, 1);
    EXPECT_TRUE(far_values(values.column(0), 10 * values.rows(), 1).empty()) << "seed " << seed;
    values(3, 0) = values(20, 0) = -14;
    values(5, 0) = NAN;
    const std::vector<FarValues> far = far_values(values.column(0), 10 * values.rows(), 1);
    ASSERT_EQ(far.size(), 1) << "seed " << seed;
    EXPECT_EQ(far[0].places, Indices({3, 20}));
  }
}

}  // namespace
}  // namespace perfloom
