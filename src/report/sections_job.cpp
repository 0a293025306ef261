// What was run, and how.
#include <cstring>

#include "report/sections.hpp"
#include "report/units.hpp"

namespace perfloom {

Section job_section(const RunContext& context) {
  const Run& run = context.run;
  Section section{"job", "Job", ""};
  std::int64_t calls = 0;
  for (const CallGroup& group : context.by_call) calls += group.count;
  section.facts = {{"Command", run.text(metadata::kCommand)},
                   {"State", run.complete ? "complete" : "incomplete"},
                   {"Started", run.text(metadata::kStart)},
                   {"Wall time", format_number(context.balance.wall_seconds, Unit::kSeconds)},
                   {"Size", counted(run.ranks, "rank") + " on " +
                                counted(static_cast<std::int64_t>(run.mpi.hosts.size()), "host")},
                   {"MPI library", run.text(metadata::kMpi)},
                   {"MPI calls", format_value(calls, Unit::kCount)},
                   {"Profile", run.path}};
  std::erase_if(section.facts, [](const Fact& fact) { return fact.text.empty(); });
  for (const auto& [key, value] : run.metadata) {
    if (key.starts_with(metadata::kSettingPrefix)) {
      section.facts.push_back(
          {key.substr(std::strlen(metadata::kSettingPrefix)), format_value(value, Unit::kText)});
    }
  }
  return section;
}

}  // namespace perfloom
