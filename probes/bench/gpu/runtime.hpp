// What the benchmarks ask of CUDA or HIP. runtime.cu answers for both, as a library that is loaded only
// when a GPU is wanted; all else is plain C++. A failed call throws a Refusal.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "bench/data/payload.hpp"

namespace perfloom::bench::gpu {

constexpr int kHost = -1;  // in place of a device
constexpr std::size_t kNothingBad = SIZE_MAX;
constexpr std::size_t kMostArgumentBytes = 4096;

// Coarse and fine grain are AMD's levels of coherence.
enum class Memory : std::uint8_t {
  kPinned,
  kPinnedCoarse,
  kWriteCombined,
  kDevice,
  kDeviceFine,
  kManaged,
  kManagedCoarse,
  kPool,
  kVirtual,
};

struct Device {
  std::string name;
  bool moves_pages = true;  // of managed memory, at least by prefetch
  bool takes_page_faults = true;
  bool is_open_to_host = false;  // the CPU can address its memory
  std::vector<bool> reaches;     // the memory of each other device
};

// Work that was captured from a queue.
class Graph {
 public:
  virtual ~Graph() = default;
  virtual void instantiate() = 0;
  virtual void discard_instance() = 0;
  virtual void launch() = 0;
};

// A stream on one device. Its calls only enqueue, unless they say that they wait.
class Queue {
 public:
  virtual ~Queue() = default;

  virtual void copy(std::byte* to, const std::byte* from, std::size_t bytes) = 0;
  virtual void copy_peer(std::byte* to, int to_device, const std::byte* from, int from_device,
                         std::size_t bytes) = 0;
  // These three take a box of two outer axes, whose second stride is a multiple of the first.
  virtual void copy_2d(const Move& move) = 0;
  virtual void copy_3d(const Move& move) = 0;
  virtual void copy_3d_peer(const Move& move, int to_device, int from_device) = 0;
  virtual void prefetch(const std::byte* data, std::size_t bytes, int device) = 0;

  [[nodiscard]] virtual int device() const = 0;
  // Keeps the grids small enough for this many kernels to run on the device at once.
  virtual void share_device(std::size_t kernels) = 0;

  // Kernels.
  virtual void move(const Move& move) = 0;
  virtual void fill(const Piece& piece) = 0;
  virtual void check(const Piece& piece, std::size_t tag) = 0;
  virtual void chase(const Piece& piece) = 0;
  // `argument_bytes` is a power of two up to kMostArgumentBytes.
  virtual void launch_empty(std::size_t argument_bytes) = 0;
  // Waits. The tag of the first check to fail since the last call, 0 for a chase, or kNothingBad.
  virtual std::size_t first_bad() = 0;

  // Stalls the stream until release(), or for a fraction of a second.
  virtual void hold() = 0;
  virtual void release() = 0;
  virtual void mark_start() = 0;
  virtual void mark_end() = 0;
  virtual void follow_start_of(Queue& other) = 0;
  virtual void follow_end_of(Queue& other) = 0;
  // Waits for the end mark.
  virtual double marked_seconds() = 0;

  virtual void wait() = 0;
  virtual void wait_for_device() = 0;
  virtual std::unique_ptr<Graph> capture(const std::function<void()>& enqueue) = 0;
};

class Runtime {
 public:
  virtual ~Runtime() = default;

  std::string name;  // with its version
  bool is_amd = false;
  std::vector<Device> devices;
  std::string absence;  // why there are none

  virtual std::byte* allocate(Memory memory, int device, std::size_t bytes) = 0;
  virtual void release(Memory memory, int device, std::byte* data, std::size_t bytes) noexcept = 0;
  // Where kernels find an allocation of host memory.
  virtual std::byte* address_on_device(std::byte* allocation) = 0;
  virtual std::size_t free_bytes(int device) = 0;
  virtual void enable_peer_access(int device, int peer) = 0;
  virtual void disable_peer_access(int device, int peer) noexcept = 0;
  virtual std::unique_ptr<Queue> make_queue(int device) = 0;
};

using Open = Runtime* (*)();
constexpr const char* kOpenSymbol = "perfloom_open_gpu_runtime";

}  // namespace perfloom::bench::gpu
