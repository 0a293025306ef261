// Who talks to whom, between ranks and between nodes.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "analysis/nodes.hpp"
#include "report/sections.hpp"
#include "report/units.hpp"

namespace perfloom {
namespace {

constexpr const char* kNoMessages = "The program sent no point-to-point message.";

// A square of ranks, in blocks where there are too many to draw.
class Matrix {
 public:
  Matrix(Rank ranks, const char* tab, Unit unit, const char* rows, const char* columns)
      : block_((ranks + kMaxSide - 1) / kMaxSide), chart_{Chart::Kind::kHeatMap, tab, columns, tab, unit} {
    chart_.y_title = rows;
    if (block_ > 1) chart_.x_title += fmt::format(" (sums over blocks of {})", block_);
    for (Rank first = 0; first < ranks; first += block_) {
      const Rank last = std::min(first + block_, ranks) - 1;
      chart_.labels.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
    }
    chart_.series.assign(chart_.labels.size(), {"", std::vector<double>(chart_.labels.size())});
  }

  void add(Rank row, Rank column, double value) {
    chart_.series[static_cast<std::size_t>(row / block_)].values[static_cast<std::size_t>(column / block_)] +=
        value;
  }
  [[nodiscard]] const Chart& chart() const { return chart_; }

 private:
  static constexpr Rank kMaxSide = 256;
  Rank block_;
  Chart chart_;
};

Figure topology_figure(const RunContext& context) {
  const Traffic& traffic = context.mpi.traffic;
  const Calls& calls = context.mpi.calls;
  Matrix bytes(context.run.ranks, "Data sent", Unit::kBytes, "Sender", "Receiver");
  Matrix messages(context.run.ranks, "Messages", Unit::kCount, "Sender", "Receiver");
  Matrix seconds(context.run.ranks, "Time in calls that name the peer", Unit::kSeconds, "Rank", "Peer");
  for (std::size_t row = 0; row < traffic.size(); ++row) {
    const auto either = [row](const Column<std::int64_t>& sent, const Column<std::int64_t>& received) {
      return static_cast<double>(sent[row].value_or(received[row].value_or(0)));
    };
    bytes.add(traffic.source[row], traffic.dest[row], either(traffic.bytes, traffic.received_bytes));
    messages.add(traffic.source[row], traffic.dest[row], either(traffic.messages, traffic.received_messages));
  }
  Matrix accessed(context.run.ranks, "One-sided data", Unit::kBytes, "Origin", "Target");
  bool has_accesses = false;
  for (std::size_t row = 0; row < calls.size(); ++row) {
    const auto peer = calls.peer[row];
    const std::string& kind = context.mpi.call_types[calls.call[row]].kind;
    if (peer && kind == "point_to_point") seconds.add(calls.rank[row], *peer, calls.seconds[row]);
    if (!peer || kind != "one_sided" || !calls.total_bytes[row]) continue;
    accessed.add(calls.rank[row], *peer, static_cast<double>(calls.total_bytes[row].value_or(0)));
    has_accesses = true;
  }
  Figure figure = traffic.size() > 0 ? Figure{bytes.chart(), messages.chart(), seconds.chart()} : Figure();
  if (has_accesses) figure.push_back(accessed.chart());
  return figure;
}

std::vector<std::size_t> largest_first(std::size_t count, const auto& weight) {
  std::vector<std::size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t a, std::size_t b) { return weight(a) > weight(b); });
  return order;
}

struct NodeColumn {
  const char* key;
  const char* title;
  std::function<std::optional<std::int64_t>(const Node&)> bytes;
  bool charted;
};

// A table and, for more than one node, a chart; both lead with the nodes that have most.
Section node_section(const MpiProfile& mpi, const std::vector<Node>& all, Section section,
                     const std::vector<NodeColumn>& columns) {
  const auto order = largest_first(all.size(), [&](std::size_t node) { return columns[0].bytes(all[node]); });
  const auto host = [&](std::size_t index) { return mpi.hosts[static_cast<Dictionary::Id>(order[index])]; };
  DataTable table{"nodes", {{"host", "Node", Unit::kText}, {"ranks", "Ranks", Unit::kCount}}};
  Chart chart{Chart::Kind::kStackedColumns, section.title, "Node", section.title, Unit::kBytes};
  for (const NodeColumn& column : columns) {
    table.columns.push_back({column.key, column.title, Unit::kBytes});
    if (column.charted) chart.series.push_back({column.title, {}});
  }
  table.fill(all.size(), [&](std::size_t index) {
    const Node& node = all[order[index]];
    std::vector<Value> cells{host(index), node.ranks};
    chart.labels.push_back(host(index));
    auto series = chart.series.begin();
    for (const NodeColumn& column : columns) {
      cells.push_back(value_of(column.bytes(node)));
      if (column.charted) (series++)->values.push_back(static_cast<double>(column.bytes(node).value_or(0)));
    }
    return cells;
  });
  table.summary_rows = 8;
  if (all.size() > 1) section.figures = {{std::move(chart)}};
  section.tables = {std::move(table)};
  return section;
}

}  // namespace

Section topology_section(const RunContext& context) {
  Section section{"topology", "Point-to-point topology", kNoMessages};
  const Traffic& traffic = context.mpi.traffic;
  if (context.mpi.caveats.lacks_traffic) section.lead = "This log does not say who sent to whom.";
  Figure figure = topology_figure(context);
  if (figure.empty()) return section;
  section.lead =
      "Ranks are those of MPI_COMM_WORLD, whatever the communicator. Collectives are not included.";
  section.figures = {std::move(figure)};
  if (traffic.size() == 0) return section;
  const auto order = largest_first(traffic.size(), [&](std::size_t row) { return traffic.bytes[row]; });
  DataTable table{"pairs",
                  {{"source", "Sender", Unit::kIndex},
                   {"dest", "Receiver", Unit::kIndex},
                   {"messages", "Messages sent", Unit::kCount},
                   {"bytes", "Data sent", Unit::kBytes},
                   {"received_messages", "Messages received", Unit::kCount},
                   {"received_bytes", "Data received", Unit::kBytes}}};
  table.fill(order.size(), [&](std::size_t index) -> std::vector<Value> {
    const std::size_t row = order[index];
    return {traffic.source[row],
            traffic.dest[row],
            value_of(traffic.messages[row]),
            value_of(traffic.bytes[row]),
            value_of(traffic.received_messages[row]),
            value_of(traffic.received_bytes[row])};
  });
  section.tables = {std::move(table)};
  return section;
}

Section node_traffic_section(const RunContext& context) {
  const MpiProfile& mpi = context.mpi;
  Section section{"node_traffic", "Network traffic by node", kNoMessages};
  if (mpi.caveats.peers_merged || mpi.caveats.lacks_traffic ||
      std::ssize(mpi.ranks.rank) != context.run.ranks) {
    section.lead = "Not every message is known with both its ends, so MPI's traffic cannot be told by node.";
  } else if (mpi.traffic.size() > 0) {
    section.lead = "Point-to-point data as MPI saw it, without collectives.";
    section = node_section(mpi, nodes(mpi), std::move(section),
                           {{"bytes_out", "Sent to other nodes", &Node::bytes_out, true},
                            {"bytes_in", "Received from other nodes", &Node::bytes_in, false},
                            {"bytes_within", "Sent within the node", &Node::bytes_within, true}});
  }
  const std::vector<Interface>& all = mpi.interfaces;
  if (all.empty()) return section;
  section.lead +=
      " The interfaces' own counters include collectives, file systems and other jobs on the node.";
  const auto order = largest_first(all.size(), [&](std::size_t index) { return all[index].sent_bytes; });
  DataTable& table = section.tables.emplace_back(DataTable{"interfaces",
                                                           {{"host", "Node", Unit::kText},
                                                            {"interface", "Interface", Unit::kText},
                                                            {"sent_bytes", "Sent", Unit::kBytes},
                                                            {"received_bytes", "Received", Unit::kBytes}}});
  table.fill(all.size(), [&](std::size_t index) -> std::vector<Value> {
    const Interface& one = all[order[index]];
    return {mpi.hosts[one.host], one.name, one.sent_bytes, one.received_bytes};
  });
  return section;
}

Section node_memory_section(const RunContext& context) {
  Section section{"node_memory", "Memory by node",
                  context.run.complete ? "This log does not have each rank's peak memory."
                                       : "Peak memory is read at MPI_Finalize, which not all ranks reached."};
  const std::vector<Node> all = nodes(context.mpi);
  if (!context.run.complete ||
      std::any_of(all.begin(), all.end(), [](const Node& node) { return !node.peak_memory_bytes; }))
    return section;
  section.lead =
      "The sum of the ranks' peaks is an upper bound: they may peak at different times, and share pages.";
  return node_section(context.mpi, all, std::move(section),
                      {{"peak_bytes", "Sum of peaks", &Node::peak_memory_bytes, true},
                       {"largest_rank_bytes", "Largest rank", &Node::largest_rank_bytes, false}});
}

}  // namespace perfloom
