// Strided pieces of memory. Host and device share this arithmetic, so it is tested without a GPU.
#pragma once

#include <cstddef>
#include <cstdint>

#if defined(__CUDACC__) || defined(__HIPCC__)
#define PERFLOOM_SHARED __host__ __device__
#else
#define PERFLOOM_SHARED
#endif

namespace perfloom::bench {

constexpr int kOuterAxes = 3;

// Rows of `width` bytes, repeated along up to three axes, the first fastest.
struct Box {
  std::size_t width = 0;
  std::size_t count[kOuterAxes] = {1, 1, 1};

  [[nodiscard]] PERFLOOM_SHARED std::size_t rows() const { return count[0] * count[1] * count[2]; }
  [[nodiscard]] PERFLOOM_SHARED std::size_t bytes() const { return width * rows(); }
};

// Where a Box lies, in bytes.
struct Layout {
  std::size_t offset = 0;
  std::size_t stride[kOuterAxes] = {};
};

struct Position {
  std::size_t in_row = 0;
  std::size_t index[kOuterAxes] = {};
};

// `byte` counts through the box as if it were packed.
PERFLOOM_SHARED inline Position position_of(const Box& box, std::size_t byte) {
  if (byte < box.width) return {byte};  // spares contiguous boxes the divisions
  const std::size_t row = byte / box.width;
  const std::size_t plane = row / box.count[0];
  return {byte % box.width, {row % box.count[0], plane % box.count[1], plane / box.count[1]}};
}

PERFLOOM_SHARED inline std::size_t offset_of(const Layout& layout, const Position& at) {
  return layout.offset + at.in_row + at.index[0] * layout.stride[0] + at.index[1] * layout.stride[1] +
         at.index[2] * layout.stride[2];
}

template <class Visit>
void for_each_row(const Box& box, Visit visit) {
  for (std::size_t third = 0; third < box.count[2]; ++third) {
    for (std::size_t second = 0; second < box.count[1]; ++second) {
      for (std::size_t first = 0; first < box.count[0]; ++first) visit(Position{0, {first, second, third}});
    }
  }
}

inline Layout packed(const Box& box, std::size_t offset = 0) {
  return {offset, {box.width, box.width * box.count[0], box.width * box.count[0] * box.count[1]}};
}

struct Region {
  Box box;
  Layout layout;

  // Just past its last byte.
  [[nodiscard]] std::size_t end() const {
    return box.bytes() == 0 ? layout.offset : offset_of(layout, position_of(box, box.bytes() - 1)) + 1;
  }
};

inline Region range(std::size_t offset, std::size_t bytes) { return {{bytes}, {offset}}; }

// The same bytes in the same order, on as few axes as possible.
inline Region simplified(const Region& region) {
  Region result = range(region.layout.offset, region.box.width);
  int axes = 0;
  for (int axis = 0; axis < kOuterAxes; ++axis) {
    const std::size_t count = region.box.count[axis];
    const std::size_t stride = region.layout.stride[axis];
    if (count == 1) continue;
    if (axes == 0 && stride == result.box.width) {
      result.box.width *= count;
    } else if (axes > 0 && stride == result.box.count[axes - 1] * result.layout.stride[axes - 1]) {
      result.box.count[axes - 1] *= count;
    } else {
      result.box.count[axes] = count;
      result.layout.stride[axes++] = stride;
    }
  }
  return result;
}

// A strided copy: pack, unpack, push or pull.
struct Move {
  Box box;
  std::byte* to;
  Layout to_layout;
  const std::byte* from;
  Layout from_layout;
};

}  // namespace perfloom::bench
