#include "numerics/clustering/variables.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "numerics/lanes.hpp"
#include "numerics/parallel.hpp"

namespace perfloom {
namespace {

constexpr double kNoLoss = 1e-11;

double homogeneity(const Associations& associations, const Indices& columns) {
  if (columns.size() == 1) return associations.gram(columns[0], columns[0]);
  return largest_eigenpair(associations.gram, columns, Accuracy::kValue).value;
}

Indices joined(Indices first, const Indices& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// An exact height takes an eigenvalue, so each pair starts with a lower bound that takes none, and is worked
// out only if that is the lowest of all. Each cluster likewise keeps a lower bound on its best pair.
class Agglomeration {
 public:
  explicit Agglomeration(const Associations& associations)
      : associations_(associations),
        lowest_(associations.columns.size(), INFINITY),
        heights_(lowest_.size() * (lowest_.size() - 1) / 2),
        couplings_(heights_.size()),
        is_exact_(heights_.size()) {
    for (const Indices& columns : associations.columns) {
      stop_if_cancelled();
      const std::size_t own = clusters_.size();
      clusters_.push_back({own, columns, homogeneity(associations, columns)});
      alive_.push_back(own);
      for (std::size_t other = 0; other < own; ++other) {
        for (const std::size_t column : columns) {
          for (const std::size_t row : associations.columns[other])
            couplings_[pair(own, other)] += associations.gram(row, column) * associations.gram(row, column);
        }
        set_bound(own, other);
      }
    }
  }

  Merge merge_closest() {
    const auto [kept, gone] = closest();
    Cluster& cluster = clusters_[kept];
    const double height = heights_[pair(kept, gone)];
    const auto [first, second] = std::minmax({cluster.node, clusters_[gone].node});
    cluster = {2 * clusters_.size() - alive_.size(), joined(cluster.columns, clusters_[gone].columns),
               cluster.homogeneity + clusters_[gone].homogeneity - height};
    std::erase(alive_, gone);
    lowest_[kept] = lowest_[gone] = INFINITY;
    for (const std::size_t other : alive_) {
      heights_[pair(gone, other)] = INFINITY;
      if (other == kept) continue;
      couplings_[pair(kept, other)] += couplings_[pair(gone, other)];
      set_bound(kept, other);
    }
    return {first, second, height};
  }

 private:
  struct Cluster {
    std::size_t node;
    Indices columns;
    double homogeneity;
  };

  // A cluster's pairs with earlier ones are adjacent.
  static std::size_t pair(std::size_t a, std::size_t b) {
    return a > b ? a * (a - 1) / 2 + b : b * (b - 1) / 2 + a;
  }

  // The union's eigenvalue is at most that of the 2 x 2 matrix of the blocks' norms.
  void set_bound(std::size_t a, std::size_t b) {
    const std::size_t both = pair(a, b);
    const double mean = (clusters_[a].homogeneity + clusters_[b].homogeneity) / 2;
    const double half_gap = clusters_[a].homogeneity - mean;
    set_height(both, mean - std::sqrt(half_gap * half_gap + couplings_[both]));
    is_exact_[both] = static_cast<char>(clusters_[a].columns.size() + clusters_[b].columns.size() == 2);
    double& lowest = lowest_[std::max(a, b)];
    lowest = std::min(lowest, heights_[both]);
  }

  // Identical variables tie at 0, whatever the rounding.
  void set_height(std::size_t both, double height) { heights_[both] = height >= kNoLoss ? height : 0; }

  std::pair<std::size_t, std::size_t> closest() {
    for (;;) {
      stop_if_cancelled();
      const std::size_t later = 1 + lanes::place_of_least(std::span(lowest_).subspan(1));
      const std::size_t earlier = lanes::place_of_least(std::span(heights_).subspan(pair(later, 0), later));
      const std::size_t both = pair(later, earlier);
      if (heights_[both] > lowest_[later]) {
        lowest_[later] = heights_[both];
      } else if (is_exact_[both] != 0) {
        return {earlier, later};
      } else {
        const double together =
            homogeneity(associations_, joined(clusters_[earlier].columns, clusters_[later].columns));
        set_height(both, clusters_[later].homogeneity + clusters_[earlier].homogeneity - together);
        is_exact_[both] = 1;
      }
    }
  }

  const Associations& associations_;
  std::vector<Cluster> clusters_;
  Indices alive_;
  // What is gone has infinite heights.
  std::vector<double> lowest_;  // at most the height of any pair with an earlier cluster
  std::vector<double> heights_;
  std::vector<double> couplings_;  // the sum of the squares of the Gram matrix between the two
  std::vector<char> is_exact_;
};

Component component_of(const Associations& associations, const Indices& columns, const Eigenpair& pair) {
  const std::size_t size = associations.gram.rows();
  Component component{pair.value, std::vector<double>(size), std::vector<double>(size), {}};
  for (std::size_t at = 0; at < columns.size(); ++at) {
    component.weights[columns[at]] = pair.vector[at];
    const double factor = pair.vector[at] / std::sqrt(pair.value);
    for (std::size_t row = 0; row < size; ++row)
      component.correlations[row] += factor * associations.gram(row, columns[at]);
  }
  for (const Indices& own : associations.columns) {
    double& sum = component.squared_loadings.emplace_back();
    for (const std::size_t column : own)
      sum += component.correlations[column] * component.correlations[column];
  }
  return component;
}

}  // namespace

Indices Associations::columns_of(const Indices& variables) const {
  Indices all;
  for (const std::size_t variable : variables) all = joined(std::move(all), columns[variable]);
  return all;
}

double Associations::correlation(std::size_t first, std::size_t second) const {
  if (first == second) return 1;
  const Indices both = joined(columns[first], columns[second]);
  return both.size() == 2 ? gram(both[0], both[1]) : std::max(homogeneity(*this, both) - 1, 0.0);
}

std::vector<Merge> cluster_variables(const Associations& associations) {
  Agglomeration agglomeration(associations);
  std::vector<Merge> merges;
  while (merges.size() + 1 < associations.columns.size()) merges.push_back(agglomeration.merge_closest());
  return merges;
}

Membership renumbered(const Indices& labels) {
  if (labels.empty()) return {};
  Indices numbers(std::ranges::max(labels) + 1, SIZE_MAX);
  std::size_t count = 0;
  Membership partition;
  partition.reserve(labels.size());
  for (const std::size_t label : labels) {
    if (numbers[label] == SIZE_MAX) numbers[label] = count++;
    partition.push_back(numbers[label]);
  }
  return partition;
}

Membership cut_tree(const std::vector<Merge>& merges, std::size_t clusters) {
  const std::size_t leaves = merges.size() + 1;
  Indices roots(2 * leaves);
  std::iota(roots.begin(), roots.end(), 0);
  for (std::size_t step = leaves - clusters; step-- > 0;)
    roots[merges[step].first] = roots[merges[step].second] = roots[leaves + step];
  roots.resize(leaves);
  return renumbered(roots);
}

Indices leaf_order(const std::vector<Merge>& merges) {
  const std::size_t leaves = merges.size() + 1;
  Indices order;
  for (Indices open{2 * leaves - 2}; !open.empty();) {
    const std::size_t node = open.back();
    open.pop_back();
    if (node < leaves) {
      order.push_back(node);
    } else {
      open.insert(open.end(), {merges[node - leaves].second, merges[node - leaves].first});
    }
  }
  return order;
}

std::vector<Indices> members_of(const Membership& partition) {
  std::vector<Indices> members;
  for (std::size_t index = 0; index < partition.size(); ++index) {
    members.resize(std::max(members.size(), partition[index] + 1));
    members[partition[index]].push_back(index);
  }
  return members;
}

void Component::turn_round() {
  for (auto* values : {&weights, &correlations}) {
    for (double& value : *values) value = 0 - value;
  }
}

Component first_component(const Associations& associations, const Indices& variables) {
  const Indices columns = associations.columns_of(variables);
  return component_of(associations, columns,
                      largest_eigenpair(associations.gram, columns, Accuracy::kVector));
}

std::vector<Component> principal_components(const Associations& associations, std::size_t count) {
  ColumnMatrix rest = associations.gram;
  Indices columns(rest.columns());
  std::iota(columns.begin(), columns.end(), 0);
  std::vector<Component> components;
  for (unsigned seed = 0; seed < count; ++seed) {
    const Eigenpair pair = largest_eigenpair(rest, columns, Accuracy::kVector, seed);
    if (pair.value < 1e-9) break;
    components.push_back(component_of(associations, columns, pair));
    for (const std::size_t column : columns) {
      for (const std::size_t row : columns)
        rest(row, column) -= pair.value * pair.vector[row] * pair.vector[column];
    }
  }
  return components;
}

Indices refine_by_k_means(const Associations& associations, Membership partition) {
  constexpr int kMostRounds = 150;
  for (int round = 0; round < kMostRounds; ++round) {
    std::vector<Indices> members = members_of(partition);
    std::vector<Component> centres(members.size());
    parallel_for(centres.size(),
                 [&](std::size_t at) { centres[at] = first_component(associations, members[at]); });
    const Membership before = partition;
    for (std::size_t variable = 0; variable < partition.size(); ++variable) {
      std::size_t& own = partition[variable];
      if (members[own].size() == 1) continue;
      std::erase(members[own], variable);
      for (std::size_t other = 0; other < centres.size(); ++other) {
        if (centres[other].squared_loadings[variable] > centres[own].squared_loadings[variable] + kNoLoss)
          own = other;
      }
      members[own].push_back(variable);
    }
    if (partition == before) break;
  }
  return partition;
}

}  // namespace perfloom
