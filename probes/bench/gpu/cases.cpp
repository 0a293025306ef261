// Transfers for each NUMA node and GPU, and for each pair of GPUs.
#include "bench/cases.hpp"

#include <algorithm>

#include "bench/data/host_kernels.hpp"
#include "bench/gpu/patterns.hpp"
#include "bench/gpu/places.hpp"
#include "bench/harness/system.hpp"
#include "bench/text.hpp"

namespace perfloom::bench {
namespace gpu {
namespace {

constexpr int kNoGpu = -2;  // the partner of a GPU that has none

struct Kind {
  const char* name;
  std::optional<Memory> memory;
  bool is_amd_only = false;
};

constexpr Kind kPageable{"pageable", std::nullopt};
constexpr Kind kPinned{"pinned", Memory::kPinned};
constexpr Kind kPinnedCoarse{"pinned-coarse", Memory::kPinnedCoarse, true};
constexpr Kind kWriteCombined{"write-combined", Memory::kWriteCombined};
constexpr Kind kDevice{"device", Memory::kDevice};
constexpr Kind kDeviceFine{"device-fine", Memory::kDeviceFine, true};
constexpr Kind kManaged{"managed", Memory::kManaged};
constexpr Kind kManagedCoarse{"managed-coarse", Memory::kManagedCoarse, true};

// A pattern with what its cases share.
struct Family {
  std::string name;
  Pattern pattern;
  std::string suffix{};
  bool needs_peer_access = false;
  bool flushes = false;
  bool only_prefetches = false;
  bool has_bandwidth = true;
  ShapeOf shape_of = contiguous;
  std::vector<std::size_t> sizes = sizes_from(256, 256 * kMiB, 4);
  std::size_t granule = 1;
  std::size_t threads = 1;

  [[nodiscard]] Family with_peer_access(bool is_on, const char* label = "") const {
    Family changed = *this;
    changed.needs_peer_access = is_on;
    changed.suffix += label;
    return changed;
  }
};

class Catalogue {
 public:
  Catalogue(Machine& machine, Cases& cases) : machine_(machine), cases_(cases), gpus_(listed_gpus(machine)) {}

  // Each way between each NUMA node and GPU, and both at once.
  void with_host(const Family& family, Kind on_host, Kind on_gpu, bool to_gpu, bool to_host, bool duplex) {
    if (!is_offered(on_host) || !is_offered(on_gpu)) return;
    for (const NumaNode* node : machine_.numa_nodes()) {
      for (const int gpu : gpus_) {
        const Route up{{on_host.name, on_host.memory, node, gpu}, end(on_gpu, gpu)};
        if (to_gpu) add(family, {up});
        if (to_host) add(family, {up.reversed()});
        if (duplex) add(family, {up, up.reversed()}, "-duplex");
      }
    }
  }

  void within_host(const Family& family, Kind from, Kind to) {
    for (const NumaNode* node : machine_.numa_nodes())
      add(family,
          {{{from.name, from.memory, node, gpus_.front()}, {to.name, to.memory, node, gpus_.front()}}});
  }

  void within_gpu(const Family& family) {
    for (const int gpu : gpus_) add(family, {{end(kDevice, gpu), end(kDevice, gpu)}});
  }

  void between_gpus(const Family& family, Kind kind, bool duplex) {
    if (!is_offered(kind)) return;
    for (const int from : gpus_) {
      for (const int to : partners_of(from)) {
        const Route route{end(kind, from), end(kind, to)};
        add(family, {route});
        if (duplex && (from < to || to == kNoGpu)) add(family, {route, route.reversed()}, "-duplex");
      }
    }
  }

  // One GPU or NUMA node with all other GPUs at once.
  void with_all(const Family& family) {
    const auto add_both_ways = [&](const End& one, const std::vector<int>& others) {
      std::vector<Route> out;
      std::vector<Route> in;
      for (const int other : others) {
        out.push_back({one, end(kDevice, other)});
        in.push_back(out.back().reversed());
      }
      add(family, out, "-one-to-all", one.place(), "all");
      add(family, in, "-all-to-one", "all", one.place());
    };
    for (const int gpu : gpus_) add_both_ways(end(kDevice, gpu), partners_of(gpu));
    for (const NumaNode* node : machine_.numa_nodes())
      add_both_ways({kPinned.name, kPinned.memory, node, gpus_.front()},
                    gpus_.size() > 1 ? gpus_ : std::vector{kNoGpu});
  }

 private:
  static End end(Kind kind, int gpu) { return {kind.name, kind.memory, nullptr, gpu}; }

  bool is_offered(Kind kind) {
    return !kind.is_amd_only || machine_.gpus.is_amd() || !machine_.gpus.absence().empty();
  }

  [[nodiscard]] std::vector<int> partners_of(int gpu) const {
    std::vector<int> others = gpus_;
    std::erase(others, gpu);
    return others.empty() ? std::vector{kNoGpu} : others;
  }

  static std::string obstacle(Machine& machine, const Family& family, const Route& route) {
    Gpus& gpus = machine.gpus;
    if (!gpus.absence().empty()) return gpus.absence();
    if (route.from.gpu == kNoGpu || route.to.gpu == kNoGpu) return "it needs two GPUs";
    const auto device = [&](const End& end) -> const Device& {
      return gpus.runtime().devices[static_cast<std::size_t>(end.gpu)];
    };
    for (const auto& [own, other] : {route, route.reversed()}) {
      if (family.needs_peer_access && route.joins_gpus() &&
          !device(own).reaches[static_cast<std::size_t>(other.gpu)])
        return "the two GPUs have no peer access";
      if (own.is_managed() && !device(own).moves_pages) return "the GPU cannot page managed memory on demand";
      if (own.is_managed() && !family.only_prefetches && !device(own).takes_page_faults)
        return "the GPU moves no pages on demand without XNACK; set HSA_XNACK=1";
      if (own.memory == Memory::kDeviceFine && !device(own).is_open_to_host)
        return "the CPU cannot address the GPU's memory";
      if (own.on_host() && family.threads > machine.topology.cpus_near(*own.node).size())
        return "the NUMA node has too few cores";
      if (std::string missing = own.memory ? gpus.obstacle(*own.memory, own.gpu) : ""; !missing.empty())
        return missing;
    }
    return family.flushes && !kCanFlush ? "this kind of processor has no cache flush here" : "";
  }

  static std::vector<Need> needs(Machine& machine, const std::vector<Route>& routes, std::size_t bytes) {
    std::vector<Need> all;
    for (const Route& route : routes) {
      for (const End& end : {route.from, route.to}) {
        // A driver's host memory must fit on the NUMA node too.
        if (end.on_host()) all.push_back({&machine.host(end.node), bytes});
        // Managed memory is one buffer, which its GPU's end counts.
        if (end.memory && !(end.on_host() && end.is_managed())) all.push_back({&end.space(machine), bytes});
      }
    }
    return all;
  }

  static void set_up(Transfer& t, Machine& machine, const Family& family, const std::vector<Route>& routes) {
    const Route& first = routes.front();
    if (first.from.on_host() || first.to.on_host())
      machine.work_near(first.from.on_host() ? *first.from.node : *first.to.node, t);
    Rig rig(t, machine);
    rig.flushes = family.flushes;
    for (const Route& route : routes) {
      if (family.needs_peer_access && route.joins_gpus()) {
        rig.allow_peer_access(route.from.gpu, route.to.gpu);
        rig.allow_peer_access(route.to.gpu, route.from.gpu);
      }
      family.pattern(rig, route);
    }
    rig.finish();
    if (family.has_bandwidth) t.moved_bytes = static_cast<double>(t.size * routes.size());
  }

  void add(const Family& family, const std::vector<Route>& routes, const char* form = "",
           std::string from = "", std::string to = "") {
    const Route& first = routes.front();
    const auto place = [](const End& end) { return end.gpu == kNoGpu ? "other" : end.place(); };
    if (from.empty()) from = place(first.from), to = place(first.to);
    const std::string stem = cat("gpu/", family.name, form, '/', first.from.kind, "-to-", first.to.kind);
    Machine& machine = machine_;
    cases_.push_back(
        {.name = cat(stem, '/', from, "-to-", to, family.suffix),
         .sizes = family.sizes,
         .set_up = [&machine, family, routes](Transfer& t) { set_up(t, machine, family, routes); },
         .obstacle =
             [&machine, family, routes] {
               std::string reason;
               for (const Route& route : routes)
                 reason = reason.empty() ? obstacle(machine, family, route) : reason;
               return reason;
             },
         .needs = [&machine, shape_of = family.shape_of,
                   routes](std::size_t size) { return needs(machine, routes, shape_of(size).array_bytes); },
         .granule = family.granule,
         .smallest = family.granule * family.threads,
         .uses_gpu = true,
         .family = stem + family.suffix,
         .from = from,
         .to = to});
  }

  Machine& machine_;
  Cases& cases_;
  std::vector<int> gpus_;
};

void add_copies(Catalogue& all) {
  const Family by_engine{"copy", copy(Engine::kCopy)};
  const Family flushed{.name = "copy", .pattern = copy(Engine::kCopy), .suffix = "/flush", .flushes = true};
  for (const Kind kind : {kPageable, kPinned, kWriteCombined})
    all.with_host(by_engine, kind, kDevice, true, true, true);
  for (const Kind kind : {kPageable, kPinned}) all.with_host(flushed, kind, kDevice, true, true, false);
  for (const Family& family : {by_engine, flushed}) all.within_host(family, kPageable, kPinned);
  all.within_gpu(by_engine);
  for (const Family& family : {by_engine, Family{"copy-peer", copy(Engine::kCopyPeer)}}) {
    all.between_gpus(family.with_peer_access(true, "/peer"), kDevice, true);
    all.between_gpus(family.with_peer_access(false, "/no-peer"), kDevice, true);
  }
  all.with_all(by_engine.with_peer_access(true));

  const Family by_kernel{"kernel-copy", copy(Engine::kPush)};
  all.with_host(by_kernel, kPinned, kDevice, true, true, true);
  all.within_gpu(by_kernel);
  all.between_gpus(by_kernel.with_peer_access(true, "/push"), kDevice, true);
  all.between_gpus(Family{"kernel-copy", copy(Engine::kPull)}.with_peer_access(true, "/pull"), kDevice, true);
  all.with_all(by_kernel.with_peer_access(true));
}

void add_zero_copies(Catalogue& all) {
  const Family reads{"zero-copy-read", zero_copy_read};
  const Family writes{"zero-copy-write", zero_copy_write};
  // In duplex the GPU reads one buffer while it writes another.
  const Family both{"zero-copy", [](Rig& rig, const Route& route) {
                      (route.from.on_host() ? zero_copy_read : zero_copy_write)(rig, route);
                    }};
  for (const Kind kind : {kPinned, kPinnedCoarse, kManaged, kManagedCoarse}) {
    if (kind.memory == Memory::kManaged || kind.memory == Memory::kManagedCoarse) {
      all.with_host({"managed-read", zero_copy_read}, kind, kind, true, true, false);
      all.with_host({"managed-write", zero_copy_write}, kind, kind, true, true, false);
      all.between_gpus({"managed-write", zero_copy_write}, kind, false);
      continue;
    }
    all.with_host(reads, kind, kDevice, true, false, false);
    all.with_host(writes, kind, kDevice, false, true, false);
    all.with_host(both, kind, kDevice, false, false, true);
  }
  all.with_host(writes, kPageable, kDeviceFine, true, false, false);
  for (const Family& family : {reads, writes}) all.between_gpus(family.with_peer_access(true), kDevice, true);
}

void add_managed(Catalogue& all) {
  const auto sizes = sizes_from(64 * kKiB, 256 * kMiB, 4);
  for (const Kind kind : {kManaged, kManagedCoarse}) {
    for (const bool prefetches : {false, true}) {
      const Family family{.name = prefetches ? "prefetch" : "demand",
                          .pattern = prefetches ? prefetch : demand(),
                          .only_prefetches = prefetches,
                          .sizes = sizes,
                          .granule = page_bytes()};
      all.with_host(family, kind, kind, true, true, true);
      all.between_gpus(family, kind, true);
    }
  }
  for (const std::size_t threads : {2U, 4U, 6U, 8U, 10U}) {
    all.with_host({.name = "demand",
                   .pattern = demand(threads),
                   .suffix = cat("/threads-", threads),
                   .sizes = sizes,
                   .granule = page_bytes(),
                   .threads = threads},
                  kManaged, kManaged, false, true, false);
  }
  const Family latency{.name = "latency",
                       .pattern = managed_latency,
                       .has_bandwidth = false,
                       .sizes = sizes_from(4 * kMiB, 256 * kMiB, 4),
                       .granule = kLatencyStride};
  all.with_host(latency, kManaged, kManaged, true, true, false);
  all.between_gpus(latency, kManaged, false);
}

void add_faces(Catalogue& all, std::size_t depth) {
  constexpr std::array kEngines{std::pair("3d-copy2d", Engine::kCopy2d),
                                std::pair("3d-copy3d", Engine::kCopy3d),
                                std::pair("3d-copy3d-peer", Engine::kCopy3dPeer),
                                std::pair("3d-push", Engine::kPush),
                                std::pair("3d-pull", Engine::kPull),
                                std::pair("3d-packed", Engine::kPacked)};
  for (const auto& [name, engine] : kEngines) {
    for (int axis = 0; axis < 3; ++axis) {
      const Family family{
          .name = name,
          .pattern = copy(engine, face(axis, depth)),
          .suffix = cat('/', "xyz"[axis], "-face"),
          .needs_peer_access = true,
          .shape_of = face(axis, depth),
          .sizes = sizes_from(sizeof(double) * depth * 64 * 64, sizeof(double) * depth * 256 * 256, 4)};
      const bool is_plain = engine == Engine::kCopy2d || engine == Engine::kCopy3d;
      all.with_host(family, kPinned, kDevice, is_plain || engine == Engine::kPull,
                    is_plain || engine == Engine::kPush, false);
      if (engine != Engine::kPull) all.within_gpu(family);
      all.between_gpus(family, kDevice, false);
    }
  }
}

void add_sparse(Catalogue& all) {
  const auto add = [&](const char* name, std::size_t label, std::size_t chunk, std::size_t stride) {
    for (const bool pushes : {true, false}) {
      const Family family{.name = cat(name, pushes ? "-push" : "-pull"),
                          .pattern = copy(pushes ? Engine::kPush : Engine::kPull, chunks(chunk, stride)),
                          .suffix = cat('/', name, '-', label),
                          .needs_peer_access = true,
                          .shape_of = chunks(chunk, stride),
                          .sizes = sizes_from(64 * kKiB, kMiB, 4),
                          .granule = chunk};
      all.with_host(family, kPinned, kDevice, !pushes, pushes, false);
      all.between_gpus(family, kDevice, false);
    }
  };
  for (const std::size_t stride : {8U, 32U, 128U, 512U}) add("stride", stride, kLaneBytes, stride);
  for (const std::size_t chunk : {16U, 32U, 128U, 512U}) add("chunk", chunk, chunk, kKiB);
}

}  // namespace
}  // namespace gpu

void add_gpu_cases(Machine& machine, Cases& cases) {
  gpu::Catalogue all(machine, cases);
  gpu::add_copies(all);
  gpu::add_zero_copies(all);
  gpu::add_managed(all);
  gpu::add_faces(all, machine.options.ghost);
  gpu::add_sparse(all);
}

}  // namespace perfloom::bench
