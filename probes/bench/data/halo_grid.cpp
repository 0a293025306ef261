#include "bench/data/halo_grid.hpp"

#include <algorithm>
#include <cstdlib>

namespace perfloom::bench {
namespace {

struct Span {
  std::size_t first;
  std::size_t count;
};

std::vector<Triple> directions() {
  std::vector<Triple> all(27);
  for (int index = 0; index < 27; ++index)
    all[static_cast<std::size_t>(index)] = {index % 3 - 1, index / 3 % 3 - 1, index / 9 - 1};
  return all;
}

int axes_crossed(Triple way) { return std::abs(way[0]) + std::abs(way[1]) + std::abs(way[2]); }

class Block {
 public:
  Block(const HaloGrid& grid, int rank) : grid_(grid) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const auto blocks = static_cast<std::size_t>(grid.blocks[axis]);
      place_[axis] = rank % grid.blocks[axis];
      rank /= grid.blocks[axis];
      inner_[axis] = grid.points[axis] / blocks +
                     (static_cast<std::size_t>(place_[axis]) < grid.points[axis] % blocks ? 1 : 0);
      ghost_[axis] = grid.stencil == Stencil::kSw4 && axis == 2 ? 0 : grid.ghost;
    }
  }

  [[nodiscard]] int neighbour(Triple way) const {
    int rank = 0;
    for (std::size_t axis = 3; axis-- > 0;) {
      const int there = place_[axis] + way[axis];
      if (grid_.stencil == Stencil::kSw4 && (there < 0 || there >= grid_.blocks[axis])) return kNobody;
      rank = rank * grid_.blocks[axis] + (there + grid_.blocks[axis]) % grid_.blocks[axis];
    }
    return rank;
  }

  [[nodiscard]] Span whole(std::size_t axis) const { return {0, inner_[axis] + 2 * ghost_[axis]}; }
  // The ghost layer on a side; for side 0 the interior.
  [[nodiscard]] Span outer(std::size_t axis, int side) const {
    if (side == 0) return {ghost_[axis], inner_[axis]};
    return {side < 0 ? 0 : ghost_[axis] + inner_[axis], ghost_[axis]};
  }
  // The layer of the interior that lies against it.
  [[nodiscard]] Span edge(std::size_t axis, int side) const {
    if (side == 0) return outer(axis, 0);
    return {side < 0 ? ghost_[axis] : inner_[axis], ghost_[axis]};
  }

  template <class SpanOf>
  [[nodiscard]] Region region(SpanOf span_of) const {
    const std::array<Span, 3> spans{span_of(0), span_of(1), span_of(2)};
    const std::size_t row = sizeof(double) * whole(0).count;
    const std::size_t plane = row * whole(1).count;
    return {{sizeof(double) * spans[0].count, {spans[1].count, spans[2].count, grid_.components}},
            {sizeof(double) * spans[0].first + row * spans[1].first + plane * spans[2].first,
             {row, plane, plane * whole(2).count}}};
  }

  [[nodiscard]] HaloGrid::Shift shift(Triple way) const {
    const auto spans_all = [&](std::size_t axis) { return grid_.stencil == Stencil::kSw4 && way[axis] == 0; };
    return {
        neighbour(way), neighbour({-way[0], -way[1], -way[2]}),
        region([&](std::size_t axis) { return spans_all(axis) ? whole(axis) : edge(axis, way[axis]); }),
        region([&](std::size_t axis) { return spans_all(axis) ? whole(axis) : outer(axis, -way[axis]); })};
  }

 private:
  const HaloGrid& grid_;
  Triple place_{};
  std::array<std::size_t, 3> inner_{};
  std::array<std::size_t, 3> ghost_{};
};

}  // namespace

bool HaloGrid::is_valid() const {
  for (std::size_t axis = 0; axis < (stencil == Stencil::kSw4 ? 2U : 3U); ++axis) {
    if (points[axis] / static_cast<std::size_t>(blocks[axis]) < ghost) return false;
  }
  return true;
}

std::size_t HaloGrid::field_bytes(int rank) const {
  const Block block(*this, rank);
  return block.region([&](std::size_t axis) { return block.whole(axis); }).box.bytes();
}

std::vector<std::vector<HaloGrid::Shift>> HaloGrid::phases(int rank) const {
  const Block block(*this, rank);
  if (stencil == Stencil::kSw4)
    return {{block.shift({1, 0, 0}), block.shift({-1, 0, 0})},
            {block.shift({0, 1, 0}), block.shift({0, -1, 0})}};
  std::vector<Shift> shifts;
  for (const Triple way : directions()) {
    if (axes_crossed(way) == 1 || (axes_crossed(way) > 1 && stencil == Stencil::kFull))
      shifts.push_back(block.shift(way));
  }
  return {shifts};
}

std::vector<HaloGrid::Zone> HaloGrid::zones(int rank) const {
  const Block block(*this, rank);
  std::vector<Zone> all;
  for (const Triple side : directions()) {
    const Region region = block.region([&](std::size_t axis) { return block.outer(axis, side[axis]); });
    if (region.box.bytes() == 0) continue;
    // Ghost cells on a physical boundary belong to the block beside them.
    Triple way{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      Triple step{};
      step[axis] = side[axis];
      if (block.neighbour(step) != kNobody && (stencil != Stencil::kFaces || axes_crossed(side) == 1))
        way[axis] = side[axis];
    }
    const int owner = block.neighbour(way);
    const Block theirs(*this, owner);
    const Region source = theirs.region([&](std::size_t axis) {
      return way[axis] != 0 ? theirs.edge(axis, -way[axis]) : theirs.outer(axis, side[axis]);
    });
    all.push_back({region, owner, source.layout, axes_crossed(way) > 0});
  }
  return all;
}

Triple split_ranks(int ranks, Stencil stencil) {
  Triple best{ranks, 1, 1};
  for (int z = 1; z * z * z <= (stencil == Stencil::kSw4 ? 1 : ranks); ++z) {
    for (int y = z; y * y * z <= ranks; ++y) {
      const int x = ranks / (y * z);
      if (x * y * z == ranks && x + y + z < best[0] + best[1] + best[2]) best = {x, y, z};
    }
  }
  return best;
}

}  // namespace perfloom::bench
