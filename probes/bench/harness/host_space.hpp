#pragma once

#include "bench/harness/space.hpp"
#include "bench/harness/topology.hpp"

namespace perfloom::bench {

// Pageable memory, fresh from the kernel: on one NUMA node or, without one, where it is first touched.
class HostSpace : public Space {
 public:
  HostSpace(const Topology& topology, const int& sharing_ranks, const NumaNode* node = nullptr)
      : topology_(topology), sharing_ranks_(sharing_ranks), node_(node) {}

  std::byte* allocate(std::size_t bytes) override;
  void release(std::byte* data, std::size_t bytes) override;
  std::size_t available() override;
  std::size_t in_use() override;

  void fill(std::span<const Piece> pieces) override;
  std::size_t first_bad(std::span<const Piece> pieces) override;
  void copy(std::byte* to, const std::byte* from, std::size_t bytes) override;
  void start(const Move& move) override;
  void wait() override {}

 private:
  const Topology& topology_;
  const int& sharing_ranks_;
  const NumaNode* node_;
  std::size_t available_ = 0;
};

}  // namespace perfloom::bench
