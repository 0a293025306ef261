// Many metrics as a few performance indices (Xing, You and Lu, XSEDE 2014): each index is the first principal
// component of a cluster of metrics.
#pragma once

#include "analysis/indices/metric_table.hpp"
#include "numerics/clustering/stability.hpp"

namespace perfloom {

struct IndexSettings {
  static constexpr std::size_t kMostMetrics = 5000;

  std::size_t clusters = 0;              // 0 lets the bootstrap choose
  bool refines = false;                  // by k-means
  std::optional<std::size_t> resamples;  // by default 100, or 20 of a large table
  unsigned seed = 1;
  std::size_t groups = 0;  // of rows; 0 for as many as stand apart
};

// A numeric metric, or whether a row has one level of a qualitative one.
struct IndexTerm {
  std::string name;
  std::size_t variable;
  std::optional<std::size_t> level;
  double mean;
  double scale;

  // NaN where the metric is missing.
  [[nodiscard]] double raw(const MetricTable& table, std::size_t row) const;
};

struct Index {
  Indices variables;  // the best loaded first: it stands for the index, and rises with it
  Component component;
  // In the raw metrics, with the terms in the order of `variables`.
  double constant = 0;
  std::vector<std::pair<std::size_t, double>> coefficients{};
};

struct SetAside {
  std::string name;
  std::string reason;
};

struct IndexModel {
  MetricTable table;  // without what was set aside
  std::vector<SetAside> set_aside;
  std::vector<Variable> constants;  // those of them that hardly vary
  std::vector<IndexTerm> terms;     // the columns of `standard`
  StandardTable standard;

  std::vector<Merge> merges;
  std::vector<Stability> stability;
  bool chose_clusters = false;
  std::optional<std::size_t> moved_by_k_means;
  Membership partition;
  std::vector<Index> indices;
  double gain_in_cohesion = 0;  // in percent

  // The whole table's principal components.
  std::vector<double> eigenvalues;
  std::vector<Component> components;

  [[nodiscard]] double squared_loading(std::size_t variable) const {
    return indices[partition[variable]].component.squared_loadings[variable];
  }
};

// With the mean and the standard deviation, a missing value counting as the mean.
IndexTerm numeric_term(const Variable& variable, std::size_t index);

// Whether any metrics correlate more than independent ones would.
bool has_correlations(const IndexModel& model);

// Uses only the metrics that `applications` has too, if that is given.
IndexModel fit_indices(MetricTable table, const IndexSettings& settings,
                       const MetricTable* applications = nullptr);

// Other rows in the model's terms, scaled as its own were. What is missing takes the model's mean.
ColumnMatrix standardise(const IndexModel& model, const MetricTable& other);

std::vector<double> scores_on(const Component& component, const ColumnMatrix& standardised);

// A column for each row. Each index is in its standard deviations, so that all count alike.
ColumnMatrix index_space(const IndexModel& model, const ColumnMatrix& standardised);

// "I1" for the first.
std::string index_name(std::size_t index);

}  // namespace perfloom
