#include "io/traffic_builder.hpp"

#include <algorithm>
#include <array>

#include "io/limits.hpp"

namespace perfloom {

void TrafficBuilder::add(Rank rank, Rank peer, bool sent, std::int64_t messages,
                         std::optional<std::int64_t> bytes) {
  messages_ = limits::checked_sum(messages_, messages);
  bytes_ = limits::checked_sum(bytes_, bytes.value_or(0));
  flows_.push_back({sent ? rank : peer, sent ? peer : rank, sent, messages, bytes.value_or(-1)});
}

Traffic TrafficBuilder::finish(const Ranks& recorded) {
  const auto pair_of = [](const Flow& flow) { return std::int64_t{flow.source} << 32 | flow.dest; };
  std::sort(flows_.begin(), flows_.end(),
            [&](const Flow& a, const Flow& b) { return pair_of(a) < pair_of(b); });
  const auto seen_by = [&](Rank rank, std::int64_t total) {
    return total >= 0 && recorded.row_of(rank) && !unknown_.contains(rank) ? std::optional(total)
                                                                           : std::nullopt;
  };
  Traffic traffic;
  for (auto flow = flows_.begin(); flow != flows_.end();) {
    const Flow first = *flow;
    Flow sent{};
    Flow received{};
    for (; flow != flows_.end() && pair_of(*flow) == pair_of(first); ++flow) {
      Flow& side = flow->sent ? sent : received;
      side.messages += flow->messages;
      side.bytes = std::min(side.bytes, flow->bytes) < 0 ? -1 : side.bytes + flow->bytes;
    }
    traffic.source.push_back(first.source);
    traffic.dest.push_back(first.dest);
    traffic.messages.push_back(seen_by(first.source, sent.messages));
    traffic.bytes.push_back(seen_by(first.source, sent.bytes));
    traffic.received_messages.push_back(seen_by(first.dest, received.messages));
    traffic.received_bytes.push_back(seen_by(first.dest, received.bytes));
  }
  return traffic;
}

}  // namespace perfloom
