// Clusters of numeric and qualitative variables, as ClustOfVar defines them (Chavent et al., JSS 2012).
#pragma once

#include "numerics/clustering/lanczos.hpp"

namespace perfloom {

using Indices = std::vector<std::size_t>;

// All that the clustering needs of the data.
struct Associations {
  ColumnMatrix gram;             // of the standardised columns
  std::vector<Indices> columns;  // of each variable: one, or one for each level

  [[nodiscard]] Indices columns_of(const Indices& variables) const;
  // Pearson's for two numeric variables, else the canonical one, which has no sign.
  [[nodiscard]] double correlation(std::size_t first, std::size_t second) const;
};

struct Merge {
  // Variables are the nodes from 0, and each merge is the next.
  std::size_t first;
  std::size_t second;
  double height;  // the homogeneity lost
};

// Merges greedily by height, until one cluster is left.
std::vector<Merge> cluster_variables(const Associations& associations);

// Each variable's cluster, numbered from 0 in order of first appearance.
using Membership = Indices;

Membership cut_tree(const std::vector<Merge>& merges, std::size_t clusters);
// From left to right.
Indices leaf_order(const std::vector<Merge>& merges);
std::vector<Indices> members_of(const Membership& partition);
Membership renumbered(const Indices& labels);

// The first principal component of some variables.
struct Component {
  double variance = 0;                   // the homogeneity
  std::vector<double> weights;           // of every column; 0 outside those variables
  std::vector<double> correlations;      // with every column
  std::vector<double> squared_loadings;  // of every variable

  void turn_round();
};

Component first_component(const Associations& associations, const Indices& variables);
// Of all variables. Fewer than `count` if no variance is left.
std::vector<Component> principal_components(const Associations& associations, std::size_t count);

// Moves each variable to the component that it is closest to, until none moves. Clusters keep their numbers,
// and none becomes empty.
Indices refine_by_k_means(const Associations& associations, Membership partition);

}  // namespace perfloom
