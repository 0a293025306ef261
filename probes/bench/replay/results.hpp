// A replay's phases and total, as benchmark results.
#pragma once

#include "bench/harness/machine.hpp"
#include "bench/output/printer.hpp"
#include "bench/replay/sampling.hpp"

namespace perfloom::bench {

// Only the first rank has one.
class ReplayResults {
 public:
  // Opens the output, and throws a Refusal if it cannot.
  ReplayResults(Machine& machine, const format::ReplayPlan& plan, const std::vector<Segment>& segments);

  // `common` says what holds for all rows.
  void print(const Estimates& estimates, const Figures& common);
  void print_failure(const std::string& text);

 private:
  struct Row {
    Case of;
    std::vector<std::size_t> segments{};
    double bytes = 0;  // the mean over ranks
  };

  std::vector<Row> rows_;  // the total is the last
  std::vector<std::string> notes_;
  std::vector<std::unique_ptr<Printer>> printers_;
};

}  // namespace perfloom::bench
