#include "bench/harness/transfer.hpp"

#include <algorithm>

#include "bench/text.hpp"

namespace perfloom::bench {
namespace {

constexpr std::size_t kGuardBytes = 64;
constexpr std::size_t kPageAlignment = 4 * kKiB;
constexpr std::size_t kLongestWindow = 64;  // as in OSU
constexpr std::size_t kShortestWindow = 2;
constexpr std::size_t kFreshWindowBytes = 4 * kMiB;
constexpr std::size_t kReusedWindowBytes = 64 * kMiB;
constexpr int kGuardStream = 1 << 20;

// Large messages start on a page, as OSU's do.
std::size_t alignment_for(std::size_t bytes) {
  return bytes >= kPageAlignment ? kPageAlignment : kGuardBytes;
}

std::size_t stride_for(std::size_t bytes) {
  const std::size_t alignment = alignment_for(bytes);
  return (bytes + kGuardBytes + alignment - 1) / alignment * alignment;
}

std::size_t window_for(std::size_t size, std::size_t budget) {
  return std::clamp(budget / std::max<std::size_t>(size, 1), kShortestWindow, kLongestWindow);
}

}  // namespace

Transfer::Transfer(Team& team, const Options& options, std::size_t size, std::size_t round)
    : team(team), options(options), size(size), round(round) {}

Transfer::~Transfer() {
  for (; !clean_ups_.empty(); clean_ups_.pop_back()) clean_ups_.back()();
}

std::size_t Transfer::window() const {
  return window_for(size, options.reuse_buffers ? kReusedWindowBytes : kFreshWindowBytes);
}

std::size_t Transfer::window_bytes(std::size_t size) {
  return allocation_bytes(size, window_for(size, kFreshWindowBytes));
}

std::size_t Transfer::allocation_bytes(std::size_t bytes, std::size_t slots) {
  return alignment_for(bytes) + slots * stride_for(bytes);
}

std::size_t Transfer::lead_bytes(std::size_t bytes) { return alignment_for(bytes); }

Buffer Transfer::allocate(Space& space, std::size_t bytes, std::size_t slots) {
  const std::size_t total = allocation_bytes(bytes, options.reuse_buffers ? 1 : slots);
  std::byte* allocation = space.allocate(total);
  at_end([&space, allocation, total] { space.release(allocation, total); });
  return adopt(space, allocation, bytes, slots);
}

Buffer Transfer::adopt(Space& space, std::byte* allocation, std::size_t bytes, std::size_t slots) {
  allocated_bytes_ += slots * bytes;
  const std::size_t stride = stride_for(bytes);
  const Buffer buffer{&space, allocation + alignment_for(bytes), bytes, slots,
                      options.reuse_buffers ? 0 : stride};
  if (options.reuse_buffers) return buffer;
  keeps({&space, buffer.data - kGuardBytes}, range(0, kGuardBytes));
  places_.back().first_offset = -std::ptrdiff_t{kGuardBytes};
  keeps(buffer, {{stride - bytes, {slots, 1, 1}}, {bytes, {stride}}});
  places_.back().in_slots = slots > 1;
  return buffer;
}

std::size_t Transfer::add(Role role, const Buffer& buffer, const Region& region, Origin origin,
                          const Layout& source) {
  const bool is_sum = origin.sender == Origin::kSumOfAll;
  const int first = is_sum ? 0 : origin.sender;
  const int last = is_sum ? team.size - 1 : origin.sender;
  const auto payload = [=](std::uint64_t iteration) {
    Payload sum;
    for (int sender = first; sender <= last; ++sender)
      sum = sum + payload_for(role == Role::kGuard ? 0 : iteration, sender, origin.stream);
    return sum;
  };
  const std::string sender =
      is_sum ? "the sum"
             : "rank " + std::to_string(team.world_ranks.at(static_cast<std::size_t>(first))) + "'s data";
  places_.push_back({role, buffer.space, {buffer.data, region, {}, source}, payload, sender});
  return places_.size() - 1;
}

std::size_t Transfer::add_slots(Role role, const Buffer& buffer, Origin origin) {
  const Region slots{{buffer.bytes, {buffer.stride > 0 ? buffer.slots : 1, 1, 1}}, {0, {buffer.stride}}};
  // An odd number of lanes apart, so that the slots' first bytes differ too.
  const std::size_t place = add(role, buffer, slots, origin, {0, {buffer.stride + kLaneBytes}});
  places_[place].in_slots = buffer.slots > 1;
  return place;
}

std::size_t Transfer::sends(const Buffer& buffer, int stream) {
  return add_slots(Role::kSend, buffer, {team.rank, stream});
}

std::size_t Transfer::sends(const Buffer& buffer, const Region& region, int stream) {
  return add(Role::kSend, buffer, region, {team.rank, stream}, region.layout);
}

std::size_t Transfer::receives(const Buffer& buffer, Origin origin) {
  return add_slots(Role::kReceive, buffer, origin);
}

std::size_t Transfer::receives(const Buffer& buffer, const Region& region, Origin origin,
                               const Layout& source) {
  return add(Role::kReceive, buffer, region, origin, source);
}

std::size_t Transfer::computes(const Buffer& buffer, std::function<Payload(std::uint64_t)> payload) {
  const std::size_t place = receives(buffer, {team.rank});
  places_[place].payload = std::move(payload);
  places_[place].sender = "the result";
  return place;
}

void Transfer::keeps(const Buffer& buffer, const Region& region) {
  // Unlike any other guard, so that copying too much shows even where it copies a guard.
  add(Role::kGuard, buffer, region, {team.rank, kGuardStream + static_cast<int>(places_.size())},
      region.layout);
}

Piece Transfer::piece(std::size_t place) const { return places_[place].piece; }

bool Transfer::has_checks() const {
  return !own_checks.empty() || std::any_of(places_.begin(), places_.end(),
                                            [](const Place& place) { return place.role != Role::kGuard; });
}

std::vector<Space*> Transfer::spaces() const {
  std::vector<Space*> all;
  for (const Place& place : places_) {
    if (std::find(all.begin(), all.end(), place.space) == all.end()) all.push_back(place.space);
  }
  return all;
}

void Transfer::fill(std::uint64_t iteration) {
  if (is_filled_ && options.reuse_buffers) return;
  iteration_ = iteration;
  std::vector<Piece> pieces;
  for (Space* space : spaces()) {
    pieces.clear();
    for (Place& place : places_) {
      if (place.space != space || (place.role == Role::kGuard && is_filled_)) continue;
      place.piece.payload = place.payload(iteration);
      pieces.push_back(place.piece);
      if (place.role == Role::kReceive) pieces.back().payload = place.piece.payload.poison();
    }
    space->fill(pieces);
  }
  is_filled_ = true;
}

std::optional<Failure> Transfer::check() const {
  if (options.reuse_buffers) return std::nullopt;
  std::vector<const Place*> order;
  std::vector<Piece> pieces;
  for (Space* space : spaces()) {
    order.clear();
    pieces.clear();
    for (const Role role : {Role::kReceive, Role::kSend, Role::kGuard}) {
      for (const Place& place : places_) {
        if (place.space != space || place.role != role) continue;
        order.push_back(&place);
        pieces.push_back(place.piece);
      }
    }
    if (const std::size_t bad = space->first_bad(pieces); bad < pieces.size()) return explain(*order[bad]);
  }
  for (const auto& own_check : own_checks) {
    if (std::string text = own_check(); !text.empty()) return Failure{Fault::kGarbled, std::move(text)};
  }
  return std::nullopt;
}

Failure Transfer::explain(const Place& place) const {
  std::vector<Suspect> suspects;
  for (std::uint64_t age = 0; age < 4; ++age) {
    for (const Place& other : places_) {
      if (other.role == Role::kGuard) continue;
      suspects.push_back({other.payload(iteration_ - age), age == 0 ? Fault::kMisplaced : Fault::kStale,
                          age == 0 ? other.sender
                                   : cat(other.sender, age == 1 ? " of the iteration before"
                                                                : cat(" of ", age, " iterations before")),
                          other.in_slots ? other.piece.source.stride[0] : 0});
    }
  }
  Piece piece = place.piece;
  std::vector<std::byte> on_host(piece.region.end() - piece.region.layout.offset);
  place.space->copy(on_host.data(), piece.base + piece.region.layout.offset, on_host.size());
  piece.base = on_host.data();
  piece.region.layout.offset = 0;
  const Diagnosis found = diagnose(piece, suspects);

  const Position at = position_of(piece.region.box, found.first_bad);
  const Layout& layout = place.piece.region.layout;
  const std::string where =
      place.in_slots
          ? cat("offset ", layout.offset + at.in_row, " of slot ", at.index[0])
          : cat("offset ", place.first_offset + static_cast<std::ptrdiff_t>(offset_of(layout, at)));
  const std::string bytes = cat(found.bad_bytes, found.bad_bytes == 1 ? " byte" : " bytes");
  const std::string rank = cat("rank ", team.world_ranks.at(static_cast<std::size_t>(team.rank)));
  const auto failure = [](Fault fault, const std::string& text) {
    return Failure{fault, cat(name_of(fault), ": ", text)};
  };
  if (found.bad_bytes == 0)
    return failure(
        found.fault,
        cat(rank, " read wrong bytes, and then right ones: they changed after the call had completed"));
  if (place.role == Role::kGuard)
    return failure(Fault::kOverrun,
                   cat(rank, " found ", bytes, " written outside the message, the first at ", where));
  if (place.role == Role::kSend)
    return failure(Fault::kSendChanged, cat(rank, " found ", bytes, " wrong, the first at ", where));
  return failure(found.fault, cat(rank, " received ", place.sender, " with ", bytes, " wrong, the first at ",
                                  where, "; ", found.detail));
}

}  // namespace perfloom::bench
