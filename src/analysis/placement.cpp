#include "analysis/placement.hpp"

#include <numeric>
#include <queue>

namespace perfloom {
namespace {

using Vertex = std::uint32_t;
using Labels = std::vector<std::uint32_t>;  // one for each vertex
constexpr Vertex kNone = UINT32_MAX;

struct Edge {
  Vertex to;
  std::int64_t bytes;
};
// Each edge is listed at both its ends, and may repeat.
using Graph = std::vector<std::vector<Edge>>;

// Joins the vertices that share a label, and their edges.
Graph contracted(const Graph& graph, const Labels& group, std::size_t groups) {
  std::vector<std::vector<Vertex>> members(groups);
  for (Vertex vertex = 0; vertex < graph.size(); ++vertex) members[group[vertex]].push_back(vertex);
  Graph joined(groups);
  Labels place(groups, kNone);
  for (Vertex own = 0; own < groups; ++own) {
    std::vector<Edge>& edges = joined[own];
    for (const Vertex member : members[own]) {
      for (const Edge& edge : graph[member]) {
        const Vertex other = group[edge.to];
        if (other == own) continue;
        if (place[other] == kNone) {
          place[other] = static_cast<Vertex>(edges.size());
          edges.push_back({other, 0});
        }
        edges[place[other]].bytes += edge.bytes;
      }
    }
    for (const Edge& edge : edges) place[edge.to] = kNone;
  }
  return joined;
}

Labels identity(std::size_t size) {
  Labels labels(size);
  std::iota(labels.begin(), labels.end(), 0);
  return labels;
}

Graph graph_of(const MpiProfile& profile) {
  const Traffic& traffic = profile.traffic;
  Graph graph(profile.ranks.size());
  for (std::size_t pair = 0; pair < traffic.size(); ++pair) {
    const auto source = profile.ranks.row_of(traffic.source[pair]);
    const auto dest = profile.ranks.row_of(traffic.dest[pair]);
    const std::int64_t bytes = traffic.bytes[pair].value_or(traffic.received_bytes[pair].value_or(0));
    if (!source || !dest || bytes <= 0) continue;
    graph[*source].push_back({static_cast<Vertex>(*dest), bytes});
    graph[*dest].push_back({static_cast<Vertex>(*source), bytes});
  }
  return contracted(graph, identity(graph.size()), graph.size());
}

std::int64_t cut(const Graph& graph, const Labels& host) {
  std::int64_t bytes = 0;
  for (Vertex vertex = 0; vertex < graph.size(); ++vertex) {
    for (const Edge& edge : graph[vertex])
      bytes += edge.to > vertex && host[edge.to] != host[vertex] ? edge.bytes : 0;
  }
  return bytes;
}

// Pairs each of an even number of vertices with its heaviest free neighbour. Repeated on a grid, that
// builds bricks.
Labels paired(const Graph& graph) {
  Labels pair(graph.size(), kNone);
  Vertex pairs = 0;
  for (Vertex vertex = 0; vertex < graph.size(); ++vertex) {
    if (pair[vertex] != kNone) continue;
    Edge best{kNone, 0};
    for (const Edge& edge : graph[vertex]) {
      if (pair[edge.to] == kNone && std::pair(edge.bytes, best.to) > std::pair(best.bytes, edge.to))
        best = edge;
    }
    if (best.to != kNone) pair[vertex] = pair[best.to] = pairs++;
  }
  Vertex singles = 0;
  for (Vertex& own : pair) {
    if (own == kNone) own = pairs + singles++ / 2;
  }
  return pair;
}

// Fills one host after another, each time with the vertex that exchanges most with those already there.
Labels grown(const Graph& graph, const std::vector<std::size_t>& room) {
  Labels host(graph.size(), kNone);
  std::vector<std::int64_t> pull(graph.size());
  Vertex first_free = 0;
  for (Vertex filling = 0; filling < room.size(); ++filling) {
    // Of equals the one that was met first, which keeps the shape compact.
    std::priority_queue<std::tuple<std::int64_t, std::int64_t, Vertex>> candidates;
    std::vector<Vertex> met;
    for (std::size_t placed = 0; placed < room[filling]; ++placed) {
      while (!candidates.empty() && host[std::get<2>(candidates.top())] != kNone) candidates.pop();
      while (host[first_free] != kNone) ++first_free;
      const Vertex chosen = candidates.empty() ? first_free : std::get<2>(candidates.top());
      host[chosen] = filling;
      for (const Edge& edge : graph[chosen]) {
        if (host[edge.to] != kNone) continue;
        candidates.emplace(pull[edge.to] += edge.bytes, -std::ssize(met), edge.to);
        met.push_back(edge.to);
      }
    }
    for (const Vertex vertex : met) pull[vertex] = 0;
  }
  return host;
}

}  // namespace

Placement better_placement(const MpiProfile& profile) {
  Graph graph = graph_of(profile);
  const std::int64_t before = cut(graph, profile.ranks.host);
  Placement best{profile.ranks.host, before, before};
  std::vector<std::size_t> room(profile.hosts.size());
  for (const Dictionary::Id host : profile.ranks.host) ++room[host];

  // Grows hosts from single ranks, then from pairs, pairs of pairs and so on while those fill them exactly.
  for (Labels vertex_of = identity(graph.size());;) {
    const Labels host = grown(graph, room);
    if (const std::int64_t across = cut(graph, host); across < best.bytes_across) {
      best.bytes_across = across;
      for (std::size_t rank = 0; rank < vertex_of.size(); ++rank) best.host[rank] = host[vertex_of[rank]];
    }
    if (std::any_of(room.begin(), room.end(), [](std::size_t ranks) { return ranks % 2 == 1; })) return best;
    const Labels pair = paired(graph);
    graph = contracted(graph, pair, graph.size() / 2);
    for (Vertex& vertex : vertex_of) vertex = pair[vertex];
    for (std::size_t& ranks : room) ranks /= 2;
  }
}

}  // namespace perfloom
