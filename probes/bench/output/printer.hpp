#pragma once

#include "bench/harness/plan.hpp"
#include "bench/output/fields.hpp"
#include "bench/output/sink.hpp"

namespace perfloom::bench {

class Printer {
 public:
  virtual ~Printer() = default;
  virtual void add(const Result& result) = 0;
  virtual void finish(const std::vector<std::string>& conclusions) = 0;
};

std::unique_ptr<Printer> table_printer(std::unique_ptr<Sink> sink, const Fields& context,
                                       const std::vector<Planned>& all);
// Google Benchmark's layout, with our fields added.
std::unique_ptr<Printer> json_printer(std::unique_ptr<Sink> sink, const Fields& context);
// The context stands in every row.
std::unique_ptr<Printer> csv_printer(std::unique_ptr<Sink> sink, const Fields& context);

// The console's table, and the file if one was asked for.
std::vector<std::unique_ptr<Printer>> open_printers(Machine& machine, const std::vector<Planned>& all);

}  // namespace perfloom::bench
