// The indices in words.
#pragma once

#include "analysis/indices/rows.hpp"

namespace perfloom {

std::vector<std::string> index_answer(const IndexAnalysis& analysis);
std::vector<std::string> index_warnings(const IndexAnalysis& analysis);

// "I1 = -2.5 + 0.31 × flops/s", with enough digits to be used.
std::string formula_of(const IndexModel& model, std::size_t index);

// "ranks 0 and 32".
std::string rows_named(const MetricTable& table, const Indices& rows);

// "flops/s (1.2G against 340M) and …".
std::string differences_told(const IndexModel& model, const RowSet& set);

// "close", "loose" or "none".
const char* closeness(const BaselineMatch& placement);

// Empty if there is none.
std::string exception_told(const BaselineMatch& placement);

}  // namespace perfloom
