// IPM's own tools read the log by line, so elements and attributes keep IPM's order and spacing.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <tuple>

#include "io/ipm.hpp"
#include "io/ipm_tasks.hpp"
#include "model/text.hpp"

namespace perfloom {
namespace {

struct Totals {
  std::int64_t count = 0;
  double bytes = 0;
  double seconds = 0;
  double min_seconds = HUGE_VAL;
  double max_seconds = 0;

  void add(const Calls& calls, std::size_t row, double logged_share) {
    count += calls.count[row];
    bytes += logged_share * static_cast<double>(calls.total_bytes[row].value_or(0));
    seconds += calls.seconds[row];
    const double mean = calls.seconds[row] / static_cast<double>(calls.count[row]);
    min_seconds = std::min(min_seconds, calls.min_seconds[row].value_or(mean));
    max_seconds = std::max(max_seconds, calls.max_seconds[row].value_or(mean));
  }
};

class Writer {
 public:
  Writer(const Run& run, std::ostream& out) : run_(run), mpi_(run.mpi), out_(out) {
    std::tm utc{};
    if (strptime(run.text(metadata::kStart).c_str(), "%FT%TZ", &utc) != nullptr) start_ = timegm(&utc);
    for (const Interface& interface : mpi_.interfaces) {
      auto& busiest = interfaces_[interface.host];
      if (busiest == nullptr || interface.sent_bytes > busiest->sent_bytes) busiest = &interface;
    }
    for (const CallType& type : mpi_.call_types) blocks_.push_back(ipm_block_of(type.name));
    const Calls& known = mpi_.collectives;
    for (std::size_t row = 0; row < known.size(); ++row) {
      if (!is_logged_as_block(known, row)) continue;
      auto& [block_bytes, bytes] = bytes_of_place_[place_of(known, row)];
      const auto own = static_cast<double>(known.total_bytes[row].value_or(0));
      block_bytes += own / members(known.communicator[row]);
      bytes += own;
    }
  }

  void write() {
    print(
        "<?xml version=\"1.0\" encoding=\"iso-8859-1\"?>\n<ipm_job_profile>\n<calltable nsections=\"1\" >\n");
    const std::set<CallId> used(mpi_.calls.call.begin(), mpi_.calls.call.end());
    print("<section module=\"MPI\" nentries=\"{}\" >\n", used.size());
    for (const CallId call : used) print("<entry name=\"{}\" />\n", name_of(call));
    print("</section>\n</calltable>\n");
    for (std::size_t row = 0; row < mpi_.ranks.size(); ++row) write_task(row);
    print("</ipm_job_profile>\n");
  }

 private:
  template <class... Parts>
  void print(fmt::format_string<Parts...> pattern, Parts&&... parts) {
    out_ << fmt::format(pattern, std::forward<Parts>(parts)...);
  }

  [[nodiscard]] std::string name_of(CallId call) const { return markup_safe(mpi_.call_types[call].name); }

  [[nodiscard]] double gigaflops(std::size_t region_row) const {
    for (const Counter& counter : mpi_.counters) {
      if (counter.name == "PAPI_FP_OPS" || counter.name == "PAPI_DP_OPS")
        return 1e-9 * static_cast<double>(counter.of_region[region_row].value_or(0));
    }
    return 0;
  }

  using Place = std::tuple<Rank, RegionId, CallId, SiteId>;
  static Place place_of(const Calls& calls, std::size_t row) {
    return {calls.rank[row], calls.region[row], calls.call[row], calls.site[row]};
  }

  [[nodiscard]] bool is_logged_as_block(const Calls& calls, std::size_t row) const {
    const IpmBlock block = blocks_[calls.call[row]];
    return block == IpmBlock::kEverywhere ||
           (block == IpmBlock::kAtRoot && calls.peer[row] == calls.rank[row]);
  }

  [[nodiscard]] double members(std::optional<CommunicatorId> id) const {
    if (!id) return run_.ranks;
    const Communicator& communicator = mpi_.communicators[*id];
    return std::max(communicator.remote_size > 0 ? communicator.remote_size : communicator.size, 1);
  }

  // How much of a call's bytes IPM would log. A row of several communicators gets their mean.
  [[nodiscard]] double logged_share(std::size_t row) const {
    const Calls& calls = mpi_.calls;
    if (!is_logged_as_block(calls, row)) return 1;
    const auto found = bytes_of_place_.find(place_of(calls, row));
    const bool has_several =
        !calls.communicator[row] && found != bytes_of_place_.end() && found->second.second > 0;
    return has_several ? found->second.first / found->second.second : 1 / members(calls.communicator[row]);
  }

  // Takes the rank's rows, which follow those of the rank before.
  void collect(Rank rank) {
    functions_.clear();
    entries_.clear();
    region_rows_.clear();
    children_.clear();
    const Calls& calls = mpi_.calls;
    for (; next_call_ < calls.size() && calls.rank[next_call_] == rank; ++next_call_) {
      const std::size_t row = next_call_;
      const double share = logged_share(row);
      entries_[{calls.region[row], calls.call[row], calls.peer[row].value_or(0),
                std::llround(share * calls.bytes[row].value_or(0))}]
          .add(calls, row, share);
      // A region includes its children, but ipm_noregion is only what lies outside all.
      RegionId region = calls.region[row];
      do {
        functions_[region][calls.call[row]].add(calls, row, share);
      } while ((region = mpi_.regions[region].parent) != kWholeRun);
    }
    const RegionTimes& times = mpi_.region_times;
    for (; next_region_ < times.size() && times.rank[next_region_] == rank; ++next_region_) {
      const RegionId region = times.region[next_region_];
      region_rows_[region] = next_region_;
      if (region != kWholeRun) children_[mpi_.regions[region].parent].push_back(region);
    }
  }

  void write_task(std::size_t row) {
    const Ranks& ranks = mpi_.ranks;
    collect(ranks.rank[row]);
    const double wall = ranks.wall_seconds[row];
    const double end = static_cast<double>(start_) + wall;
    const Interface* network = interfaces_[ranks.host[row]];
    print(
        "<task ipm_version=\"2.0.6\" cookie=\"nocookie\" mpi_rank=\"{}\" mpi_size=\"{}\" "
        "stamp_init=\"{}.000000\" stamp_final=\"{:.6f}\" "
        "username=\"unknown\" allocationname=\"unknown\" flags=\"0\" pid=\"0\" >\n",
        ranks.rank[row], run_.ranks, start_, end);
    print(
        "<job nhosts=\"{}\" ntasks=\"{}\" start=\"{}\" final=\"{:.0f}\" cookie=\"nocookie\" code=\"unknown\" "
        ">unknown</job>\n",
        mpi_.hosts.size(), run_.ranks, start_, end);
    print("<host mach_name=\"unknown\" mach_info=\"unknown\" >{}</host>\n",
          markup_safe(mpi_.hosts[ranks.host[row]]));
    print(
        "<perf wtime=\"{:.9e}\" utime=\"{:.9e}\" stime=\"{:.9e}\" mtime=\"{:.9e}\" gflop=\"{:.9e}\" "
        "gbyte=\"{:.9e}\" omp_num_threads=\"{}\"></perf>\n",
        wall, ranks.user_seconds[row].value_or(0), ranks.system_seconds[row].value_or(0),
        ranks.mpi_seconds[row], gigaflops(region_rows_[kWholeRun]),
        static_cast<double>(ranks.max_rss_bytes[row].value_or(0)) / 0x1p30,
        ranks.openmp_threads[row].value_or(1));
    write_module(ranks.mpi_seconds[row]);
    print("<switch bytes_tx=\"{:.9e}\" bytes_rx=\"{:.9e}\" ></switch>\n",
          network != nullptr ? static_cast<double>(network->sent_bytes) : 0,
          network != nullptr ? static_cast<double>(network->received_bytes) : 0);
    print("<cmdline realpath=\"{}\" md5sum=\"0\" >{} </cmdline>\n",
          markup_safe(run_.text(metadata::kProgram)), markup_safe(run_.text(metadata::kCommand)));
    print("<regions n=\"{}\" >\n", children_[kWholeRun].size() + 1);
    for (const RegionId region : children_[kWholeRun]) write_region(region);
    write_region(kWholeRun);
    print("</regions>\n");
    write_hash();
    print(
        "<internal rank=\"{}\" incomplete=\"{:d}\" log_i=\"{:.6f}\" log_t=\"0\" report_delta=\"-1.0000e+00\" "
        "fname=\"{}\" "
        "logrank=\"0\" ></internal>\n</task>\n",
        ranks.rank[row], !ranks.finished[row], end,
        markup_safe(std::filesystem::path(run_.path).filename().string()));
  }

  void write_module(double mpi_seconds) {
    print("<modules nmod=\"1\">\n<module name=\"MPI\" time=\"{:.9e}\" ></module>\n</modules>\n", mpi_seconds);
  }

  void write_region(RegionId region) {
    const RegionTimes& times = mpi_.region_times;
    const std::size_t row = region_rows_[region];
    const bool is_outside = region == kWholeRun;
    const auto own = [&](const std::vector<double>& seconds) {
      double rest = seconds[row];
      for (const RegionId child : is_outside ? children_[region] : std::vector<RegionId>())
        rest -= seconds[region_rows_[child]];
      return std::max(rest, 0.0);
    };
    print(
        "<region label=\"{}\" nexits=\"{}\" wtime=\"{:.9e}\" utime=\"0\" stime=\"0\" mtime=\"{:.9e}\" "
        "id=\"{}\">\n",
        is_outside ? std::string(kIpmOutsideRegions) : markup_safe(mpi_.regions[region].name),
        times.visits[row], own(times.seconds), own(times.mpi_seconds), region);
    write_module(own(times.mpi_seconds));
    const auto is_counted = [&](const Counter& counter) { return counter.of_region[row].has_value(); };
    print("<hpm api=\"PAPI\" ncounter=\"{}\" eventset=\"0\" gflop=\"{:.9e}\" >\n",
          std::count_if(mpi_.counters.begin(), mpi_.counters.end(), is_counted), gigaflops(row));
    for (const Counter& counter : mpi_.counters) {
      if (const auto value = counter.of_region[row])
        print("<counter name=\"{}\" > {} </counter>\n", markup_safe(counter.name), *value);
    }
    print("</hpm>\n");
    for (const auto& [call, totals] : functions_[region])
      print("<func name=\"{}\" count=\"{}\" bytes=\"{:.9e}\" > {:.9e} </func>\n", name_of(call), totals.count,
            totals.bytes, totals.seconds);
    if (!is_outside && children_.contains(region)) {
      print("<regions n=\"{}\" >\n", children_[region].size());
      for (const RegionId child : children_[region]) write_region(child);
      print("</regions>\n");
    }
    print("</region>\n");
  }

  // A log without peers, such as one of IPM's own terse ones, has none.
  void write_hash() {
    if (mpi_.caveats.lacks_traffic) return;
    std::int64_t calls = 0;
    for (const auto& entry : entries_) calls += entry.second.count;
    print("<hash nlog=\"{}\" nkey=\"{}\" >\n", calls, entries_.size());
    std::size_t key = 0;
    for (const auto& [what, totals] : entries_) {
      const auto& [region, call, peer, size] = what;
      print(
          "<hent key=\"{:032X}\" call=\"{}\" bytes=\"{}\" orank=\"{}\" region=\"{}\" callsite=\"0\" "
          "count=\"{}\" tid=\"0\" >{:.9e} {:.9e} {:.9e}</hent>\n",
          key++, name_of(call), size, peer, region, totals.count, totals.seconds, totals.min_seconds,
          totals.max_seconds);
    }
    print("</hash>\n");
  }

  const Run& run_;
  const MpiProfile& mpi_;
  std::ostream& out_;
  std::int64_t start_ = 0;
  std::map<Dictionary::Id, const Interface*> interfaces_;
  std::vector<IpmBlock> blocks_;                               // by call
  std::map<Place, std::pair<double, double>> bytes_of_place_;  // in single blocks, and in all
  std::size_t next_call_ = 0;
  std::size_t next_region_ = 0;

  // Of the rank being written.
  std::map<RegionId, std::map<CallId, Totals>> functions_;
  std::map<std::tuple<RegionId, CallId, Rank, std::int64_t>, Totals> entries_;
  std::map<RegionId, std::size_t> region_rows_;
  std::map<RegionId, std::vector<RegionId>> children_;
};

}  // namespace

void write_ipm_log(const Run& run, std::ostream& out) { Writer(run, out).write(); }

}  // namespace perfloom
