#include "bench/harness/sweep.hpp"

#include <algorithm>
#include <iostream>

#include "bench/harness/measure.hpp"
#include "bench/harness/plan.hpp"
#include "bench/output/conclusions.hpp"
#include "bench/output/printer.hpp"
#include "bench/text.hpp"
#include "format/environment.hpp"
#include "format/pending_file.hpp"

namespace perfloom::bench {
namespace {

void list(const std::vector<Planned>& all) {
  std::size_t width = 0;
  for (const Planned& planned : all) width = std::max(width, planned.of->name.size());
  for (const Planned& planned : all) {
    std::string line = planned.of->name;
    if (!planned.obstacle.empty())
      line += std::string(width + 2 - line.size(), ' ') + "cannot run: " + planned.obstacle;
    std::cout << line << '\n';
  }
}

class Sweep {
 public:
  Sweep(Machine& machine, Team& world, const std::vector<Planned>& all) : machine_(machine), world_(world) {
    std::string refusal;
    try {
      if (world.rank == 0) printers_ = open_printers(machine, all);
    } catch (const Refusal& error) {
      refusal = error.what();
    }
    if (refusal = world.first_message(refusal); !refusal.empty()) throw Refusal(refusal);
  }

  void run(const Planned& planned) {
    const Case& chosen = *planned.of;
    if (!planned.obstacle.empty()) return print({&chosen, {}, planned.obstacle});
    const std::vector<int>& members = chosen.ranks.empty() ? world_.world_ranks : chosen.ranks;
    const bool is_member = std::find(members.begin(), members.end(), world_.rank) != members.end();
    const std::unique_ptr<Team> team = is_member ? world_.subteam(members) : nullptr;
    const bool oversubscribed = world_.is_crowded && machine_.cluster.oversubscribes(members);
    for (const std::size_t size : planned.sizes) {
      ++serial_;
      Result result =
          is_member ? measure(chosen, size, *team, machine_.options, serial_) : Result{&chosen, {}, ""};
      if (!chosen.ranks.empty()) {
        world_.rest();
        world_.broadcast(&result.figures, sizeof result.figures, members.front());
        result.text = world_.text_of(members.front(), result.text);
      }
      result.figures.oversubscribed = oversubscribed;
      print(result);
    }
  }

  int finish() {
    const std::vector<std::string> sentences = conclusions(results_);
    tell_printers([&](Printer& printer) { printer.finish(sentences); });
    const bool has_failed = std::any_of(results_.begin(), results_.end(), [](const Result& result) {
      return result.figures.outcome == Outcome::kFailed;
    });
    return static_cast<int>(world_.largest(has_failed ? kCheckFailed : status_));
  }

 private:
  void print(const Result& result) {
    if (world_.rank == 0) results_.push_back(result);
    tell_printers([&](Printer& printer) { printer.add(result); });
  }

  // When a disk fills up, the table on the console goes on.
  void tell_printers(const std::function<void(Printer&)>& tell) {
    std::erase_if(printers_, [&](const std::unique_ptr<Printer>& printer) {
      try {
        tell(*printer);
        return false;
      } catch (const Refusal& error) {
        std::cerr << cat("perfloom: ", error.what(), '\n');
        status_ = kBadUsage;
        return true;
      }
    });
  }

  Machine& machine_;
  Team& world_;
  std::vector<std::unique_ptr<Printer>> printers_;
  std::vector<Result> results_;
  std::uint64_t serial_ = 0;
  int status_ = 0;
};

}  // namespace

int sweep(const Cases& cases, Machine& machine, Team& world) {
  const std::vector<Planned> all = plan(cases, machine.options, world);
  if (machine.options.list) {
    if (world.rank == 0) list(all);
    return 0;
  }
  Sweep sweep(machine, world, all);
  for (const Planned& planned : all) sweep.run(planned);
  return sweep.finish();
}

int run_program(int argc, char** argv, const std::function<int(Machine&)>& body) {
  const bool is_first = format::launcher_rank() <= 0;
  bool is_parsed = false;
  format::Uninterrupted::install_handlers();
  try {
    Options options = parse_options({argv, argv + argc});
    is_parsed = true;
    if (options.help) {
      if (is_first) std::cout << kUsage;
      return 0;
    }
    Machine machine(std::move(options));
    return body(machine);
  } catch (const std::bad_alloc&) {
    std::cerr << "perfloom: memory ran out. Choose smaller sizes, or allow more memory.\n";
    return kBadUsage;
  } catch (const std::exception& error) {
    // All ranks have the same words. If the others failed too, the launcher could end the first unheard.
    if (!is_parsed && !is_first) return 0;
    std::cerr << cat("perfloom: ", error.what(), '\n');
    return kBadUsage;
  }
}

}  // namespace perfloom::bench
