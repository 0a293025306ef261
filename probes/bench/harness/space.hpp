// A kind of memory, and the only code that touches it. Patterns pass its addresses on, and never read them.
#pragma once

#include <span>
#include <string>

#include "bench/data/payload.hpp"

namespace perfloom::bench {

class Space {
 public:
  Space() = default;
  Space(const Space&) = delete;
  Space& operator=(const Space&) = delete;
  virtual ~Space() = default;

  virtual std::byte* allocate(std::size_t bytes) = 0;
  virtual void release(std::byte* data, std::size_t bytes) = 0;
  // What this rank may take, with the ranks that share the memory taking as much.
  virtual std::size_t available() = 0;
  // Grows when allocations leak.
  virtual std::size_t in_use() = 0;

  // These three have finished when they return.
  virtual void fill(std::span<const Piece> pieces) = 0;
  // The index of the first piece with a wrong byte, or the number of pieces.
  virtual std::size_t first_bad(std::span<const Piece> pieces) = 0;
  // Either end may be in host memory.
  virtual void copy(std::byte* to, const std::byte* from, std::size_t bytes) = 0;

  // Has finished only after wait().
  virtual void start(const Move& move) = 0;
  virtual void wait() = 0;
};

// Leaves room for MPI's and the driver's own buffers.
inline std::size_t usable_bytes(Space& space) { return space.available() / 5 * 4; }

inline std::string shortage_of_memory(std::size_t needed, std::size_t usable) {
  return "it needs " + std::to_string(needed >> 20) + " MiB of memory, and only " +
         std::to_string(usable >> 20) + " MiB of what is free can be used";
}

}  // namespace perfloom::bench
