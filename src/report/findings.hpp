// What to change, and what that could save. A new kind of finding is one function and a line in findings.cpp.
#pragma once

#include <functional>

#include "analysis/lateness.hpp"
#include "analysis/placement.hpp"
#include "report/document.hpp"

namespace perfloom {

struct Finding {
  std::string kind;
  std::string title;
  double seconds;  // of wall time
  std::string evidence;
  std::string remedy;
  std::optional<std::size_t> row{};  // of Calls, for the call and its site
  std::vector<Rank> late_ranks{};
  bool is_upper_bound = false;
  std::optional<Placement> placement{};
};

// What the rules read, and the phrases that they share.
struct Symptoms {
  const Run& run;
  const Prices& prices;
  const Waiting& waiting;
  const Lateness& lateness;
  const MpiProfile& mpi = run.mpi;
  const Calls& calls = mpi.calls;

  // The rows of Calls for which `amount` is positive.
  struct Tally {
    ByRank by_rank;
    double total = 0;
    double count = 0;
    double bytes = 0;
    std::size_t row = 0;  // the largest, at the site with the most
    double at_site = 0;

    [[nodiscard]] double most() const { return *std::max_element(by_rank.begin(), by_rank.end()); }
  };
  [[nodiscard]] Tally tally(const std::function<double(std::size_t row)>& amount) const;

  // "MPI_Recv at halo.c:64 in exchange"
  [[nodiscard]] std::string place(std::size_t row) const;
  // "node7, node9", cut after a few.
  [[nodiscard]] std::string host_list(const std::set<Dictionary::Id>& hosts) const;
  // "ranks 2-3 on node7"
  [[nodiscard]] std::string ranks_and_hosts(std::vector<Rank> ranks) const;
};

// Whether the time that a rank spent off its CPU, beyond the others', explains most of the imbalance.
bool is_off_its_cpu(const Symptoms& symptoms, std::size_t row);

std::optional<Finding> uneven_ranks(const Symptoms& symptoms);
std::optional<Finding> late_partner(const Symptoms& symptoms);
std::optional<Finding> waiting_in_turn(const Symptoms& symptoms);
std::optional<Finding> busy_polling(const Symptoms& symptoms);
std::optional<Finding> small_messages(const Symptoms& symptoms);
std::optional<Finding> small_collectives(const Symptoms& symptoms);
std::optional<Finding> low_bandwidth(const Symptoms& symptoms);
std::optional<Finding> rank_placement(const Symptoms& symptoms);
std::optional<Finding> slow_files(const Symptoms& symptoms);

// The few that could save most, in that order.
std::vector<Finding> find_findings(const Symptoms& symptoms);

// Why the late ranks are late, as far as the profile tells.
std::string explain_cause(const Symptoms& symptoms);
// "5 → 4 → 3", cut in the middle if it is long.
std::string chain_text(const std::vector<Rank>& chain);

}  // namespace perfloom
