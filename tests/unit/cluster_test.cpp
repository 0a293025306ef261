#include "bench/harness/cluster.hpp"

#include <gtest/gtest.h>

namespace perfloom::bench {
namespace {

Cluster one_node(const std::vector<std::vector<int>>& cpus) {
  Cluster cluster{{"node"}, {{}}, std::vector<std::size_t>(cpus.size()), cpus};
  for (int rank = 0; rank < cluster.size(); ++rank) cluster.node_ranks[0].push_back(rank);
  return cluster;
}

TEST(Cluster, OversubscriptionCountsOnlyTheRanksThatTakePart) {
  const Cluster cluster = one_node({{0, 1}, {0, 1}, {0}, {2}});
  EXPECT_TRUE(cluster.oversubscribes({}));
  EXPECT_FALSE(cluster.oversubscribes({0, 1, 3}));
  EXPECT_TRUE(one_node({{5}, {5}}).oversubscribes({0, 1}));
}

TEST(Cluster, RanksThatShareCpusGetACoreEachWithinThem) {
  const std::vector<int> cores{0, 2, 4, 6};
  const Cluster by_socket = one_node({{0, 1, 2, 3}, {4, 5, 6, 7}, {0, 1, 2, 3}, {4, 5, 6, 7}});
  for (const auto& [rank, core] : {std::pair(0, 0), {1, 4}, {2, 2}, {3, 6}})
    EXPECT_EQ(by_socket.own_core(rank, cores), core);
  EXPECT_EQ(one_node({{0, 1}, {2, 3}}).own_core(0, cores), -1);
  EXPECT_EQ(one_node({{0, 1}, {0, 1}}).own_core(1, cores), -1);
  EXPECT_EQ(one_node({{0, 1, 2, 3}, {0}}).own_core(0, cores), -1);
}

}  // namespace
}  // namespace perfloom::bench
