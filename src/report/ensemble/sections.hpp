// The parts of an ensemble's report. Each adds its section, if it has one, and its sentences to the opening.
#pragma once

#include "analysis/ensemble/rates.hpp"
#include "analysis/ensemble/study.hpp"
#include "analysis/ensemble/top_down.hpp"
#include "report/build.hpp"

namespace perfloom {

using RegionClasses = std::map<std::string, Bottleneck, std::less<>>;

// The complete profiles among `ensemble`; one alone gives its call tree.
Document ensemble_report(const RegionEnsemble& ensemble, const ReportSettings& settings);

void add_parameters(const Study& study, Document& document);
void add_call_tree(const Study& study, std::size_t most_rows, Document& document);
void add_explorer(const Study& study, const Rates& rates, const RegionClasses& classes, Document& document);
void add_variants(const Study& study, Document& document);
void add_spread(const Study& study, Document& document);
void add_rates(const Study& study, const Rates& rates, Document& document);
void add_top_down(const Study& study, Document& document);
void add_quality(const Study& study, Document& document);

Unit unit_of(const Metric& metric);

// Those with a value, the largest total first.
std::vector<const Study::Region*> by_total(const Study& study, bool leaves_only);

constexpr std::size_t kSummaryRows = 10;

// As `known`, and missing after a division by zero too.
inline Value finite(double number) { return std::isfinite(number) ? Value(number) : Value(); }

}  // namespace perfloom
