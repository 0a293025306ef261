// The indices as data: for the page's figures, and for the top of the JSON.
#pragma once

#include "analysis/indices/rows.hpp"
#include "report/document.hpp"

namespace perfloom {

Widget metrics_treemap(const IndexModel& model);
Widget rows_map(const IndexAnalysis& analysis);
Widget dendrogram(const IndexModel& model);
Widget correlation_matrix(const IndexModel& model);
Widget scree_plot(const IndexModel& model);
Widget biplot(const IndexAnalysis& analysis);
Widget stability_curve(const IndexModel& model);

Data::Object index_headline(const IndexAnalysis& analysis);

// Past these, figures show a sample.
constexpr std::size_t kMostMetricsDrawn = 300;
constexpr std::size_t kMostRowsDrawn = 3000;

}  // namespace perfloom
