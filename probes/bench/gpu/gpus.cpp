#include "bench/gpu/gpus.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "bench/harness/host_space.hpp"
#include "bench/text.hpp"
#include "format/probe_path.hpp"

namespace perfloom::bench::gpu {
namespace {

// The CPU fills and checks it, as an application's would.
class PinnedSpace : public HostSpace {
 public:
  PinnedSpace(const Topology& topology, const int& sharing_ranks, Gpus& gpus, Memory memory, int device)
      : HostSpace(topology, sharing_ranks), gpus_(gpus), memory_(memory), device_(device) {}

  std::byte* allocate(std::size_t bytes) override {
    return gpus_.runtime().allocate(memory_, device_, bytes);
  }
  void release(std::byte* data, std::size_t bytes) override {
    gpus_.runtime().release(memory_, device_, data, bytes);
  }
  std::size_t available() override { return HostSpace::available() / 2; }  // it cannot be paged out

 private:
  Gpus& gpus_;
  Memory memory_;
  int device_;
};

// Only kernels and copies touch it. That includes write-combined memory, which the CPU reads very slowly.
class DeviceSpace : public Space {
 public:
  DeviceSpace(Gpus& gpus, Memory memory, int device, std::function<std::size_t()> available)
      : runtime_(gpus.runtime()),
        queue_(gpus.queue(device, 0)),
        memory_(memory),
        device_(device),
        available_(std::move(available)) {}

  std::byte* allocate(std::size_t bytes) override {
    std::byte* data = runtime_.allocate(memory_, device_, bytes);
    if (memory_ == Memory::kWriteCombined) device_addresses_[data] = runtime_.address_on_device(data);
    return data;
  }
  void release(std::byte* data, std::size_t bytes) override {
    device_addresses_.erase(data);
    runtime_.release(memory_, device_, data, bytes);
  }
  std::size_t available() override { return available_(); }
  std::size_t in_use() override { return SIZE_MAX - runtime_.free_bytes(device_); }

  void fill(std::span<const Piece> pieces) override {
    for (const Piece& piece : pieces) queue_.fill(for_kernels(piece));
    queue_.wait();
  }
  std::size_t first_bad(std::span<const Piece> pieces) override {
    for (std::size_t index = 0; index < pieces.size(); ++index)
      queue_.check(for_kernels(pieces[index]), index);
    return std::min(queue_.first_bad(), pieces.size());
  }
  void copy(std::byte* to, const std::byte* from, std::size_t bytes) override {
    queue_.copy(to, from, bytes);
    queue_.wait();
  }
  void start(const Move& move) override { queue_.move(move); }
  void wait() override { queue_.wait(); }

 private:
  // Unified addressing does not cover write-combined memory.
  [[nodiscard]] Piece for_kernels(Piece piece) const {
    if (memory_ != Memory::kWriteCombined) return piece;
    const auto& [on_host, on_device] = *std::prev(device_addresses_.upper_bound(piece.base));
    piece.base = on_device + (piece.base - on_host);
    return piece;
  }

  Runtime& runtime_;
  Queue& queue_;
  Memory memory_;
  int device_;
  std::function<std::size_t()> available_;
  std::map<std::byte*, std::byte*> device_addresses_;
};

}  // namespace

void Gpus::load() {
  std::vector<std::string> reasons;
  for (const char* file : {"libperfloom-gpu-cuda.so", "libperfloom-gpu-hip.so"}) {
    const std::filesystem::path library =
        format::find_probe(file, std::filesystem::read_symlink("/proc/self/exe").parent_path());
    if (library.empty()) continue;
    void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
    const auto open = reinterpret_cast<Open>(handle != nullptr ? dlsym(handle, kOpenSymbol) : nullptr);
    runtime_ = open != nullptr ? open() : nullptr;
    if (runtime_ != nullptr && !runtime_->devices.empty()) return;
    reasons.emplace_back(runtime_ != nullptr ? runtime_->absence : dlerror());
    delete std::exchange(runtime_, nullptr);
  }
  absence_ = reasons.empty() ? "this build has no GPU support; build it where nvcc or hipcc is on PATH"
                             : cat("there is no usable GPU or driver (", joined(reasons, "; "), ")");
}

const std::string& Gpus::absence() {
  if (!std::exchange(is_loaded_, true)) load();
  return absence_;
}

std::string Gpus::description() const {
  if (runtime_ == nullptr) return "";
  std::vector<std::string> names;
  names.reserve(runtime_->devices.size());
  for (const Device& device : runtime_->devices) names.push_back(cat("gpu", names.size(), ' ', device.name));
  return cat(runtime_->name, ": ", joined(names, ", "));
}

std::vector<int> Gpus::chosen(std::vector<int> wanted) {
  const auto count = static_cast<int>(runtime().devices.size());
  std::sort(wanted.begin(), wanted.end());
  wanted.erase(std::unique(wanted.begin(), wanted.end()), wanted.end());
  if (!wanted.empty() && wanted.back() >= count)
    throw Refusal("--cuda ", wanted.back(), ": this host has ", description());
  if (wanted.empty()) {
    wanted.resize(static_cast<std::size_t>(count));
    std::iota(wanted.begin(), wanted.end(), 0);
  }
  devices_in_use_ = wanted.size();
  return wanted;
}

std::string Gpus::obstacle(Memory memory, int device) {
  const auto [known, is_new] = obstacles_.try_emplace({memory, device});
  try {
    if (is_new) space(memory, device).release(space(memory, device).allocate(1), 1);
  } catch (const Refusal& refusal) {
    known->second = refusal.what();
  }
  return known->second;
}

Space& Gpus::space(Memory memory, int device) {
  std::unique_ptr<Space>& space = spaces_[{memory, device}];
  if (space) return *space;
  if (memory == Memory::kPinned || memory == Memory::kPinnedCoarse)
    return *(space = std::make_unique<PinnedSpace>(topology_, local_ranks_, *this, memory, device));
  const auto available = [this, memory, device, free = runtime().free_bytes(device)] {
    const std::size_t on_device = free / ((static_cast<std::size_t>(local_ranks_) - 1) / devices_in_use_ + 1);
    const std::size_t on_host = this->space(Memory::kPinned, device).available();
    if (memory == Memory::kWriteCombined) return on_host;
    // Managed memory never fails to allocate; past this it would measure eviction instead.
    return memory == Memory::kManaged || memory == Memory::kManagedCoarse ? std::min(on_device / 2, on_host)
                                                                          : on_device;
  };
  return *(space = std::make_unique<DeviceSpace>(*this, memory, device, available));
}

Queue& Gpus::queue(int device, std::size_t lane) {
  Queue*& queue = queues_[{device, lane}];
  if (queue == nullptr) queue = runtime().make_queue(device).release();
  return *queue;
}

}  // namespace perfloom::bench::gpu
