// This host's GPUs. Nothing is loaded or started before the first question that needs it.
#pragma once

#include <map>

#include "bench/gpu/runtime.hpp"
#include "bench/harness/space.hpp"
#include "bench/harness/topology.hpp"

namespace perfloom::bench::gpu {

class Gpus {
 public:
  Gpus(const Topology& topology, const int& local_ranks) : topology_(topology), local_ranks_(local_ranks) {}

  // What is missing; empty if there is a GPU. Most of the rest may be asked only then.
  const std::string& absence();
  Runtime& runtime() { return absence(), *runtime_; }
  bool is_amd() { return absence().empty() && runtime_->is_amd; }
  // Empty if they were never needed.
  [[nodiscard]] std::string description() const;

  // The devices that --cuda leaves. Throws a Refusal if it names one that is not there.
  std::vector<int> chosen(std::vector<int> wanted);
  // Found by trying a small allocation.
  std::string obstacle(Memory memory, int device);
  Space& space(Memory memory, int device);
  // Lane 0 fills and checks; the others are for timed work.
  Queue& queue(int device, std::size_t lane);

 private:
  void load();

  const Topology& topology_;
  const int& local_ranks_;
  bool is_loaded_ = false;
  std::string absence_;
  // Neither is destroyed: at exit the vendor's runtime may already be gone.
  Runtime* runtime_ = nullptr;
  std::map<std::pair<int, std::size_t>, Queue*> queues_;
  std::map<std::pair<Memory, int>, std::unique_ptr<Space>> spaces_;
  std::map<std::pair<Memory, int>, std::string> obstacles_;
  std::size_t devices_in_use_ = 1;
};

}  // namespace perfloom::bench::gpu
