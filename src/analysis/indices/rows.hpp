// What the indices say of the rows: which are alike, which stand out, and which benchmark is nearest.
#pragma once

#include "analysis/indices/indices.hpp"

namespace perfloom {

struct Difference {
  std::size_t term;
  double own;  // the mean; of a level, the share that has it
  double others;
};

struct RowSet {
  Indices rows;
  std::vector<Difference> differences;  // the few that set it apart most
  bool is_against_own_group = false;    // rather than all other rows
};

struct MetricMismatch {
  std::string metric;
  double own;
  double nearest;
};

struct BaselineMatch {
  std::size_t nearest;  // a row of the baseline
  double distance;      // the root mean square over the indices, in the baseline's standard deviations
  std::size_t next;
  double next_distance;
  std::size_t widest_index;  // in which it differs most from the nearest
  double widest_difference;
  std::optional<MetricMismatch> exception{};  // the metric, if any, in which it is quite unlike the nearest
};

struct Applications {
  MetricTable table;
  ColumnMatrix points;
  std::vector<BaselineMatch> placements;
};

struct IndexAnalysis {
  IndexModel model;
  ColumnMatrix points;           // see index_space
  std::vector<RowSet> groups;    // the largest first
  std::vector<RowSet> outliers;  // in no group; the furthest first, and together if out for one reason
  std::optional<Applications> applications;
};

IndexAnalysis analyse_indices(MetricTable table, const IndexSettings& settings);

// Fits the indices on `baseline`, and places the applications among its rows.
IndexAnalysis analyse_indices(MetricTable baseline, MetricTable applications, const IndexSettings& settings);

}  // namespace perfloom
