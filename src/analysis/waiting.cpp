#include "analysis/waiting.hpp"

#include <bit>
#include <cmath>
#include <utility>

namespace perfloom {
namespace {

// A call that nobody delays may take this multiple of the fastest.
constexpr double kSpread = 2;
// A good machine is this much faster than the allowance for an unmeasured one.
constexpr double kGoodMachine = 10;
// From here on, even a sender that does not wait is busy for about as long as its message takes.
constexpr double kCopiedBytes = 16 << 10;
// Polls that take this multiple of their fastest on average do more than find nothing.
constexpr double kWorkingPoll = 10;
// The allowance for a wait that has nothing to complete.
constexpr Cost kEmptyWait{0, 1e-7F, 1e-6F};

// Times are compared as paces: seconds over the allowance. That evens out sizes and numbers of requests.
struct Evidence {
  double fastest = HUGE_VAL;                        // of any single call
  std::array<double, 2> least{HUGE_VAL, HUGE_VAL};  // of any rank's mean; roots have their own
};

// Calls that would take equally long if nobody were late.
struct Kin {
  std::uint32_t site;  // or the call's complement, for all its sites
  CommunicatorId communicator;
  int size_class;
  Link link;

  bool operator==(const Kin&) const = default;
};

struct KinHash {
  std::size_t operator()(const Kin& kin) const {
    return ((std::size_t{kin.site} * 1000003 + kin.communicator) * 131 +
            static_cast<std::size_t>(kin.size_class)) *
               2 +
           kin.link;
  }
};

bool can_block(Role role) {
  return role != Role::kLocal && role != Role::kFile && role != Role::kPoll && !is_post(role);
}

class Splitter {
 public:
  Splitter(const Run& run, const Prices& prices, Waiting& result)
      : run_(run),
        mpi_(run.mpi),
        calls_(mpi_.calls),
        prices_(prices),
        out_(result),
        roles_(result.roles),
        bytes_(calls_.size()) {}

  void split() {
    find_ranks_and_sites();
    find_links();
    for (std::size_t rank = 0; rank < out_.ranks.size(); ++rank) price(rank);
    share_out_requests();
    gather_evidence();
    hear_the_other_end();
    for (std::size_t rank = 0; rank < out_.ranks.size(); ++rank) judge(rank);
  }

 private:
  void each_row(std::size_t rank, const auto& visit) const {
    for (std::size_t row = out_.ranks[rank].first_row; row < out_.ranks[rank].end_row; ++row) visit(row);
  }
  [[nodiscard]] double count(std::size_t row) const { return static_cast<double>(calls_.count[row]); }
  [[nodiscard]] bool is_judged(std::size_t row) const {
    return can_block(roles_[row]) && out_.cost[row].allowance > 0;
  }
  [[nodiscard]] bool is_root(std::size_t row) const {
    return !is_message(roles_[row]) && calls_.peer[row] == calls_.rank[row];
  }
  [[nodiscard]] Rank members(std::size_t row) const {
    const auto communicator = calls_.communicator[row];
    return communicator ? mpi_.communicators[*communicator].size : run_.ranks;
  }
  // Half octaves, or 0 where sizes differ between the ranks of one call.
  [[nodiscard]] int size_class(std::size_t row) const {
    const std::string& pattern = roles_.traits(row).pattern;
    if (roles_[row] == Role::kCollective &&
        (pattern.ends_with('v') || pattern.ends_with('w') || roles_.traits(row).shape == Shape::kScatter))
      return 0;
    return static_cast<int>(std::bit_cast<std::uint64_t>(std::max<double>(bytes_[row], 64)) >> 51);
  }

  void find_ranks_and_sites() {
    std::unordered_map<std::uint64_t, std::uint32_t> known;
    std::size_t rank = 0;
    for (std::size_t row = 0; row < calls_.size(); ++row) {
      const bool starts_rank = row == 0 || calls_.rank[row] != calls_.rank[row - 1];
      if (starts_rank) {
        rank = mpi_.ranks.row_of(calls_.rank[row]).value_or(0);
        out_.ranks[rank].first_row = row;
      }
      out_.ranks[rank].end_row = row + 1;
      if (!starts_rank && calls_.call[row] == calls_.call[row - 1] &&
          calls_.site[row] == calls_.site[row - 1]) {
        out_.site[row] = out_.site[row - 1];
        continue;
      }
      const auto [found, is_new] =
          known.try_emplace(std::uint64_t{calls_.call[row]} << 32 | calls_.site[row], out_.sites.size());
      if (is_new) out_.sites.emplace_back().example_row = row;
      out_.site[row] = found->second;
    }
  }

  // A call without a peer takes the farthest link that its rank or its communicator has.
  void find_links() {
    const Ranks& ranks = mpi_.ranks;
    const Link world = mpi_.hosts.size() > 1 ? kAcrossNodes : kWithinNode;
    const auto between = [&](Rank one, Rank other) {
      const auto from = ranks.row_of(one);
      const auto to = ranks.row_of(other);
      return !from || !to ? world : ranks.host[*from] == ranks.host[*to] ? kWithinNode : kAcrossNodes;
    };
    std::vector<Link> of_communicator;
    for (const Communicator& communicator : mpi_.communicators) {
      const auto& members = communicator.members;
      const bool is_local = !members.empty() && communicator.remote_size == 0 &&
                            std::all_of(members.begin(), members.end(), [&](Rank member) {
                              return between(members.front(), member) == kWithinNode;
                            });
      of_communicator.push_back(is_local ? kWithinNode : world);
    }
    const bool knows_peers = !mpi_.caveats.lacks_traffic && mpi_.traffic.size() > 0;
    arrived_.resize(ranks.size());
    rank_link_.assign(ranks.size(), knows_peers ? kWithinNode : world);
    for (std::size_t pair = 0; pair < mpi_.traffic.size(); ++pair) {
      if (const auto dest = ranks.row_of(mpi_.traffic.dest[pair]))
        arrived_[*dest] += static_cast<double>(mpi_.traffic.received_bytes[pair].value_or(0));
      if (between(mpi_.traffic.source[pair], mpi_.traffic.dest[pair]) == kWithinNode) continue;
      for (const Rank end : {mpi_.traffic.source[pair], mpi_.traffic.dest[pair]}) {
        if (const auto rank = ranks.row_of(end)) rank_link_[*rank] = kAcrossNodes;
      }
    }
    for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
      each_row(rank, [&](std::size_t row) {
        const Role role = roles_[row];
        const auto peer = calls_.peer[row];
        const auto communicator = calls_.communicator[row];
        out_.link[row] = is_message(role) && peer                      ? between(calls_.rank[row], *peer)
                         : is_message(role) || role == Role::kComplete ? rank_link_[rank]
                         : communicator                                ? of_communicator[*communicator]
                                                                       : world;
      });
    }
  }

  // How much more each call that hides its receives got than it sent. Only the traffic matrix tells.
  [[nodiscard]] double hidden_bytes(std::size_t rank) const {
    double bytes = arrived_[rank];
    double calls = 0;
    each_row(rank, [&](std::size_t row) {
      const bool hides = roles_.traits(row).hides_receives;
      if (hides || receives(roles_[row])) bytes -= static_cast<double>(calls_.total_bytes[row].value_or(0));
      if (hides) calls += count(row);
    });
    return calls > 0 ? std::max(bytes, 0.0) / calls : 0;
  }

  [[nodiscard]] Cost cost_of_one(std::size_t row) const {
    const Role role = roles_[row];
    const double bytes = bytes_[row];
    if (is_message(role))
      return prices_.message(bytes, out_.link[row], is_post(role) || role == Role::kExchange);
    if (is_file(role)) return Prices::file(bytes);
    if (role == Role::kComplete) return kEmptyWait;
    if (role == Role::kLocal || role == Role::kPoll) return {};
    Cost cost = prices_.collective(roles_.traits(row), bytes, members(row), is_root(row), out_.link[row]);
    if (role == Role::kMeeting) cost.ceiling = HUGE_VALF;  // the library's own work is not known
    return cost;
  }

  // A rank's posted sends and receives travel at once, so the dearer direction sets its cost.
  void price(std::size_t rank) {
    Cost sent;
    Cost received;
    Cost others;
    const double hidden = hidden_bytes(rank);
    each_row(rank, [&](std::size_t row) {
      const Role role = roles_[row];
      bytes_[row] = static_cast<float>(calls_.bytes[row].value_or(0) +
                                       (roles_.traits(row).hides_receives ? hidden : 0));
      out_.cost[row] = cost_of_one(row).times(count(row));
      if (is_post(role)) (sends(role) ? sent : receives(role) ? received : others) += out_.cost[row];
    });
    // Another tool's log has a receive's capacity, which may be far more than arrived.
    const bool trusts_receives = mpi_.caveats.of_source.empty() || sent.allowance == 0;
    others += trusts_receives && received.allowance > sent.allowance ? received : sent;
    requests_.push_back(others);
  }

  // A profile does not say which wait completed which request. Each site takes a share of the rank's
  // requests in proportion to the time that it needs on the rank where it is quickest.
  void share_out_requests() {
    std::vector<double> quickest(out_.sites.size(), HUGE_VAL);
    for (std::size_t row = 0; row < calls_.size(); ++row) {
      if (roles_[row] == Role::kComplete)
        quickest[out_.site[row]] = std::min(quickest[out_.site[row]], calls_.seconds[row] / count(row));
    }
    const auto weight = [&](std::size_t row) {
      return roles_[row] == Role::kComplete ? count(row) * (quickest[out_.site[row]] + 1e-9) : 0;
    };
    for (std::size_t rank = 0; rank < out_.ranks.size(); ++rank) {
      double all = 0;
      each_row(rank, [&](std::size_t row) { all += weight(row); });
      each_row(rank, [&](std::size_t row) {
        if (weight(row) > 0) out_.cost[row] += requests_[rank].times(weight(row) / all);
      });
    }
  }

  // Sites of collectives that only some members use, as when the root has a branch of its own.
  [[nodiscard]] std::vector<bool> partial_sites() const {
    struct Attendance {
      Rank absent;
      Rank last;
    };
    std::map<std::pair<std::uint32_t, std::optional<CommunicatorId>>, Attendance> meetings;
    for (std::size_t row = 0; row < calls_.size(); ++row) {
      const Role role = roles_[row];
      if (role != Role::kCollective && role != Role::kMeeting && role != Role::kCollectiveFile) continue;
      Attendance& seen =
          meetings.try_emplace({out_.site[row], calls_.communicator[row]}, Attendance{members(row), kAnyRank})
              .first->second;
      if (std::exchange(seen.last, calls_.rank[row]) != calls_.rank[row]) --seen.absent;
    }
    std::vector<bool> is_partial(out_.sites.size());
    for (const auto& [meeting, seen] : meetings) {
      if (seen.absent > 0) is_partial[meeting.first] = true;
    }
    return is_partial;
  }

  void gather_evidence() {
    const std::vector<bool> is_partial = partial_sites();
    struct Sum {
      double seconds = 0;
      double allowance = 0;
    };
    std::unordered_map<Kin, std::uint32_t, KinHash> known;
    std::vector<Sum> sums;  // of one rank, for each kin as a root and not
    std::vector<std::size_t> touched;
    kin_.resize(calls_.size());
    for (std::size_t rank = 0; rank < out_.ranks.size(); ++rank) {
      Sum messages;
      each_row(rank, [&](std::size_t row) {
        const Role role = roles_[row];
        const double allowance = out_.cost[row].allowance;
        if (is_message(role) || role == Role::kComplete || role == Role::kPoll) {
          messages.seconds += calls_.seconds[row];
          messages.allowance += is_post(role) ? 0 : allowance;
        }
        if (!is_judged(row)) return;
        const auto site = is_partial[out_.site[row]] ? ~calls_.call[row] : out_.site[row];
        const Kin kin{site, calls_.communicator[row].value_or(UINT32_MAX), size_class(row), out_.link[row]};
        const auto [found, is_new] = known.try_emplace(kin, evidence_.size());
        if (is_new) {
          evidence_.emplace_back();
          example_.push_back(row);
          sums.resize(2 * evidence_.size());
        }
        kin_[row] = found->second;
        double& fastest = evidence_[kin_[row]].fastest;
        fastest = std::min(fastest, calls_.min_seconds[row].value_or(0) * count(row) / allowance);
        const std::size_t slot = 2 * std::size_t{kin_[row]} + (is_root(row) ? 1 : 0);
        if (sums[slot].allowance == 0) touched.push_back(slot);
        sums[slot].seconds += calls_.seconds[row];
        sums[slot].allowance += allowance;
      });
      for (const std::size_t slot : touched) {
        double& least = evidence_[slot / 2].least[slot % 2];
        least = std::min(least, sums[slot].seconds / sums[slot].allowance);
        sums[slot] = {};
      }
      touched.clear();
      if (messages.allowance == 0) continue;
      for (const Link link : {kWithinNode, rank_link_[rank]})
        quickest_[link] = std::min(quickest_[link], {messages.seconds / messages.allowance, rank});
    }
  }

  // A sender that is always late makes even the fastest receive slow. But a slow link keeps both ends in
  // MPI: those of each large message, and for small ones all ranks that use the link.
  void hear_the_other_end() {
    const auto is_large_and_blocking = [&](std::size_t row) {
      return (roles_[row] == Role::kSend || roles_[row] == Role::kReceive) && bytes_[row] >= kLargeBytes;
    };
    const auto end_of = [&](std::size_t row, bool sending) {
      return std::tuple(size_class(row), out_.link[row], sending);
    };
    std::map<std::tuple<int, Link, bool>, double> slowest_site;
    for (std::size_t kin = 0; kin < evidence_.size(); ++kin) {
      const std::size_t row = example_[kin];
      if (!is_large_and_blocking(row)) continue;
      double& pace = slowest_site[end_of(row, sends(roles_[row]))];
      pace = std::max(pace, evidence_[kin].least[0]);
    }
    // Where the quickest rank takes no part, all ranks at a site may be waiting.
    std::vector<bool> has_quickest(evidence_.size());
    for (const Link link : {kWithinNode, kAcrossNodes}) {
      each_row(quickest_[link].second, [&](std::size_t row) {
        if (is_judged(row) && out_.link[row] == link) has_quickest[kin_[row]] = true;
      });
    }
    for (std::size_t kin = 0; kin < evidence_.size(); ++kin) {
      const std::size_t row = example_[kin];
      const Role role = roles_[row];
      auto& [fastest, least] = evidence_[kin];
      if (role == Role::kCollective && bytes_[row] >= kCopiedBytes) least.fill(std::min(least[0], least[1]));
      if (!is_message(role) && role != Role::kComplete) continue;
      const double any_rank = quickest_[out_.link[row]].first;
      const auto other = slowest_site.find(end_of(row, !sends(role)));
      if (is_large_and_blocking(row) && other != slowest_site.end()) {
        least[0] = std::min(least[0], std::max(other->second, any_rank));
        continue;
      }
      if (role != Role::kExchange) fastest = std::min(fastest, any_rank);
      // A small message's receiver may wait for a round trip, while its sender returns at once.
      const bool is_small = out_.cost[row].allowance / count(row) <
                            prices_.message(kCopiedBytes, out_.link[row], false).allowance;
      if (!has_quickest[kin]) least[0] = std::min(least[0], (is_small ? kSpread : 1) * any_rank);
    }
  }

  // A large exchange or collective of all with all holds a whole transfer even at its fastest, which says
  // more than an unmeasured allowance. That one call may have had the node's links to itself.
  [[nodiscard]] double allowance_by_fastest(std::size_t row, double fastest) const {
    const Cost& cost = out_.cost[row];
    const bool is_exchange = roles_[row] == Role::kExchange;
    const bool is_of_all = roles_[row] == Role::kCollective &&
                           roles_.traits(row).pattern.starts_with("all") && size_class(row) != 0;
    if (cost.price > 0 || fastest == 0 || calls_.bytes[row] < kLargeBytes || !(is_exchange || is_of_all))
      return cost.allowance;
    const double spread = out_.link[row] == kAcrossNodes ? 2 * kSpread : kSpread;
    return std::min<double>(cost.allowance,
                            fastest * std::max(spread, is_exchange ? prices_.ranks_a_node() : 1));
  }

  [[nodiscard]] TimeSplit split_of(std::size_t row) const {
    const double seconds = calls_.seconds[row];
    const Cost& cost = out_.cost[row];
    const double priced = cost.price > 0 ? seconds : 0;
    if (!is_judged(row) || run_.ranks == 1) return {seconds, seconds, seconds, seconds, priced};
    const double allowance = cost.allowance;
    const Evidence& evidence = evidence_[kin_[row]];
    const double least_rank = std::min(evidence.least[is_root(row) ? 1 : 0] * allowance, seconds);
    const double fastest = evidence.fastest * allowance;
    if (is_file(roles_[row])) return {seconds, least_rank, std::min(fastest, least_rank), seconds, 0};
    // The quickest rank may have found its data there already, but not in a large call that blocks.
    const double least_price = roles_[row] != Role::kComplete && bytes_[row] >= kLargeBytes ? 0 : cost.price;
    const double credible = std::min<double>(least_rank, cost.ceiling);
    const double usual = std::max(kSpread * fastest, allowance_by_fastest(row, fastest));
    const double transfer =
        std::clamp<double>(std::min(credible, usual), std::min(least_price, seconds), seconds);
    return {seconds, transfer,
            std::min(transfer, std::max(std::min(fastest, allowance), cost.price / kSpread)),
            std::max({transfer, credible, std::min(allowance, seconds)}), priced};
  }

  void add(RankSplit& rank, std::size_t row, const TimeSplit& split) {
    for (TimeSplit* sum : {&out_.total, static_cast<TimeSplit*>(&out_.sites[out_.site[row]])}) {
      sum->seconds += split.seconds;
      sum->transfer += split.transfer;
      sum->least_transfer += split.least_transfer;
      sum->most_transfer += split.most_transfer;
      sum->priced_seconds += split.priced_seconds;
    }
    out_.sites[out_.site[row]].count += calls_.count[row];
    out_.waited[row] = split.waiting();
    out_.charged[row] = static_cast<float>(split.transfer);
    (roles_[row] == Role::kPoll && !rank.waits_by_polling ? rank.polling : rank.blocked) +=
        rank.scale * split.waiting();
    (is_file(roles_[row]) ? rank.files : rank.network) += rank.scale * split.transfer;
  }

  void judge(std::size_t index) {
    RankSplit& rank = out_.ranks[index];
    double seconds = 0;
    double polls = 0;
    double progress = 0;
    double posted = 0;
    double all_calls = 0;
    double poll_calls = 0;
    bool may_work_between_polls = false;
    each_row(index, [&](std::size_t row) {
      const double own = calls_.seconds[row];
      seconds += own;
      all_calls += count(row);
      if (is_post(roles_[row])) posted += out_.cost[row].allowance;
      may_work_between_polls |= roles_[row] == Role::kComplete;
      if (roles_[row] != Role::kPoll) return;
      may_work_between_polls |= roles_.traits(row).pattern.ends_with("probe");
      polls += own;
      poll_calls += count(row);
      const double empty = count(row) * calls_.min_seconds[row].value_or(0);
      if (empty > 0 && own > kWorkingPoll * empty) progress += own - kSpread * empty;
    });
    rank.waits_by_polling = !may_work_between_polls;
    if (polls > 0)
      rank.poll_overhead = mpi_.ranks.overhead_seconds[index].value_or(0) * poll_calls / all_calls;
    if (seconds > mpi_.ranks.mpi_seconds[index]) rank.scale = mpi_.ranks.mpi_seconds[index] / seconds;

    double completing = 0;
    each_row(index, [&](std::size_t row) {
      if (roles_[row] == Role::kPoll) return;
      add(rank, row, split_of(row));
      if (roles_[row] == Role::kComplete) completing += out_.charged[row];
    });
    // Polls moved whatever the waits left of the requests.
    const Cost& requests = requests_[index];
    const auto left_of = [&](double needed) {
      return polls > 0 ? std::clamp((needed - completing) / polls, 0.0, 1.0) : 0;
    };
    const double moving =
        left_of(std::max<double>(requests.price > 0 ? requests.price : requests.allowance / kGoodMachine,
                                 std::min<double>(completing + progress, requests.allowance)));
    const double most = std::max(moving, left_of(requests.allowance));
    completing += moving * polls;
    each_row(index, [&](std::size_t row) {
      const Role role = roles_[row];
      const double own = calls_.seconds[row];
      if (role == Role::kPoll)
        add(rank, row, {own, moving * own, 0, most * own, requests.price > 0 ? own : 0});
      if (posted == 0) return;
      if (role == Role::kPoll || role == Role::kComplete) out_.charged[row] = 0;
      if (is_post(role))
        out_.charged[row] += static_cast<float>(completing * out_.cost[row].allowance / posted);
    });
  }

  const Run& run_;
  const MpiProfile& mpi_;
  const Calls& calls_;
  const Prices& prices_;
  Waiting& out_;
  const CallRoles& roles_;
  std::vector<float> bytes_;  // of one call of each row
  std::vector<Link> rank_link_;
  std::vector<double> arrived_;       // bytes, at each rank
  std::vector<Cost> requests_;        // of each rank: all that it posted
  std::vector<std::uint32_t> kin_;    // of each row that can block
  std::vector<Evidence> evidence_;    // of each kin
  std::vector<std::size_t> example_;  // a row of each kin
  // By link: the least pace of any rank over all its messages, and that rank.
  std::array<std::pair<double, std::size_t>, 2> quickest_{{{HUGE_VAL, 0}, {HUGE_VAL, 0}}};
};

}  // namespace

Waiting::Waiting(const Run& run, const Prices& prices)
    : roles(run.mpi),
      link(run.mpi.calls.size()),
      cost(link.size()),
      waited(link.size()),
      charged(link.size()),
      site(link.size()),
      ranks(run.mpi.ranks.size()) {
  Splitter(run, prices, *this).split();
}

}  // namespace perfloom
