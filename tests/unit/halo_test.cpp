#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <numeric>

#include "bench/data/halo_grid.hpp"

namespace perfloom::bench {
namespace {

std::vector<std::size_t> cells_of(const Box& box, const Layout& layout) {
  std::vector<std::size_t> cells;
  for (std::size_t byte = 0; byte < box.bytes(); byte += sizeof(double))
    cells.push_back(offset_of(layout, position_of(box, byte)) / sizeof(double));
  return cells;
}

TEST(Halo, Sw4FacesAreTheVectorsOfItsSource) {
  const HaloGrid grid{Stencil::kSw4, {601, 601, 341}, {2, 2, 1}, 2, 3};
  const std::size_t side = 301 + 4;
  const auto phases = grid.phases(0);
  const Region x = simplified(phases[0][0].sent);
  const Region y = simplified(phases[1][0].sent);
  EXPECT_EQ(std::tuple(x.box.rows(), x.box.width / 8, x.layout.stride[0] / 8),
            std::tuple(3 * side * 341, 2U, side));
  EXPECT_EQ(std::tuple(y.box.rows(), y.box.width / 8, y.layout.stride[0] / 8),
            std::tuple(3U * 341, 2 * side, side * side));
  EXPECT_EQ(x.box.count[0], x.box.rows());
  EXPECT_EQ(std::tuple(phases[0][0].to, phases[0][1].to, phases[1][0].to), std::tuple(1, kNobody, 2));
}

TEST(Halo, RanksSplitEvenly) {
  EXPECT_EQ(split_ranks(12, Stencil::kSw4), (Triple{4, 3, 1}));
  EXPECT_EQ(split_ranks(12, Stencil::kFull), (Triple{3, 2, 2}));
  EXPECT_EQ(split_ranks(7, Stencil::kFaces), (Triple{7, 1, 1}));
}

// Each cell starts as its own name, and the shifts are carried out by hand.
RC_GTEST_PROP(Halo, ShiftsBringEachZoneWhatItExpects, ()) {
  const auto any = [](std::size_t least, std::size_t most) {
    return *rc::gen::resize(100, rc::gen::inRange(least, most + 1));
  };
  const Stencil stencil = *rc::gen::element(Stencil::kSw4, Stencil::kFaces, Stencil::kFull);
  const std::size_t ranks = any(1, 12);
  HaloGrid grid{stencil, {}, split_ranks(static_cast<int>(ranks), stencil), any(1, 2), any(1, 2)};
  for (std::size_t axis = 0; axis < 3; ++axis)
    grid.points[axis] = static_cast<std::size_t>(grid.blocks[axis]) * grid.ghost + any(0, 3);
  RC_ASSERT(grid.is_valid());
  const auto name = [](int rank, std::size_t cell) { return static_cast<std::size_t>(rank) << 32 | cell; };
  std::vector<std::vector<std::size_t>> fields;
  for (int rank = 0; rank < static_cast<int>(ranks); ++rank) {
    auto& field = fields.emplace_back(grid.field_bytes(rank) / sizeof(double));
    std::iota(field.begin(), field.end(), name(rank, 0));
  }
  const auto field = [&](int rank) -> auto& { return fields[static_cast<std::size_t>(rank)]; };

  for (std::size_t phase = 0; phase < grid.phases(0).size(); ++phase) {
    for (int rank = 0; rank < static_cast<int>(ranks); ++rank) {
      const auto shifts = grid.phases(rank)[phase];
      for (std::size_t index = 0; index < shifts.size(); ++index) {
        const int to = shifts[index].to;
        if (to == kNobody) continue;
        const HaloGrid::Shift theirs = grid.phases(to)[phase][index];
        const auto sent = cells_of(shifts[index].sent.box, shifts[index].sent.layout);
        const auto received = cells_of(theirs.received.box, theirs.received.layout);
        RC_ASSERT(theirs.from == rank && sent.size() == received.size());
        for (std::size_t at = 0; at < sent.size(); ++at) field(to)[received[at]] = field(rank)[sent[at]];
      }
    }
  }
  for (int rank = 0; rank < static_cast<int>(ranks); ++rank) {
    std::vector<int> covered(field(rank).size());
    std::size_t received_zones = 0;
    for (const HaloGrid::Zone& zone : grid.zones(rank)) {
      const auto cells = cells_of(zone.region.box, zone.region.layout);
      const auto sources = cells_of(zone.region.box, zone.source);
      for (std::size_t at = 0; at < cells.size(); ++at)
        covered[cells[at]] += field(rank)[cells[at]] == name(zone.owner, sources[at]) ? 1 : 2;
      received_zones += zone.is_received ? 1 : 0;
    }
    RC_ASSERT(covered == std::vector<int>(covered.size(), 1));
    RC_ASSERT(stencil == Stencil::kSw4 || received_zones == (stencil == Stencil::kFull ? 26U : 6U));
  }
}

}  // namespace
}  // namespace perfloom::bench
