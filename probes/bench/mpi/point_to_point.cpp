// Pairs of ranks: 2n leads and 2n + 1 answers. The timed calls are the plain ones that OSU makes.
#include "bench/harness/system.hpp"
#include "bench/mpi/cases.hpp"
#include "bench/text.hpp"

namespace perfloom::bench {
namespace {

constexpr int kDataTag = 1;
constexpr int kReplyTag = 2;

void ping_pong(Transfer& t, const Memory& memory) {
  // A window that outgrew the cache would no longer show latency.
  const std::size_t trips = std::clamp<std::size_t>(64 * kKiB / std::max<std::size_t>(t.size, 1), 1, 32);
  const int peer = t.team.rank ^ 1;
  const Port out = memory.sender(t, t.size, trips);
  const Port in = memory.receiver(t, {peer}, t.size, trips);
  t.operations = 2 * trips;
  t.moved_bytes = static_cast<double>(t.size);
  t.run = [=, &t, comm = comm_of(t), count = as_count(t.size), leads = t.team.rank == 0] {
    wait_until_ready(t);
    const double start = now();
    for (std::size_t trip = 0; trip < trips; ++trip) {
      if (leads) MPI_Send(out.out(trip), count, MPI_BYTE, peer, kDataTag, comm);
      MPI_Recv(in.in(trip), count, MPI_BYTE, peer, kDataTag, comm, MPI_STATUS_IGNORE);
      in.arrived(trip);
      if (!leads) MPI_Send(out.out(trip), count, MPI_BYTE, peer, kDataTag, comm);
    }
    return Sample{leads ? now() - start : 0};
  };
}

struct Streaming {
  bool both_ways = false;
  bool persistent = false;
};

// A window of messages in flight, and in one direction a reply when all have arrived.
void stream(Transfer& t, const Memory& memory, Streaming how) {
  const std::size_t window = t.window();
  const int peer = t.team.rank ^ 1;
  const bool leads = t.team.rank % 2 == 0;
  const std::size_t sends = leads || how.both_ways ? window : 0;
  const std::size_t receives = !leads || how.both_ways ? window : 0;
  const Port out = sends > 0 ? memory.sender(t, t.size, window) : Port();
  const Port in = receives > 0 ? memory.receiver(t, {peer}, t.size, window) : Port();
  auto& requests = t.make<std::vector<MPI_Request>>(receives + sends);
  const auto post = [=, &requests, comm = comm_of(t), count = as_count(t.size)](auto receive, auto send) {
    for (std::size_t slot = 0; slot < receives; ++slot)
      receive(in.in(slot), count, MPI_BYTE, peer, kDataTag, comm, &requests[slot]);
    for (std::size_t slot = 0; slot < sends; ++slot)
      send(out.out(slot), count, MPI_BYTE, peer, kDataTag, comm, &requests[receives + slot]);
  };
  if (how.persistent) {
    post(MPI_Recv_init, MPI_Send_init);
    t.at_end([&requests] {
      for (MPI_Request& request : requests) MPI_Request_free(&request);
    });
  }
  t.operations = window;
  t.moved_bytes = static_cast<double>(t.size) * t.team.size / (how.both_ways ? 1 : 2);
  t.run = [=, &t, &requests, comm = comm_of(t)] {
    wait_until_ready(t);
    const double start = now();
    if (how.persistent) {
      for (std::size_t slot = 0; slot < sends; ++slot) static_cast<void>(out.out(slot));
      MPI_Startall(as_count(requests.size()), requests.data());
    } else {
      post(MPI_Irecv, MPI_Isend);
    }
    MPI_Waitall(as_count(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
    in.all_arrived();
    if (how.both_ways) return Sample{now() - start};
    if (leads) {
      MPI_Recv(nullptr, 0, MPI_BYTE, peer, kReplyTag, comm, MPI_STATUS_IGNORE);
    } else {
      MPI_Send(nullptr, 0, MPI_BYTE, peer, kReplyTag, comm);
    }
    return Sample{leads ? now() - start : 0};
  };
}

// As many pairs at once as there are: within each node, and between neighbouring nodes.
void add_message_rates(Machine& machine, Ends ends, Cases& cases) {
  const auto& nodes = machine.cluster.node_ranks;
  std::vector<int> within;
  std::vector<int> across;
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    const std::vector<int>& ranks = nodes[node];
    within.insert(within.end(), ranks.begin(), ranks.end() - static_cast<std::ptrdiff_t>(ranks.size() % 2));
    for (std::size_t at = 0; node % 2 == 1 && at < std::min(ranks.size(), nodes[node - 1].size()); ++at)
      across.insert(across.end(), {nodes[node - 1][at], ranks[at]});
  }
  const auto pattern = [](Transfer& t, const Memory& memory) {
    stream(t, memory, {});
    t.messages = t.team.size / 2.0;
  };
  Cases added;
  add_for_pairs(machine, mpi_case(machine, "mpi/message-rate", ends, pattern, two_windows), added);
  for (Case& one : added) {
    one.ranks = one.link == "within" ? within : across;
    cases.push_back(std::move(one));
  }
}

void add_node_matrix(const Machine& machine, const Case& pair_case, std::size_t size, Cases& cases) {
  const Cluster& cluster = machine.cluster;
  const std::size_t nodes = std::min(cluster.hosts.size(), machine.options.matrix_nodes);
  for (std::size_t from = 0; nodes > 2 && from < nodes; ++from) {
    for (std::size_t to = 0; to < nodes; ++to) {
      if (from == to) continue;
      Case& cell = cases.emplace_back(pair_case);
      cell.family = pair_case.name;
      cell.name += cat("/node", from, "-to-node", to);
      cell.sizes = {size};
      cell.ranks = {cluster.node_ranks[from][0], cluster.node_ranks[to][0]};
      cell.link = "across";
      cell.from = cluster.hosts[from];
      cell.to = cluster.hosts[to];
    }
  }
}

}  // namespace

void add_point_to_point(Machine& machine, Ends ends, Cases& cases) {
  const auto streaming = [&](const char* family, Streaming how) {
    return mpi_case(
        machine, family, ends, [how](Transfer& t, const Memory& memory) { stream(t, memory, how); },
        two_windows);
  };
  const Case latency =
      mpi_case(machine, "mpi/latency", ends, ping_pong, [](std::size_t size) { return 2 * size; });
  const Case bandwidth = streaming("mpi/bandwidth", {});
  add_for_pairs(machine, latency, cases);
  add_for_pairs(machine, bandwidth, cases);
  add_for_pairs(machine, streaming("mpi/bibandwidth", {.both_ways = true}), cases);
  add_for_pairs(machine, streaming("mpi/persistent", {.persistent = true}), cases);
  add_message_rates(machine, ends, cases);
  add_node_matrix(machine, latency, 8, cases);
  add_node_matrix(machine, bandwidth, kMiB, cases);
}

}  // namespace perfloom::bench
