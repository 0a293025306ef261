// The parts of an MPI run's report. A new section is one function here and one line in run_report.cpp.
#pragma once

#include "analysis/balance.hpp"
#include "analysis/call_groups.hpp"
#include "analysis/standstill.hpp"
#include "report/findings.hpp"

namespace perfloom {

// What several sections need, worked out once.
struct RunContext {
  RunContext(const Run& run, const std::vector<const Run*>& machine);

  [[nodiscard]] const std::string& call_name(const CallGroup& group) const {
    return mpi.call_types[mpi.calls.call[group.example_row]].name;
  }
  [[nodiscard]] const Site& site(const CallGroup& group) const {
    return mpi.sites[mpi.calls.site[group.example_row]];
  }
  [[nodiscard]] double share_of_mpi(double seconds) const {
    return call_seconds > 0 ? seconds / call_seconds : 0;
  }
  // By way of the MPI share, so that threads which overlap cannot pass 100%.
  [[nodiscard]] double share_of_wall(double seconds) const {
    return share_of_mpi(seconds) * balance.mpi_fraction;
  }

  const Run& run;
  const MpiProfile& mpi;
  Balance balance;
  std::vector<CallGroup> by_call;
  std::vector<CallGroup> by_site;
  Standstill standstill;
  Prices prices;
  Waiting waiting;
  std::optional<Lateness> lateness;  // of a complete run
  std::vector<Finding> findings;
  double call_seconds = 0;
};

constexpr const char* kNoCalls = "The program made no MPI call between MPI_Init and MPI_Finalize.";

std::vector<std::string> answer(const RunContext& context, bool in_full);
std::vector<std::string> finding_sentences(const RunContext& context, bool in_full);
Data::Object waiting_headline(const RunContext& context);
std::vector<std::string> warnings(const Run& run);
// Who held up a run that did not finish; empty if that cannot be told.
std::string cause_of_standstill(const RunContext& context);

Section standstill_section(const RunContext& context);
Section what_if_section(const RunContext& context);
Section waiting_section(const RunContext& context);
Section placement_section(const RunContext& context, const Placement& placement);
Section communicators_section(const RunContext& context);
Section io_section(const RunContext& context);
Section calls_section(const RunContext& context);
Section sites_section(const RunContext& context);
Section regions_section(const RunContext& context);
Section sizes_section(const RunContext& context);
Section load_balance_section(const RunContext& context);
Section communication_balance_section(const RunContext& context);
Section ranks_section(const RunContext& context);
Section topology_section(const RunContext& context);
Section node_traffic_section(const RunContext& context);
Section node_memory_section(const RunContext& context);
Section counters_section(const RunContext& context);
Section job_section(const RunContext& context);

}  // namespace perfloom
