// Hands out pieces of memory that it keeps, for buffers that change with every transfer. Fresh allocations
// would have MPI register memory, and a GPU allocate, each time.
#pragma once

#include <vector>

#include "bench/harness/space.hpp"

namespace perfloom::bench {

class Arena : public Space {
 public:
  explicit Arena(Space& source) : source_(source) {}
  ~Arena() override { release_blocks(); }

  // Throws a Refusal if the memory runs out.
  std::byte* allocate(std::size_t bytes) override;
  // Memory is used again once all of it has come back.
  void release(std::byte* data, std::size_t bytes) override;

  std::size_t available() override { return source_.available(); }
  std::size_t in_use() override { return source_.in_use(); }
  void fill(std::span<const Piece> pieces) override { source_.fill(pieces); }
  std::size_t first_bad(std::span<const Piece> pieces) override { return source_.first_bad(pieces); }
  void copy(std::byte* to, const std::byte* from, std::size_t bytes) override {
    source_.copy(to, from, bytes);
  }
  void start(const Move& move) override { source_.start(move); }
  void wait() override { source_.wait(); }

 private:
  void add_block(std::size_t bytes);
  void release_blocks();

  Space& source_;
  std::vector<std::span<std::byte>> blocks_;
  std::size_t held_ = 0;
  std::size_t limit_ = 0;
  std::size_t used_ = 0;  // of the last block
  std::size_t pieces_ = 0;
};

}  // namespace perfloom::bench
