#include <fmt/format.h>

#include "report/sections.hpp"
#include "report/units.hpp"

namespace perfloom {

Section io_section(const RunContext& context) {
  Section section{"io", "MPI-IO", "No MPI-IO call was recorded."};
  const MpiProfile& mpi = context.mpi;
  std::vector<const CallGroup*> groups;
  for (const CallGroup& group : context.by_site) {
    if (mpi.call_types[mpi.calls.call[group.example_row]].kind == "io") groups.push_back(&group);
  }
  if (groups.empty()) return section;
  section.lead =
      "Bandwidth is all ranks' data over the time of the rank that took longest, and may be the page "
      "cache's. A call that "
      "only starts a transfer has none.";
  DataTable& table = section.tables.emplace_back(DataTable{"io",
                                                           {{"call", "Call", Unit::kCode},
                                                            {"site", "Site", Unit::kCode},
                                                            {"count", "Calls", Unit::kCount},
                                                            {"total_bytes", "Data", Unit::kBytes},
                                                            {"seconds", "Longest rank", Unit::kSeconds},
                                                            {"bytes_per_second", "Bandwidth", Unit::kRate}}});
  table.summary_rows = 6;
  table.fill(groups.size(), [&](std::size_t index) -> std::vector<Value> {
    const CallGroup& group = *groups[index];
    const std::string& name = context.call_name(group);
    const bool only_starts = name.starts_with("MPI_File_i") || name.find("_begin") != std::string::npos;
    const bool has_rate = group.total_bytes && !only_starts && group.top_rank_seconds > 0;
    return {name,
            context.site(group).label,
            group.count,
            value_of(group.total_bytes),
            group.top_rank_seconds,
            has_rate ? Value(static_cast<double>(*group.total_bytes) / group.top_rank_seconds) : Value()};
  });
  return section;
}

}  // namespace perfloom
