// What the runtime's calls cost the CPU. The work that they enqueue is waited for outside the timed region.
#include "bench/cases.hpp"
#include "bench/gpu/patterns.hpp"
#include "bench/gpu/places.hpp"
#include "bench/harness/system.hpp"
#include "bench/text.hpp"

namespace perfloom::bench {
namespace gpu {
namespace {

constexpr std::size_t kGraphNodes = 8;

struct Site {
  Transfer& t;
  Gpus& gpus;
  int gpu;
  Queue& queue = gpus.queue(gpu, 1);
};

// Gives the call to time.
using Prepare = std::function<std::function<void()>(Site&)>;

std::function<void()> launch(Site& site) {
  site.t.size = std::bit_ceil(site.t.size);
  return [&queue = site.queue, bytes = site.t.size] { queue.launch_empty(bytes); };
}

Prepare enqueue_copy(Engine engine, Memory source, Memory target) {
  return [=](Site& site) -> std::function<void()> {
    const auto [bytes, part] = engine == Engine::kCopy ? contiguous(site.t.size) : face(1, 2)(site.t.size);
    const Buffer from = site.t.allocate(site.gpus.space(source, site.gpu), bytes);
    const Buffer to = site.t.allocate(site.gpus.space(target, site.gpu), bytes);
    site.t.sends(from, part);
    site.t.receives(to, part, {0}, part.layout);
    site.t.size = part.box.bytes();
    return [engine, &queue = site.queue, gpu = site.gpu,
            move = Move{part.box, to.data, part.layout, from.data, part.layout}] {
      if (engine == Engine::kCopy) return queue.copy(move.to, move.from, move.box.width);
      engine == Engine::kCopy3d ? queue.copy_3d(move) : queue.copy_3d_peer(move, gpu, gpu);
    };
  };
}

Prepare allocate_managed(bool is_cleared) {
  return [is_cleared](Site& site) -> std::function<void()> {
    Space& space = site.gpus.space(Memory::kManaged, site.gpu);
    auto& data = site.t.make<std::byte*>();
    site.t.after.emplace_back([&space, &data, bytes = site.t.size] { space.release(data, bytes); });
    return [=, &space, &data, bytes = site.t.size] {
      data = space.allocate(bytes);
      if (is_cleared) std::fill_n(data, bytes, std::byte{});
    };
  };
}

// A graph of kGraphNodes calls.
Prepare graph(bool times_launch, Prepare prepare) {
  return [times_launch, prepare = std::move(prepare)](Site& site) -> std::function<void()> {
    const std::function<void()> call = prepare(site);
    Graph& captured = *site.t.make<std::unique_ptr<Graph>>(site.queue.capture([&] {
      for (std::size_t node = 0; node < kGraphNodes; ++node) call();
    }));
    if (times_launch) return captured.instantiate(), [&captured] { captured.launch(); };
    site.t.after.emplace_back([&captured, &queue = site.queue] {
      captured.launch();  // for the data to be checked
      queue.wait();
      captured.discard_instance();
    });
    return [&captured] { captured.instantiate(); };
  };
}

void add_for(Machine& machine, int gpu, Cases& cases) {
  const auto add = [&](const std::string& name, std::vector<std::size_t> sizes, Memory memory,
                       const Prepare& prepare) -> Case& {
    const auto set_up = [&machine, gpu, prepare](Transfer& t) {
      Site site{t, machine.gpus, gpu};
      t.after.emplace_back([&queue = site.queue] { queue.wait(); });
      t.run = [call = prepare(site)] { return Sample{seconds_of(call)}; };
    };
    const auto obstacle = [&gpus = machine.gpus, memory, gpu] {
      return gpus.absence().empty() ? gpus.obstacle(memory, gpu) : gpus.absence();
    };
    const auto needs = [&gpus = machine.gpus, memory, gpu](std::size_t size) {
      return std::vector<Need>{{&gpus.space(memory, gpu), 2 * size}};
    };
    const bool takes_sizes = sizes.size() > 1;
    return cases.emplace_back(Case{.name = cat("gpu/", name, "/gpu", gpu),
                                   .sizes = std::move(sizes),
                                   .set_up = set_up,
                                   .obstacle = obstacle,
                                   .needs = needs,
                                   .takes_sizes = takes_sizes,
                                   .uses_gpu = true});
  };
  add("launch/kernel", sizes_from(1, kMostArgumentBytes, 4), Memory::kDevice, launch).takes_sizes = false;
  add("synchronise/stream", {0}, Memory::kDevice,
      [](Site& site) { return [&queue = site.queue] { queue.wait(); }; });
  add("synchronise/device", {0}, Memory::kDevice,
      [](Site& site) { return [&queue = site.queue] { queue.wait_for_device(); }; });
  const auto up = enqueue_copy(Engine::kCopy, Memory::kPinned, Memory::kDevice);
  const auto in_3d = enqueue_copy(Engine::kCopy3d, Memory::kDevice, Memory::kDevice);
  add("enqueue-copy/pinned-to-device", sizes_from(256, 16 * kMiB, 16), Memory::kPinned, up);
  add("enqueue-copy/device-to-pinned", sizes_from(256, 16 * kMiB, 16), Memory::kPinned,
      enqueue_copy(Engine::kCopy, Memory::kDevice, Memory::kPinned));
  add("enqueue-copy3d/device-to-device", {64 * kKiB}, Memory::kDevice, in_3d);
  add("enqueue-copy3d-peer/device-to-device", {64 * kKiB}, Memory::kDevice,
      enqueue_copy(Engine::kCopy3dPeer, Memory::kDevice, Memory::kDevice));
  add("allocate/managed", sizes_from(4 * kKiB, 256 * kMiB, 16), Memory::kManaged, allocate_managed(false));
  add("allocate-memset/managed", sizes_from(4 * kKiB, 256 * kMiB, 16), Memory::kManaged,
      allocate_managed(true));
  for (const bool times_launch : {false, true}) {
    const std::string stem = times_launch ? "graph-launch/" : "graph-instantiate/";
    add(stem + "kernel", {1}, Memory::kDevice, graph(times_launch, launch));
    add(stem + "copy", {64 * kKiB}, Memory::kPinned, graph(times_launch, up));
    add(stem + "copy3d", {64 * kKiB}, Memory::kDevice, graph(times_launch, in_3d));
  }
}

}  // namespace
}  // namespace gpu

void add_gpu_runtime_cases(Machine& machine, Cases& cases) {
  for (const int gpu : gpu::listed_gpus(machine)) gpu::add_for(machine, gpu, cases);
}

}  // namespace perfloom::bench
