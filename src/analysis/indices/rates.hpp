// Profiles as rates and shares, so that the length of a run does not drive its indices.
#pragma once

#include "model/region_ensemble.hpp"
#include "model/table.hpp"

namespace perfloom {

class RateColumns {
 public:
  std::vector<Table::Row> rows;  // of the view that they come from; the first, where several are combined

  // NaN until it is set. All rows must be there.
  std::vector<double>& column(std::string_view name);

  [[nodiscard]] const Dictionary& names() const { return names_; }
  std::deque<std::vector<double>>& columns() { return columns_; }

 private:
  Dictionary names_;
  std::deque<std::vector<double>> columns_;
};

// Of MPI profiles alone, with a row for each of the ranks view, or each run or row of the regions view.
RateColumns mpi_rates_by_rank(const Ensemble& ensemble, const Table& ranks);
RateColumns mpi_rates_by_run(const Ensemble& ensemble, const Table& regions);
RateColumns mpi_rates_by_region(const Ensemble& ensemble, const Table& regions);

// Of any profiles, from the regions view.
RateColumns region_rates(const RegionEnsemble& ensemble, const Table& regions);
// With a row for each run, or each rank if the view has them, and a column for each region's share of the
// time.
RateColumns folded_region_rates(const RegionEnsemble& ensemble, const Table& regions);

}  // namespace perfloom
