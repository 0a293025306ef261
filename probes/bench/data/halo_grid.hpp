// One rank's block of a decomposed grid: which cells it sends, and whose data belongs in each ghost cell.
// A field is doubles in the order x, y, z, component.
#pragma once

#include <array>
#include <vector>

#include "bench/data/geometry.hpp"

namespace perfloom::bench {

enum class Stencil : std::uint8_t {
  kSw4,    // split in x and y, not periodic; x is exchanged first, and the y faces carry the corners
  kFaces,  // split in x, y and z, periodic; 6 neighbours
  kFull,   // the same with 26
};

using Triple = std::array<int, 3>;
constexpr int kNobody = -1;

struct HaloGrid {
  Stencil stencil;
  std::array<std::size_t, 3> points;  // of the whole grid
  Triple blocks;                      // ranks along each axis
  std::size_t ghost;
  std::size_t components;

  // All ranks send one way and receive from the other.
  struct Shift {
    int to;
    int from;
    Region sent;
    Region received;
  };
  // Part of the field, which after the exchange equals `source` in the owner's field.
  struct Zone {
    Region region;
    int owner;
    Layout source;
    bool is_received;
  };

  // Whether every block is at least as thick as the ghost layers.
  [[nodiscard]] bool is_valid() const;
  [[nodiscard]] std::size_t field_bytes(int rank) const;
  // The shifts of one phase may be in flight together.
  [[nodiscard]] std::vector<std::vector<Shift>> phases(int rank) const;
  // Covers the field exactly once.
  [[nodiscard]] std::vector<Zone> zones(int rank) const;
};

// As even as possible, the largest first; SW4 leaves z whole.
Triple split_ranks(int ranks, Stencil stencil);

}  // namespace perfloom::bench
