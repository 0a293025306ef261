// All that differs between CUDA 12, CUDA 13 and HIP. GPU(Malloc) is cudaMalloc or hipMalloc.
#pragma once

#include <cstddef>
#include <string_view>

#ifdef __HIPCC__
#include <hip/hip_runtime.h>
#define GPU(name) hip##name
#else
#include <cuda.h>
#include <cuda_runtime.h>
#include <dlfcn.h>
#define GPU(name) cuda##name
#endif

#ifndef PERFLOOM_LAUNCH
#define PERFLOOM_LAUNCH(kernel, blocks, threads, stream, ...) \
  kernel<<<blocks, threads, 0, stream>>>(__VA_ARGS__)
#endif

namespace perfloom::bench::gpu::vendor {

using Status = GPU(Error_t);

#ifdef __HIPCC__

constexpr const char* kName = "HIP";
constexpr bool kIsAmd = true;
constexpr int kVersionDivisors[2] = {10'000'000, 100'000};
using Properties = hipDeviceProp_t;
constexpr auto kConcurrentManagedAccess = hipDeviceAttributeConcurrentManagedAccess;
constexpr auto kMultiprocessors = hipDeviceAttributeMultiprocessorCount;
constexpr unsigned kPinned = hipHostMallocPortable | hipHostMallocMapped | hipHostMallocNumaUser;
constexpr unsigned kFineGrained = hipHostMallocCoherent;
constexpr unsigned kCoarseGrained = hipHostMallocNonCoherent;
constexpr unsigned kWriteCombined = hipHostMallocWriteCombined;

inline bool is_open_to_host(const Properties& device) { return device.isLargeBar != 0; }
// HIP reports concurrent managed access even without XNACK, when kernels use the pages where they lie.
inline bool takes_page_faults(const Properties& device) {
  return std::string_view(device.gcnArchName).find("xnack+") != std::string_view::npos;
}
inline Status allocate_pinned(void** data, std::size_t bytes, unsigned flags) {
  return hipHostMalloc(data, bytes, flags);
}
inline Status free_pinned(void* data) { return hipHostFree(data); }
inline Status allocate_fine_grained(void** data, std::size_t bytes) {
  return hipExtMallocWithFlags(data, bytes, hipDeviceMallocFinegrained);
}
inline Status make_coarse_grained(void* data, std::size_t bytes, int device) {
  return hipMemAdvise(data, bytes, hipMemAdviseSetCoarseGrain, device);
}
inline Status prefetch(const void* data, std::size_t bytes, int device, hipStream_t stream) {
  return hipMemPrefetchAsync(data, bytes, device < 0 ? hipCpuDeviceId : device, stream);
}
// ROCm 5 has no separate call, and its ordinary one finds the devices from the addresses.
inline Status copy_3d_peer(const hipMemcpy3DParms& copy, int /*to*/, int /*from*/, hipStream_t stream) {
  return hipMemcpy3DAsync(&copy, stream);
}

#define GPU_VIRTUAL(name) hipMem##name
using VirtualAddress = void*;
using VirtualHandle = hipMemGenericAllocationHandle_t;
using VirtualProperties = hipMemAllocationProp;
using VirtualAccess = hipMemAccessDesc;
constexpr auto kVirtualPinned = hipMemAllocationTypePinned;
constexpr auto kVirtualOnDevice = hipMemLocationTypeDevice;
constexpr auto kVirtualReadWrite = hipMemAccessFlagsProtReadWrite;
constexpr auto kVirtualMinimum = hipMemAllocationGranularityMinimum;

#else

constexpr const char* kName = "CUDA";
constexpr bool kIsAmd = false;
constexpr int kVersionDivisors[2] = {1000, 10};
using Properties = cudaDeviceProp;
constexpr auto kConcurrentManagedAccess = cudaDevAttrConcurrentManagedAccess;
constexpr auto kMultiprocessors = cudaDevAttrMultiProcessorCount;
constexpr unsigned kPinned = cudaHostAllocPortable | cudaHostAllocMapped;
constexpr unsigned kFineGrained = 0;
constexpr unsigned kCoarseGrained = 0;
constexpr unsigned kWriteCombined = cudaHostAllocWriteCombined;

inline bool is_open_to_host(const Properties& /*device*/) { return false; }
inline bool takes_page_faults(const Properties& /*device*/) { return true; }
inline Status allocate_pinned(void** data, std::size_t bytes, unsigned flags) {
  return cudaHostAlloc(data, bytes, flags);
}
inline Status free_pinned(void* data) { return cudaFreeHost(data); }
inline Status allocate_fine_grained(void** /*data*/, std::size_t /*bytes*/) { return cudaErrorNotSupported; }
inline Status make_coarse_grained(void* /*data*/, std::size_t /*bytes*/, int /*device*/) {
  return cudaErrorNotSupported;
}

inline Status prefetch(const void* data, std::size_t bytes, int device, cudaStream_t stream) {
#if CUDART_VERSION >= 13000
  cudaMemLocation location{};
  location.type = device < 0 ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice;
  location.id = device < 0 ? 0 : device;
  return cudaMemPrefetchAsync(data, bytes, location, 0, stream);
#else
  return cudaMemPrefetchAsync(data, bytes, device < 0 ? cudaCpuDeviceId : device, stream);
#endif
}

inline Status copy_3d_peer(const cudaMemcpy3DParms& copy, int to, int from, cudaStream_t stream) {
  cudaMemcpy3DPeerParms peer{};
  peer.srcPtr = copy.srcPtr;
  peer.srcDevice = from;
  peer.dstPtr = copy.dstPtr;
  peer.dstDevice = to;
  peer.extent = copy.extent;
  return cudaMemcpy3DPeerAsync(&peer, stream);
}

// Only the driver maps virtual memory. Linking it would keep this library from loading where there is none.
#ifndef PERFLOOM_DRIVER_CALL
#define PERFLOOM_DRIVER_CALL(name) \
  reinterpret_cast<decltype(&name)>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), #name))
#endif
#define GPU_VIRTUAL(name) PERFLOOM_DRIVER_CALL(cuMem##name)
using VirtualAddress = CUdeviceptr;
using VirtualHandle = CUmemGenericAllocationHandle;
using VirtualProperties = CUmemAllocationProp;
using VirtualAccess = CUmemAccessDesc;
constexpr auto kVirtualPinned = CU_MEM_ALLOCATION_TYPE_PINNED;
constexpr auto kVirtualOnDevice = CU_MEM_LOCATION_TYPE_DEVICE;
constexpr auto kVirtualReadWrite = CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
constexpr auto kVirtualMinimum = CU_MEM_ALLOC_GRANULARITY_MINIMUM;

#endif

}  // namespace perfloom::bench::gpu::vendor
