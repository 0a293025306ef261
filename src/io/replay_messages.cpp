// Each message is taken from one end only, the sender's where it is known, so the two ends always match.
#include <fmt/format.h>

#include <cmath>
#include <span>

#include "io/replay_flows.hpp"
#include "model/error.hpp"

namespace perfloom {
namespace {

using format::Call;
using format::Flow;

enum class Role : std::uint8_t { kNone, kSends, kRecv, kIrecv, kStart };

struct MessageCall {
  Role role = Role::kNone;
  Call call = Call::kSend;
};

MessageCall meaning_of(std::string_view name) {
  if (name == "send" || name == "bsend" || name == "rsend") return {Role::kSends, Call::kSend};
  if (name == "ssend") return {Role::kSends, Call::kSsend};
  if (name == "issend") return {Role::kSends, Call::kIssend};
  if (name.starts_with("isend") || name == "ibsend" || name == "irsend") return {Role::kSends, Call::kIsend};
  if (name.starts_with("sendrecv")) return {Role::kSends, Call::kSendrecv};
  if (name == "recv" || name == "mrecv") return {Role::kRecv};
  if (name == "irecv" || name == "imrecv") return {Role::kIrecv};
  return {name == "start" || name == "startall" ? Role::kStart : Role::kNone};
}

// What one end of a pair saw of messages of one size.
struct Sighting {
  Rank from;
  Rank to;
  MessageCall meaning;
  std::int64_t bytes;
  std::int64_t count;

  bool operator<(const Sighting& other) const {
    return std::pair(from, to) < std::pair(other.from, other.to);
  }
};

// How many receives were blocking, and how many were not.
struct Receives {
  std::int64_t blocking = 0;
  std::int64_t immediate = 0;

  void add(Role role, std::int64_t count) { (role == Role::kRecv ? blocking : immediate) += count; }
};

class Matcher {
 public:
  Matcher(const Run& run, format::ReplayPlan& plan) : run_(run), plan_(plan) {
    const Calls& calls = run.mpi.calls;
    std::vector<MessageCall> meanings;
    for (const std::string& name : plain_call_names(run.mpi)) meanings.push_back(meaning_of(name));
    for (std::size_t row = 0; row < calls.size(); ++row) {
      const MessageCall meaning = meanings[calls.call[row]];
      const Rank rank = calls.rank[row];
      const bool receives = meaning.role == Role::kRecv || meaning.role == Role::kIrecv;
      if (receives) receives_of_rank_[rank].add(meaning.role, calls.count[row]);
      if (meaning.role == Role::kStart) starters_.insert(rank);
      const std::optional<double> bytes = calls.bytes[row];
      const std::optional<Rank> peer = calls.peer[row];
      // A send to MPI_PROC_NULL has neither peer nor bytes.
      if (meaning.role == Role::kSends && !peer && bytes > 0.0) unaddressed_ += calls.count[row];
      if (meaning.role == Role::kNone || !peer || !bytes) continue;
      sightings_.push_back({receives ? *peer : rank, receives ? rank : *peer, meaning, std::llround(*bytes),
                            calls.count[row]});
    }
    std::sort(sightings_.begin(), sightings_.end());
  }

  void add_all() {
    const Traffic& traffic = run_.mpi.traffic;
    for (std::size_t row = 0; row < traffic.size(); ++row) add_pair(row);
    if (unaddressed_ > 0 && plan_.flows.empty() && run_.mpi.caveats.lacks_traffic) {
      throw Error(
          "{}: it has only each call's totals, and not who sent to whom. Record again, with IPM_LOG=full or "
          "with `perfloom record`.",
          run_.path);
    }
    if (unaddressed_ > from_receivers_)
      plan_.notes.push_back(fmt::format("Left out: {} messages whose receiver is not in the profile.",
                                        unaddressed_ - from_receivers_));
  }

 private:
  void add_pair(std::size_t row) {
    const Traffic& traffic = run_.mpi.traffic;
    from_ = traffic.source[row];
    to_ = traffic.dest[row];
    const auto [first, end] = std::equal_range(sightings_.data(), sightings_.data() + sightings_.size(),
                                               Sighting{from_, to_, {}, 0, 0});
    const std::span<const Sighting> seen(first, static_cast<std::size_t>(end - first));
    // A spool's ranks are read one after another, and a killed sender may not have counted its last call.
    const bool trusts_sender = traffic.messages[row] > 0;
    messages_left_ = (trusts_sender ? traffic.messages : traffic.received_messages)[row].value_or(0);
    bytes_left_ = (trusts_sender ? traffic.bytes : traffic.received_bytes)[row].value_or(0);
    if (!trusts_sender && run_.mpi.ranks.row_of(from_)) from_receivers_ += messages_left_;

    receives_by_size_.clear();
    usual_ = {};
    for (const Sighting& one : seen) {
      if (!is_receive(one)) continue;
      receives_by_size_[one.bytes].add(one.meaning.role, one.count);
      usual_.add(one.meaning.role, one.count);
    }
    if (usual_.blocking + usual_.immediate == 0) usual_ = receives_of_rank_[to_];
    for (const Sighting& one : seen) {
      if (trusts_sender && one.meaning.role == Role::kSends) add(one.meaning.call, one.bytes, one.count);
      if (!trusts_sender && is_receive(one))
        add(one.meaning.role == Role::kRecv ? Call::kSend : Call::kIsend, one.bytes, one.count);
    }
    if (messages_left_ <= 0) return;
    const Call call = starters_.contains(from_) ? Call::kPersistent : Call::kIsend;
    add_starts(seen, call);
    if (messages_left_ > 0)
      add(call, std::max<std::int64_t>(bytes_left_, 0) / messages_left_, messages_left_);
  }

  static bool is_receive(const Sighting& one) {
    return one.meaning.role == Role::kRecv || one.meaning.role == Role::kIrecv;
  }

  // MPI_Start does not tell sends from receives. Its sizes are used if their mean is that of what was sent.
  void add_starts(std::span<const Sighting> seen, Call call) {
    double count = 0;
    double bytes = 0;
    for (const Sighting& one : seen) {
      if (one.meaning.role != Role::kStart) continue;
      count += static_cast<double>(one.count);
      bytes += static_cast<double>(one.count) * static_cast<double>(one.bytes);
    }
    if (count == 0) return;
    const double share = static_cast<double>(messages_left_) / count;
    if (std::abs(share * bytes - static_cast<double>(bytes_left_)) > 0.001 * share * bytes) return;
    for (const Sighting& one : seen) {
      if (one.meaning.role == Role::kStart)
        add(call, one.bytes, static_cast<std::int64_t>(share * static_cast<double>(one.count)));
    }
  }

  // Receives of the same size get their own call; other messages the one that is usual.
  void add(Call call, std::int64_t bytes, std::int64_t count) {
    messages_left_ -= count;
    bytes_left_ -= count * bytes;
    const auto push = [&](bool is_immediate, std::int64_t messages) {
      if (messages > 0) plan_.flows.push_back({{call, is_immediate}, from_, to_, bytes, messages});
      count -= messages;
      return messages;
    };
    if (!format::Way{call}.has_receive_call()) return void(push(false, count));
    Receives& same = receives_by_size_[bytes];
    same.immediate -= push(true, std::min(count, same.immediate));
    same.blocking -= push(false, std::min(count, same.blocking));
    push(usual_.immediate >= usual_.blocking, count);
  }

  const Run& run_;
  format::ReplayPlan& plan_;
  std::vector<Sighting> sightings_;
  std::map<Rank, Receives> receives_of_rank_;
  std::set<Rank> starters_;
  std::int64_t unaddressed_ = 0;
  std::int64_t from_receivers_ = 0;

  // Of the current pair.
  Rank from_ = 0;
  Rank to_ = 0;
  std::int64_t messages_left_ = 0;
  std::int64_t bytes_left_ = 0;
  std::map<std::int64_t, Receives> receives_by_size_;
  Receives usual_;
};

std::optional<Call> access_of(std::string_view name) {
  if (name == "put" || name == "rput") return Call::kPut;
  if (name == "get" || name == "rget") return Call::kGet;
  if (name == "accumulate" || name == "raccumulate") return Call::kAccumulate;
  if (name.ends_with("get-accumulate") || name == "fetch-and-op" || name == "compare-and-swap")
    return Call::kGetAccumulate;
  return std::nullopt;
}

}  // namespace

void add_message_flows(const Run& run, format::ReplayPlan& plan) { Matcher(run, plan).add_all(); }

void add_access_flows(const Run& run, format::ReplayPlan& plan) {
  const Calls& calls = run.mpi.calls;
  std::vector<std::optional<Call>> accesses;
  for (const std::string& name : plain_call_names(run.mpi)) accesses.push_back(access_of(name));
  std::int64_t unaddressed = 0;
  for (std::size_t row = 0; row < calls.size(); ++row) {
    const std::optional<Call> call = accesses[calls.call[row]];
    if (!call) continue;
    const std::int64_t bytes = std::llround(calls.bytes[row].value_or(0));
    if (const std::optional<Rank> target = calls.peer[row]) {
      Flow flow{{*call}, calls.rank[row], *target, bytes, calls.count[row]};
      if (flow.way.reads_window()) std::swap(flow.from, flow.to);
      plan.flows.push_back(flow);
    } else if (bytes > 0) {
      unaddressed += calls.count[row];
    }
  }
  if (unaddressed > 0)
    plan.notes.push_back(
        fmt::format("Left out: {} one-sided calls whose target is not in the profile.", unaddressed));
}

}  // namespace perfloom
