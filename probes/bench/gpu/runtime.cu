// Devices and their memory, for CUDA and HIP alike.
#include "bench/gpu/calls.hpp"

namespace perfloom::bench::gpu {
namespace {

// Physical memory that the program maps itself.
class VirtualMemory {
 public:
  VirtualMemory(int device, std::size_t bytes) {
    properties_.type = vendor::kVirtualPinned;
    properties_.location.type = vendor::kVirtualOnDevice;
    properties_.location.id = device;
    std::size_t granule = 0;
    step(GPU_VIRTUAL(GetAllocationGranularity)(&granule, &properties_, vendor::kVirtualMinimum));
    bytes_ = (bytes + granule - 1) / granule * granule;
  }

  [[nodiscard]] void* map() const {
    vendor::VirtualHandle handle{};
    vendor::VirtualAddress address{};
    vendor::VirtualAccess access{};
    access.location = properties_.location;
    access.flags = vendor::kVirtualReadWrite;
    step(GPU_VIRTUAL(Create)(&handle, bytes_, &properties_, 0));
    step(GPU_VIRTUAL(AddressReserve)(&address, bytes_, 0, {}, 0));
    step(GPU_VIRTUAL(Map)(address, bytes_, 0, handle, 0));
    step(GPU_VIRTUAL(Release)(handle));  // the mapping keeps the memory
    step(GPU_VIRTUAL(SetAccess)(address, bytes_, &access, 1));
    return reinterpret_cast<void*>(address);
  }

  void unmap(void* data) const {
    step(GPU_VIRTUAL(Unmap)(reinterpret_cast<vendor::VirtualAddress>(data), bytes_));
    step(GPU_VIRTUAL(AddressFree)(reinterpret_cast<vendor::VirtualAddress>(data), bytes_));
  }

 private:
  static void step(int status) {
    if (status != 0) throw Refusal(vendor::kName, " cannot map virtual memory (error ", status, ")");
  }

  vendor::VirtualProperties properties_{};
  std::size_t bytes_;
};

class VendorRuntime : public Runtime {
 public:
  VendorRuntime() {
    name = vendor::kName;
    is_amd = vendor::kIsAmd;
    try {
      int count = 0;
      int version = 0;
      PERFLOOM_REQUIRE(GPU(GetDeviceCount)(&count));
      PERFLOOM_REQUIRE(GPU(RuntimeGetVersion)(&version));
      name += cat(' ', version / vendor::kVersionDivisors[0], '.',
                  version % vendor::kVersionDivisors[0] / vendor::kVersionDivisors[1]);
      for (int device = 0; device < count; ++device) devices.push_back(describe(device, count));
      if (count == 0) absence = cat(vendor::kName, " finds no device");
    } catch (const Refusal& refusal) {
      devices.clear();
      absence = refusal.what();
    }
  }

  std::byte* allocate(Memory memory, int device, std::size_t bytes) override {
    void* data = nullptr;
    PERFLOOM_REQUIRE(GPU(SetDevice)(device));
    switch (memory) {
      case Memory::kPinned: return pinned(bytes, vendor::kFineGrained);
      case Memory::kPinnedCoarse: return pinned(bytes, vendor::kCoarseGrained);
      case Memory::kWriteCombined: return pinned(bytes, vendor::kWriteCombined);
      case Memory::kDevice: PERFLOOM_REQUIRE(GPU(Malloc)(&data, bytes)); break;
      case Memory::kDeviceFine: PERFLOOM_REQUIRE(vendor::allocate_fine_grained(&data, bytes)); break;
      case Memory::kManaged:
      case Memory::kManagedCoarse:
        PERFLOOM_REQUIRE(GPU(MallocManaged)(&data, bytes, GPU(MemAttachGlobal)));
        if (memory == Memory::kManagedCoarse)
          PERFLOOM_REQUIRE(vendor::make_coarse_grained(data, bytes, device));
        break;
      case Memory::kPool:
        PERFLOOM_REQUIRE(GPU(MallocAsync)(&data, bytes, GPU(StreamPerThread)));
        PERFLOOM_REQUIRE(GPU(StreamSynchronize)(GPU(StreamPerThread)));  // for use in other streams
        break;
      case Memory::kVirtual: data = VirtualMemory(device, bytes).map(); break;
    }
    return static_cast<std::byte*>(data);
  }

  void release(Memory memory, int device, std::byte* data, std::size_t bytes) noexcept override {
    ignore(GPU(SetDevice)(device));
    if (memory == Memory::kPinned || memory == Memory::kPinnedCoarse || memory == Memory::kWriteCombined) {
      ignore(vendor::free_pinned(data));
    } else if (memory == Memory::kPool) {
      ignore(GPU(FreeAsync)(data, GPU(StreamPerThread)));
      ignore(GPU(StreamSynchronize)(GPU(StreamPerThread)));
    } else if (memory != Memory::kVirtual) {
      ignore(GPU(Free)(data));
    } else {
      try {
        VirtualMemory(device, bytes).unmap(data);
      } catch (const Refusal&) {
        return;  // the device has failed, which the case has reported
      }
    }
  }

  std::byte* address_on_device(std::byte* allocation) override {
    void* address = nullptr;
    PERFLOOM_REQUIRE(GPU(HostGetDevicePointer)(&address, allocation, 0));
    return static_cast<std::byte*>(address);
  }

  std::size_t free_bytes(int device) override {
    std::size_t free = 0;
    std::size_t total = 0;
    PERFLOOM_REQUIRE(GPU(SetDevice)(device));
    PERFLOOM_REQUIRE(GPU(MemGetInfo)(&free, &total));
    return free;
  }

  void enable_peer_access(int device, int peer) override {
    PERFLOOM_REQUIRE(GPU(SetDevice)(device));
    PERFLOOM_REQUIRE(GPU(DeviceEnablePeerAccess)(peer, 0));
  }

  void disable_peer_access(int device, int peer) noexcept override {
    ignore(GPU(SetDevice)(device));
    ignore(GPU(DeviceDisablePeerAccess)(peer));
  }

  std::unique_ptr<Queue> make_queue(int device) override { return make_vendor_queue(device); }

 private:
  static std::byte* pinned(std::size_t bytes, unsigned flags) {
    void* data = nullptr;
    PERFLOOM_REQUIRE(vendor::allocate_pinned(&data, bytes, vendor::kPinned | flags));
    return static_cast<std::byte*>(data);
  }

  static Device describe(int device, int count) {
    vendor::Properties properties{};
    int moves_pages = 0;
    PERFLOOM_REQUIRE(GPU(GetDeviceProperties)(&properties, device));
    PERFLOOM_REQUIRE(GPU(DeviceGetAttribute)(&moves_pages, vendor::kConcurrentManagedAccess, device));
    Device described{properties.name,
                     moves_pages != 0,
                     vendor::takes_page_faults(properties),
                     vendor::is_open_to_host(properties),
                     {}};
    for (int peer = 0; peer < count; ++peer) {
      int reaches = 1;
      if (peer != device) PERFLOOM_REQUIRE(GPU(DeviceCanAccessPeer)(&reaches, device, peer));
      described.reaches.push_back(reaches != 0);
    }
    return described;
  }
};

}  // namespace
}  // namespace perfloom::bench::gpu

extern "C" __attribute__((visibility("default"))) perfloom::bench::gpu::Runtime* perfloom_open_gpu_runtime() {
  return new perfloom::bench::gpu::VendorRuntime();
}
