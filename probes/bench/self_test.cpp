// Shows that the harness catches and names each kind of fault, in each kind of memory.
#include <set>

#include "bench/cases.hpp"
#include "bench/text.hpp"

namespace perfloom::bench {
namespace {

constexpr std::size_t kBytes = 20'004;
constexpr std::size_t kSlots = 3;
constexpr std::size_t kBlock = 4096;

struct Scene {
  Buffer sent;
  Buffer received;
  std::vector<std::byte> previous;  // the middle slot, as it arrived an iteration earlier
  std::vector<std::byte> poison;    // and as it was before this arrival

  [[nodiscard]] std::byte* victim() const { return received.slot(1); }
  void put(std::byte* to, const std::byte* from, std::size_t bytes) const {
    received.space->copy(to, from, bytes);
  }
  void flip(std::byte* place, std::byte bits) const {
    std::byte value{};
    put(&value, place, 1);
    value ^= bits;
    put(place, &value, 1);
  }
};

struct Damage {
  const char* name;
  Fault expected;
  void (*apply)(const Scene&);
};

constexpr std::array kDamages{
    Damage{"bit-flip", Fault::kBitFlip, [](const Scene& s) { s.flip(s.victim() + 12'345, std::byte{0x10}); }},
    Damage{"stale", Fault::kStale, [](const Scene& s) { s.put(s.victim(), s.previous.data(), kBytes); }},
    Damage{"wrong-block", Fault::kMisplaced,
           [](const Scene& s) { s.put(s.victim(), s.sent.slot(1) + kBlock, kBlock); }},
    Damage{"wrong-slot", Fault::kMisplaced,
           [](const Scene& s) { s.put(s.victim(), s.sent.slot(0), kBytes); }},
    Damage{"lost", Fault::kTruncated, [](const Scene& s) { s.put(s.victim(), s.poison.data(), kBytes); }},
    Damage{"truncated", Fault::kTruncated,
           [](const Scene& s) { s.put(s.victim() + kBytes - 1, &s.poison.back(), 1); }},
    Damage{"overrun", Fault::kOverrun, [](const Scene& s) { s.flip(s.victim() + kBytes, std::byte{0xFF}); }},
    Damage{"underrun", Fault::kOverrun, [](const Scene& s) { s.flip(s.received.data - 1, std::byte{0xFF}); }},
    Damage{"send-changed", Fault::kSendChanged, [](const Scene& s) { s.flip(s.sent.slot(2), std::byte{1}); }},
};

// The last rank suffers the damage, in the second iteration.
void set_up(Transfer& t, Space& space, const Damage& damage) {
  auto& scene =
      t.make<Scene>(Scene{t.allocate(space, kBytes, kSlots), t.allocate(space, kBytes, kSlots), {}, {}});
  t.sends(scene.sent);
  t.receives(scene.received, {t.team.rank});
  t.run = [&t, &scene, &damage] {
    const auto snapshot = [&](std::vector<std::byte>& copy) {
      copy.resize(kBytes);
      scene.put(copy.data(), scene.victim(), kBytes);
    };
    snapshot(scene.poison);
    for (std::size_t slot = 0; slot < kSlots; ++slot)
      scene.put(scene.received.slot(slot), scene.sent.slot(slot), kBytes);
    if (!scene.previous.empty() && t.team.rank == t.team.size - 1) damage.apply(scene);
    snapshot(scene.previous);
    return Sample{};
  };
}

}  // namespace

void add_self_tests(Machine& machine, Cases& cases) {
  std::set<BufferKind> kinds;
  for (const Ends ends : machine.options.buffers) kinds.insert({ends.even, ends.odd});
  if (kinds.erase(BufferKind::kStaged) > 0) kinds.insert(BufferKind::kDevice);
  for (const BufferKind kind : kinds) {
    for (const Damage& damage : kDamages) {
      cases.push_back(
          {.name = cat("verify/self-test/", name_of(kind), '/', damage.name),
           .sizes = {kBytes},
           .set_up = [&machine, &damage, kind](Transfer& t) { set_up(t, machine.space(kind), damage); },
           .obstacle = [&machine, kind] { return machine.obstacle(kind); },
           .takes_sizes = false,
           .uses_gpu = kind != BufferKind::kHost,
           .rounds = 1,
           .planted = damage.expected});
    }
  }
}

}  // namespace perfloom::bench
