#include "bench/gpu/rig.hpp"

#include <algorithm>
#include <map>

#include "bench/data/host_kernels.hpp"
#include "bench/harness/threads.hpp"
#include "bench/text.hpp"

namespace perfloom::bench::gpu {
namespace {

// Drivers migrate managed memory in blocks of this size, and may cut small pinned allocations from a block
// that already lies on another NUMA node.
constexpr std::size_t kDriverBlock = 2 * kMiB;

// The buffer starts a block, and shares none with another.
Buffer allocate_in_own_blocks(Transfer& t, Space& space, std::size_t bytes) {
  const std::size_t lead = Transfer::allocation_bytes(bytes, 0);
  const std::size_t from_start = Transfer::allocation_bytes(bytes, 1) - lead;
  const std::size_t total = kDriverBlock + (from_start + kDriverBlock - 1) / kDriverBlock * kDriverBlock;
  std::byte* allocation = space.allocate(total);
  t.at_end([&space, allocation, total] { space.release(allocation, total); });
  return t.adopt(space, allocation + kDriverBlock - lead, bytes);
}

}  // namespace

std::string End::place() const { return on_host() ? node->name : cat("gpu", gpu); }

Space& End::space(Machine& machine) const {
  return memory ? machine.gpus.space(*memory, gpu) : machine.host(node);
}

Buffer Rig::allocate(const End& end, std::size_t bytes) {
  Space& space = end.space(machine);
  const bool is_placed_by_driver = end.is_managed() || (end.memory && end.on_host());
  const Buffer buffer =
      is_placed_by_driver ? allocate_in_own_blocks(t, space, bytes) : t.allocate(space, bytes);
  if (end.is_managed()) {
    t.before.emplace_back([buffer, &queue = machine.gpus.queue(end.gpu, 0), home = end.device()] {
      queue.prefetch(buffer.data, buffer.bytes, home);
      queue.wait();
    });
  }
  if (flushes && end.on_host())
    t.before.emplace_back([buffer] { flush_from_caches(buffer.data, buffer.bytes); });
  return buffer;
}

void Rig::allow_peer_access(int gpu, int peer) {
  if (std::find(peers_.begin(), peers_.end(), std::pair(gpu, peer)) != peers_.end()) return;
  peers_.emplace_back(gpu, peer);
  machine.gpus.runtime().enable_peer_access(gpu, peer);
  t.at_end([&runtime = machine.gpus.runtime(), gpu, peer] { runtime.disable_peer_access(gpu, peer); });
}

// A grid that filled the GPU would keep the other flows' kernels waiting until it had nearly finished.
void Rig::share_gpus() {
  std::map<int, std::vector<Queue*>> by_gpu;
  for (const Flow& flow : flows_) {
    if (flow.queue != nullptr) by_gpu[flow.queue->device()].push_back(flow.queue);
  }
  for (const auto& [gpu, queues] : by_gpu) {
    for (Queue* queue : queues) {
      queue->share_device(queues.size());
      t.at_end([queue] { queue->share_device(1); });
    }
  }
}

void Rig::finish() {
  share_gpus();
  const bool blocks = std::any_of(flows_.begin(), flows_.end(), [&](const Flow& flow) {
    return flow.calls == Calls::kBlock || (flow.calls == Calls::kMayDefer && flows_.size() > 1);
  });
  t.run = blocks ? by_host_clock() : by_events();
}

// Events of different devices cannot be compared, so the first stream's two marks enclose all flows.
std::function<Sample()> Rig::by_events() const {
  return [flows = flows_, holds = flows_.front().calls == Calls::kEnqueue] {
    Queue& first = *flows.front().queue;
    const auto others = std::span(flows).subspan(1);
    if (holds) first.hold();
    first.mark_start();
    for (const Flow& flow : others) flow.queue->follow_start_of(first);
    for (const Flow& flow : flows) flow.work();
    for (const Flow& flow : others) {
      flow.queue->mark_end();
      first.follow_end_of(*flow.queue);
    }
    first.mark_end();
    if (holds) first.release();
    return Sample{first.marked_seconds()};
  };
}

std::function<Sample()> Rig::by_host_clock() const {
  std::vector<std::function<void()>> jobs;
  jobs.reserve(flows_.size());
  for (const Flow& flow : flows_) {
    jobs.emplace_back([flow] {
      flow.work();
      if (flow.queue != nullptr) flow.queue->wait();
    });
  }
  return
      [&threads = t.make<Threads>(machine.topology, allowed_cpus(), jobs)] { return Sample{threads.run()}; };
}

}  // namespace perfloom::bench::gpu
