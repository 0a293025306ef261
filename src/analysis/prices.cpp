#include "analysis/prices.hpp"

#include <fmt/format.h>

#include <cmath>
#include <iterator>
#include <sstream>

#include "analysis/curves.hpp"
#include "model/error.hpp"
#include "model/text.hpp"

namespace perfloom {
namespace {

// An application's message may take this multiple of a benchmark's.
constexpr double kSlack = 2;
constexpr double kMostTimesLatency = 10;
// About this many ranks that copy at once use up a node's memory bandwidth.
constexpr double kRanksToFillMemory = 8;
// Up to this size a message costs about its latency.
constexpr double kTinyBytes = 1024;

// A modest cluster stands in where nothing was measured, and a tenth of its network's speed is the ceiling.
double modest(double bytes, Link link) {
  return link == kWithinNode ? 2e-6 + bytes / 1e9 : 1e-5 + bytes / 5e8;
}
double slowest(double bytes) { return 10 * modest(bytes, kAcrossNodes); }

Cost cost_of(double price, double allowance, double ceiling) {
  return {static_cast<float>(std::isnan(price) ? 0 : price), static_cast<float>(allowance),
          static_cast<float>(std::max(ceiling, allowance))};
}

// The usual algorithms, in terms of the time of `one` message.
double by_algorithm(Shape shape, double bytes, double ranks, const auto& one) {
  const double rounds = std::ceil(std::log2(ranks));
  switch (shape) {
    case Shape::kAllGather: return (rounds - 1) * one(0) + one((ranks - 1) * bytes);
    case Shape::kAllToAll: return std::min((ranks - 1) * one(bytes / ranks), rounds * one(bytes / 2));
    case Shape::kNeighbours: return one(0) + one(bytes);
    default: return std::min(rounds * one(bytes), 2 * (rounds * one(0) + one(bytes)));
  }
}

// "nid001234.cluster" and "nid000007" are of one system.
std::string system_of(const std::string& host) {
  std::string stem = lower_case(host.substr(0, host.find('.')));
  std::erase_if(stem, [](unsigned char c) { return std::isdigit(c) != 0; });
  return stem;
}

// Tools cut a library's description at different places.
bool is_same_library(const std::string& one, const std::string& other) {
  const auto essence = [](const std::string& description) {
    std::string text = lower_case(description);
    if (const std::size_t at = text.find("version"); at != std::string::npos) text.erase(at, 7);
    std::erase_if(text, [](unsigned char c) { return std::isalnum(c) == 0; });
    return text;
  };
  return essence(one).starts_with(essence(other)) || essence(other).starts_with(essence(one));
}

std::vector<std::string> hosts_of(const Run& results) {
  std::istringstream words(results.text("hosts").empty() ? results.text("host_name") : results.text("hosts"));
  return {std::istream_iterator<std::string>(words), {}};
}

}  // namespace

double Prices::Measured::seconds(double bytes) const {
  if (points.empty()) return NAN;
  const auto above = std::partition_point(points.begin(), points.end(),
                                          [&](const Timing& point) { return point.bytes < bytes; });
  if (above == points.end()) {
    const Timing& last = points.back();
    return last.bytes >= kLargeBytes ? last.seconds * bytes / last.bytes : NAN;
  }
  if (above == points.begin()) return above->bytes <= std::max(bytes, kTinyBytes) ? above->seconds : NAN;
  const Timing& below = above[-1];
  return std::lerp(below.seconds, above->seconds, (bytes - below.bytes) / (above->bytes - below.bytes));
}

Prices::Prices(const std::vector<const Run*>& results, const Run& run)
    : ranks_a_node_(static_cast<double>(run.mpi.ranks.size()) / static_cast<double>(run.mpi.hosts.size())),
      has_results_(!results.empty()) {
  for (const Run* one : results) {
    add(*one, run);
    compare_systems(*one, run);
  }
  if (!has_results_) return;
  const auto lacks = [&](Link link) {
    return by_link_[link].single.points.empty() && by_link_[link].streamed.points.empty();
  };
  for (const auto& [link, is_needed, where] :
       {std::tuple(kWithinNode, ranks_a_node_ > 1, "within a node"),
        std::tuple(kAcrossNodes, run.mpi.hosts.size() > 1, "between nodes")}) {
    if (is_needed && lacks(link)) {
      doubts_.push_back(fmt::format(
          "The machine's results have no latency or bandwidth {}, so those messages are judged from the "
          "profile alone.",
          where));
    }
  }
}

void Prices::add(const Run& results, const Run& run) {
  const std::size_t hosts = hosts_of(results).size();
  const Link widest = (hosts > 0 ? hosts : run.mpi.hosts.size()) > 1 ? kAcrossNodes : kWithinNode;
  std::size_t points = 0;
  std::size_t noisy = 0;
  for (const Curve& curve : curves_of({&results})) {
    std::string_view name = curve.name();
    if (name.ends_with("/across")) name.remove_suffix(7);
    if (!name.starts_with("mpi/") || !name.ends_with("/host") || name.size() < 10) continue;
    const std::string pattern(name.substr(4, name.size() - 9));
    Measured found{{}, results.ranks > 0 ? results.ranks : run.ranks};
    for (const BenchResult* point : curve.points) {
      if (!(point->seconds > 0.0)) continue;
      ++points;
      // Its time holds the scheduler's, which would make waiting pass for transfer.
      if (point->noisy.value_or(false)) {
        ++noisy;
      } else {
        found.points.push_back({static_cast<double>(point->bytes.value_or(0)), point->seconds.value_or(0)});
      }
    }
    if (found.points.empty()) continue;
    const std::string& link = curve.points.front()->link;
    Curves& curves = by_link_[link.empty() ? widest : link == "within" ? kWithinNode : kAcrossNodes];
    Measured& kept = pattern == "latency"                                 ? curves.single
                     : pattern == "bandwidth" || pattern == "bibandwidth" ? curves.streamed
                     : pattern == "message-rate"                          ? curves.crowded
                                                                          : curves.collectives[pattern];
    // Most applications send and receive at once.
    if (kept.points.empty() || pattern == "bibandwidth") kept = std::move(found);
  }
  if (points == 0) {
    throw Error("--machine {} has no MPI case on host memory. Make it with: mpirun -n 2 perfloom bench mpi",
                results.path);
  }
  if (2 * noisy > points)
    doubts_.push_back(fmt::format(
        "Most results in {} are marked as noisy, and those are left out. Measure again on idle cores.",
        results.path));
}

void Prices::compare_systems(const Run& results, const Run& run) {
  const std::vector<std::string> hosts = hosts_of(results);
  const std::string library = results.text(metadata::kMpi);
  if (hosts.empty()) {
    const std::string doubt = fmt::format(
        "Some of the machine's results do not say where or with which MPI they were measured. They are taken "
        "to be from this system, {}, and their collectives to be of all its ranks.",
        run.mpi.hosts.size() > 1 ? "between nodes" : "within a node");
    if (std::find(doubts_.begin(), doubts_.end(), doubt) == doubts_.end()) doubts_.push_back(doubt);
    return;
  }
  std::set<std::string> systems;
  for (Dictionary::Id host = 0; host < run.mpi.hosts.size(); ++host)
    systems.insert(system_of(run.mpi.hosts[host]));
  if (std::none_of(hosts.begin(), hosts.end(),
                   [&](const std::string& host) { return systems.contains(system_of(host)); })) {
    doubts_.push_back(fmt::format(
        "{} seems to come from another system: it was measured on {}, and this run was on {}. Its prices "
        "may not hold.",
        results.path, hosts.front(), run.mpi.hosts[0]));
  }
  if (!is_same_library(library, run.text(metadata::kMpi))) {
    doubts_.push_back(fmt::format(
        "{} comes from another MPI: it was measured with {}, and this run used {}. Its prices may not hold.",
        results.path, library, run.text(metadata::kMpi)));
  }
}

double Prices::measured(double bytes, Link link, bool streamed) const {
  const Curves& curves = by_link_[link];
  const double preferred = (streamed ? curves.streamed : curves.single).seconds(bytes);
  return std::isnan(preferred) ? (streamed ? curves.single : curves.streamed).seconds(bytes) : preferred;
}

Cost Prices::message(double bytes, Link link, bool streamed) const {
  const double own = measured(bytes, link, streamed);
  if (std::isnan(own)) return cost_of(own, modest(bytes, link), slowest(bytes));
  // A message that was posted may still travel alone, which is slower if it is small and faster if large.
  const double single = streamed ? measured(bytes, link, false) : own;
  const auto [price, dearer] = std::minmax(own, single);
  double allowance = kSlack * std::fmax(dearer, by_link_[link].crowded.seconds(bytes));
  // A node's ranks share its network port and its memory.
  const double sharers = link == kAcrossNodes ? ranks_a_node_ : ranks_a_node_ / kRanksToFillMemory;
  const double seconds_a_byte = measured(16 * kLargeBytes, link, true) / (16 * kLargeBytes);
  if (link == kAcrossNodes || by_link_[link].crowded.ranks < ranks_a_node_)
    allowance = std::fmax(allowance, sharers * bytes * seconds_a_byte);
  return cost_of(price, allowance, bytes < kLargeBytes ? kMostTimesLatency * dearer : slowest(bytes));
}

Cost Prices::collective(const CallTraits& call, double bytes, Rank ranks, bool is_root, Link link) const {
  const double members = std::max(ranks, 2);
  // A scatter's size is all blocks at the root, and one elsewhere.
  const Shape shape = call.shape == Shape::kScatter ? (is_root ? Shape::kAllToAll : Shape::kAllGather)
                      : call.shape == Shape::kGather && is_root ? Shape::kAllGather
                                                                : call.shape;
  const auto estimate = [&](const auto& one) { return by_algorithm(shape, bytes, members, one); };
  double price = NAN;
  const auto& collectives = by_link_[link].collectives;
  if (const auto own = collectives.find(call.pattern);
      own != collectives.end() && own->second.ranks == ranks) {
    const bool is_by_block = shape == Shape::kAllToAll && call.pattern != "reduce-scatter";
    price = own->second.seconds(is_by_block ? bytes / members : bytes);
  }
  if (std::isnan(price)) price = estimate([&](double size) { return measured(size, link, false); });
  const double allowance = estimate([&](double size) { return message(size, link, false).allowance; });
  const double ceiling = estimate([&](double size) { return message(size, link, false).ceiling; });
  const bool has_pairs = !std::isnan(measured(bytes, link, false));
  if (std::isnan(price)) return cost_of(price, allowance, ceiling);
  return cost_of(price, std::max(kSlack * price, has_pairs ? allowance : 0),
                 std::max(ceiling, kMostTimesLatency * price));
}

Cost Prices::file(double bytes) { return cost_of(NAN, 1e-4 + bytes / 1e8, 1e-2 + bytes / 1e6); }

}  // namespace perfloom
