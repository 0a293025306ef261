// The host's own memory.
#include "bench/cases.hpp"

#include <cstring>
#include <numeric>
#include <random>

#include "bench/data/host_kernels.hpp"
#include "bench/harness/system.hpp"
#include "bench/harness/threads.hpp"
#include "bench/text.hpp"

namespace perfloom::bench {
namespace {

constexpr std::size_t kLineBytes = 128;  // covers POWER's lines, and x86's pairs of lines

// Keeps the compiler from dropping work whose result nobody reads.
void keep(const void* data) { asm volatile("" : : "r"(data) : "memory"); }

// For work so short that reading the clock would show.
template <class Work>
Sample net_time(Work&& work) {
  return {std::max(seconds_of(work) - clock_cost(), 1e-10)};
}

void flush(const Buffer& buffer) {
  flush_from_caches(buffer.data, buffer.stride * (buffer.slots - 1) + buffer.bytes);
}

// Four times the cache, as in STREAM.
std::size_t beyond_caches(const std::vector<const NumaNode*>& nodes) {
  std::size_t caches = 0;
  for (const NumaNode* node : nodes) caches += node->cache_bytes;
  return std::bit_ceil(std::max(4 * caches, 128 * kMiB));
}

void run_on(Machine& machine, const NumaNode& node, Transfer& t) {
  t.at_end([&machine, cpus = allowed_cpus()] { machine.topology.bind_thread(cpus); });
  machine.topology.bind_thread({machine.topology.cpus_near(node).front()});
}

void copy(Transfer& t, Space& from, Space& to, bool flushed) {
  // Several flushed copies would overlap their misses.
  t.operations = flushed ? 1 : std::clamp<std::size_t>(8 * kKiB / t.size, 1, 64);
  const Buffer source = t.allocate(from, t.size, t.operations);
  const Buffer target = t.allocate(to, t.size, t.operations);
  t.sends(source);
  t.receives(target, {0});
  t.moved_bytes = static_cast<double>(t.size);
  if (flushed) t.before.emplace_back([=] { flush(source), flush(target); });
  t.run = [=] {
    return net_time([&] {
      for (std::size_t slot = 0; slot < source.slots; ++slot)
        std::memcpy(target.slot(slot), source.slot(slot), source.bytes);
    });
  };
}

enum class Stream : std::uint8_t { kRead, kWrite, kTriad };

// One thread's share, from memory rather than from the cache of the core that filled it.
std::function<void()> stream_job(Transfer& t, Stream kind, Space& space, std::size_t bytes, int thread) {
  const auto array = [&] {
    const Buffer buffer = t.allocate(space, bytes);
    t.before.emplace_back([=] { flush(buffer); });
    t.moved_bytes += static_cast<double>(bytes);
    return buffer;
  };
  const Buffer first = array();
  if (kind == Stream::kWrite)
    return [&t, place = t.receives(first, {0, thread})] { fill_on_host(t.piece(place)); };
  const std::size_t place = t.sends(first, 2 * thread);
  if (kind == Stream::kRead) {
    bool& is_right = t.make<bool>(true);
    t.own_checks.emplace_back(
        [&is_right] { return is_right ? "" : "a thread read other bytes than memory holds"; });
    return [&t, &is_right, place] { is_right = matches_on_host(t.piece(place)); };
  }
  const Buffer second = array();
  const Buffer result = array();
  t.sends(second, 2 * thread + 1);
  t.computes(result, [thread](std::uint64_t iteration) {
    const Payload scaled = payload_for(iteration, 0, 2 * thread + 1);
    return payload_for(iteration, 0, 2 * thread) + scaled + scaled + scaled;
  });
  return [=] { triad_on_host(result.data, first.data, second.data, bytes); };
}

// Threads take the nodes in turn, and each works on the memory of its own.
void stream(Transfer& t, Machine& machine, Stream kind, const std::vector<const NumaNode*>& nodes,
            std::size_t threads) {
  const std::size_t share = t.size / threads / kLineBytes * kLineBytes;
  std::vector<int> cpus;
  std::vector<std::function<void()>> jobs;
  for (std::size_t thread = 0; thread < threads; ++thread) {
    const NumaNode& node = *nodes[thread % nodes.size()];
    cpus.push_back(machine.topology.cpus_near(node).at(thread / nodes.size()));
    jobs.push_back(stream_job(t, kind, machine.host(&node), share, static_cast<int>(thread)));
  }
  t.run = [&team = t.make<Threads>(machine.topology, cpus, jobs)] { return Sample{team.run()}; };
}

// One random cycle through all lines, which no prefetcher can follow.
void chase(Transfer& t, Space& space) {
  constexpr std::size_t kHops = 1 << 15;
  std::byte* lines = t.allocate(space, t.size).data;
  auto& order = t.make<std::vector<std::size_t>>(t.size / kLineBytes);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), std::mt19937_64(t.size));
  const auto line = [lines, &order](std::size_t hop) {
    return reinterpret_cast<void**>(lines + order[hop % order.size()] * kLineBytes);
  };
  for (std::size_t hop = 0; hop < order.size(); ++hop) *line(hop) = line(hop + 1);
  auto& at = t.make<void**>(line(0));
  auto& hops = t.make<std::size_t>(0U);
  t.operations = kHops;
  t.run = [&at, &hops] {
    hops += kHops;
    return net_time([&at] {
      void** next = at;
      for (std::size_t hop = 0; hop < kHops; ++hop) next = static_cast<void**>(*next);
      at = next;
    });
  };
  t.own_checks.emplace_back(
      [&at, &hops, line] { return at == line(hops) ? "" : "the chain of pointers led astray"; });
}

void allocate_from_heap(Transfer& t, bool is_cleared) {
  t.operations = std::clamp<std::size_t>(kMiB / t.size, 1, 64);
  t.moved_bytes = is_cleared ? static_cast<double>(t.size) : 0;
  t.run = [&t, is_cleared] {
    return net_time([&] {
      for (std::size_t time = 0; time < t.operations; ++time) {
        void* data = std::malloc(t.size);
        if (data == nullptr) throw std::bad_alloc();
        keep(data);  // or malloc and memset become calloc
        if (is_cleared) std::memset(data, 0, t.size);
        keep(data);
        std::free(data);
      }
    });
  };
}

void first_touch(Transfer& t, Space& space) {
  t.moved_bytes = static_cast<double>(t.size);
  t.run = [&space, bytes = t.size, page = page_bytes()] {
    volatile std::byte* data = space.allocate(bytes);
    const Sample sample = net_time([&] {
      for (std::size_t offset = 0; offset < bytes; offset += page) data[offset] = std::byte{1};
    });
    space.release(const_cast<std::byte*>(data), bytes);
    return sample;
  };
}

std::function<std::vector<Need>(std::size_t)> copies_in(std::vector<Space*> spaces) {
  return [spaces = std::move(spaces)](std::size_t size) {
    std::vector<Need> needs;
    for (Space* space : spaces) needs.push_back({space, size});
    return needs;
  };
}

void add_pair(Machine& machine, const NumaNode& from, const NumaNode& to, Cases& cases) {
  Space& source = machine.host(&from);
  Space& target = machine.host(&to);
  const std::size_t largest = beyond_caches({&to});
  const auto add = [&](const char* pattern, const char* suffix, Case added) {
    added.name = cat("host/", pattern, '/', from.name, "-to-", to.name, suffix);
    added.family = cat("host/", pattern, suffix);
    added.from = from.name;
    added.to = to.name;
    added.set_up = [&machine, &to, set_up = added.set_up](Transfer& t) { run_on(machine, to, t), set_up(t); };
    cases.push_back(std::move(added));
  };
  for (const bool flushed : {false, true}) {
    add("memcpy", flushed ? "/flush" : "",
        {.name = "",
         .sizes = sizes_from(256, 2 * largest, 4),
         .set_up = [&source, &target, flushed](Transfer& t) { copy(t, source, target, flushed); },
         .obstacle =
             [flushed] {
               return flushed && !kCanFlush ? "this kind of processor has no cache flush here" : "";
             },
         .needs = copies_in({&source, &target})});
  }
  // Another node's memory shows only beyond the caches.
  if (to.cpus.empty()) return;
  add("chase", "",
      {.name = "",
       .sizes = sizes_from(&from == &to ? 4 * kKiB : largest, largest),
       .set_up = [&source](Transfer& t) { chase(t, source); },
       .needs = copies_in({&source}),
       .granule = kLineBytes});
}

void add_streams(Machine& machine, const std::vector<const NumaNode*>& nodes, const std::string& place,
                 Cases& cases) {
  std::size_t most = SIZE_MAX;
  for (const NumaNode* node : nodes)
    most = std::min(most, machine.topology.cpus_near(*node).size() * nodes.size());
  std::vector<std::size_t> counts = sizes_from(nodes.size(), most);
  if (counts.back() != most) counts.push_back(most);
  for (const auto& [kind, name] :
       {std::pair(Stream::kRead, "read"), {Stream::kWrite, "write"}, {Stream::kTriad, "triad"}}) {
    Space& space = machine.host(nodes.size() == 1 ? nodes.front() : nullptr);
    for (const std::size_t threads : counts) {
      cases.push_back({.name = cat("host/", name, '/', place, "/threads-", threads),
                       .sizes = {beyond_caches(nodes)},
                       .set_up = [&machine, kind = kind, nodes,
                                  threads](Transfer& t) { stream(t, machine, kind, nodes, threads); },
                       .needs = copies_in(std::vector<Space*>(kind == Stream::kTriad ? 3 : 1, &space)),
                       .smallest = threads * 4 * kKiB});
    }
  }
}

}  // namespace

void add_host_cases(Machine& machine, Cases& cases) {
  const std::vector<const NumaNode*> nodes = machine.numa_nodes();
  std::vector<const NumaNode*> with_own_cpus;
  for (const NumaNode* from : nodes) {
    for (const NumaNode* to : nodes) add_pair(machine, *from, *to, cases);
    const auto shares_cpus = [&](const NumaNode* other) { return other->cpus.front() == from->cpus.front(); };
    if (!from->cpus.empty() && std::none_of(with_own_cpus.begin(), with_own_cpus.end(), shares_cpus))
      with_own_cpus.push_back(from);
  }
  for (const NumaNode* node : nodes) add_streams(machine, {node}, node->name, cases);
  if (with_own_cpus.size() > 1) add_streams(machine, with_own_cpus, "all", cases);

  for (const bool is_cleared : {false, true}) {
    cases.push_back({.name = is_cleared ? "host/malloc-memset/heap" : "host/malloc/heap",
                     .sizes = sizes_from(64, 256 * kMiB, 4),
                     .set_up = [is_cleared](Transfer& t) { allocate_from_heap(t, is_cleared); },
                     .needs = copies_in({&machine.host()})});
  }
  for (const NumaNode* node : nodes) {
    cases.push_back(
        {.name = cat("host/first-touch/", node->name),
         .sizes = sizes_from(64 * kKiB, 256 * kMiB, 4),
         .set_up = [&machine,
                    node](Transfer& t) { run_on(machine, *node, t), first_touch(t, machine.host(node)); },
         .needs = copies_in({&machine.host(node)}),
         .granule = page_bytes()});
  }
}

}  // namespace perfloom::bench
