// Builds a GPU transfer from flows that run at the same time, and picks the clock that suits them.
#pragma once

#include "bench/harness/machine.hpp"

namespace perfloom::bench::gpu {

// One end of a flow: a kind of memory in a place.
struct End {
  const char* kind;
  std::optional<Memory> memory;  // none for pageable memory
  const NumaNode* node;          // null on a GPU
  int gpu;                       // on the host: the one that allocates the memory

  [[nodiscard]] bool on_host() const { return node != nullptr; }
  [[nodiscard]] bool is_managed() const {
    return memory == Memory::kManaged || memory == Memory::kManagedCoarse;
  }
  [[nodiscard]] int device() const { return on_host() ? kHost : gpu; }
  [[nodiscard]] std::string place() const;
  [[nodiscard]] Space& space(Machine& machine) const;
};

struct Route {
  End from;
  End to;

  [[nodiscard]] Route reversed() const { return {to, from}; }
  [[nodiscard]] bool joins_gpus() const { return !from.on_host() && !to.on_host() && from.gpu != to.gpu; }
  // Where its work is enqueued, unless the pattern says otherwise.
  [[nodiscard]] int gpu() const { return from.on_host() ? to.gpu : from.gpu; }
};

// How a flow's calls behave on the host.
enum class Calls : std::uint8_t {
  kEnqueue,   // return at once: timed by events, behind a kernel that spins until all is queued
  kMayDefer,  // are slower in a busy stream: one gets events without that kernel, several the host's clock
  kBlock,     // do part of the work: timed by the host's clock, each flow in a thread
};

class Rig {
 public:
  Rig(Transfer& transfer, Machine& machine) : t(transfer), machine(machine) {}

  // Managed memory is put back at the end's place before each iteration.
  Buffer allocate(const End& end, std::size_t bytes);
  // Tells this flow's payload from the others'.
  int next_stream() { return streams_++; }
  // A stream that no other flow uses.
  Queue& queue(int gpu) { return machine.gpus.queue(gpu, ++lanes_); }
  void allow_peer_access(int gpu, int peer);

  void add(Queue& queue, Calls calls, std::function<void()> work) {
    flows_.push_back({&queue, calls, std::move(work)});
  }
  void add_on_cpu(std::function<void()> work) { flows_.push_back({nullptr, Calls::kBlock, std::move(work)}); }
  // Sets the transfer's timed code.
  void finish();

  Transfer& t;
  Machine& machine;
  bool flushes = false;  // host buffers leave the CPU's caches before each iteration

 private:
  struct Flow {
    Queue* queue;
    Calls calls;
    std::function<void()> work;
  };

  void share_gpus();
  [[nodiscard]] std::function<Sample()> by_events() const;
  [[nodiscard]] std::function<Sample()> by_host_clock() const;

  std::vector<Flow> flows_;
  std::vector<std::pair<int, int>> peers_;
  int streams_ = 0;
  std::size_t lanes_ = 0;
};

}  // namespace perfloom::bench::gpu
