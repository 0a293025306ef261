#pragma once

#include "analysis/indices/rows.hpp"
#include "commands/outputs.hpp"
#include "io/selection.hpp"

namespace perfloom {

struct ClusterRequest {
  Selection selection;
  ColumnChoice columns;
  std::optional<std::int64_t> clusters;
  std::optional<std::int64_t> resamples;
  std::optional<std::int64_t> seed;
  std::optional<std::int64_t> groups;
  bool refines = false;
  std::shared_ptr<Source> baseline{};  // on which the indices are fitted, in place of the source
  std::vector<std::string> baseline_conditions{};
  std::vector<std::string> baseline_regions{};
};

// Given the number of clusters, only a page needs the bootstrap, to draw it.
IndexAnalysis find_clusters(Source& source, const ClusterRequest& request, bool is_for_page,
                            const Warn& warn);

Document cluster_report(const IndexAnalysis& analysis, DocumentOutput::Format format);

}  // namespace perfloom
