// What makes a mistake show here as it would on a GPU:
// - The host crashes on touching device memory, and so does a kernel on touching a peer's without access.
// - Write-combined memory has a second address, and a kernel crashes on using the host's.
// - Work runs only when it is waited for, so a missing wait leaves wrong data.
// - Kernels that are meant to run at once must fit on the device together.
// - Launches, events and copies must name the right device, and a held stream must be released in time.
//
// EMULATED_GPUS, EMULATED_ISLAND (GPUs that reach each other) and EMULATED_MIB describe the machine.
// EMULATED_OPEN=1 lets the host, and so MPI, touch device memory. EMULATED_FAULT=N spoils each copy of N
// bytes. EMULATED_VIRTUAL=0 refuses virtual memory, and as in HIP that sets the last error.
#include <sys/mman.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

#include "cuda.h"
#include "cuda_runtime.h"

using Work = std::function<void()>;
using Clock = std::chrono::steady_clock;

struct EmulatedGraph {
  std::vector<Work> work;
};

struct EmulatedStream {
  int device;
  std::deque<Work> pending{};
  std::size_t enqueued = 0;
  std::size_t finished = 0;
  unsigned blocks = 0;  // of its last kernel, until an event or a wait follows it
  EmulatedGraph* capture = nullptr;
};

struct EmulatedEvent {
  int device;
  cudaStream_t stream = nullptr;
  std::size_t position = 0;
  Clock::time_point time{};
};

namespace {

constexpr int kPinned = -1;
constexpr int kManaged = -2;
constexpr int kPageable = -3;
constexpr int kEveryDevice = -4;
constexpr int kMultiprocessors = 2;
constexpr unsigned kResidentBlocks = 8 * kMultiprocessors;
constexpr std::size_t kGranule = std::size_t{2} << 20;

struct Allocation {
  std::size_t bytes;
  int owner;
  void* second_address = nullptr;
};

std::recursive_mutex mutex;
using Lock = std::lock_guard<std::recursive_mutex>;
std::map<char*, Allocation> allocations;
std::set<std::pair<int, int>> peer_access;
std::vector<cudaStream_t> streams;
thread_local int current_device = 0;
thread_local cudaError_t last_error = cudaSuccess;
int clock_reads = 0;

int setting(const char* name, int otherwise) {
  return std::getenv(name) != nullptr ? std::atoi(std::getenv(name)) : otherwise;
}
cudaError_t valid_if(bool is_valid) { return is_valid ? cudaSuccess : last_error = cudaErrorInvalidValue; }
int resting_protection() { return setting("EMULATED_OPEN", 0) != 0 ? PROT_READ | PROT_WRITE : PROT_NONE; }

int owner_of(const void* data) {
  auto after = allocations.upper_bound(static_cast<char*>(const_cast<void*>(data)));
  if (after == allocations.begin()) return kPageable;
  const auto& [base, allocation] = *--after;
  return data < base + allocation.bytes ? allocation.owner : kPageable;
}

std::size_t free_bytes() {
  std::size_t free = static_cast<std::size_t>(setting("EMULATED_MIB", 2048)) << 20;
  for (const auto& item : allocations) free -= item.second.owner == current_device ? item.second.bytes : 0;
  return free;
}

cudaError_t allocate(void** data, std::size_t bytes, int owner) {
  const Lock lock(mutex);
  if (owner >= 0 && bytes > free_bytes()) return last_error = cudaErrorMemoryAllocation;
  *data = mmap(nullptr, bytes, owner >= 0 ? resting_protection() : PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  allocations[static_cast<char*>(*data)] = {bytes, owner};
  return valid_if(*data != MAP_FAILED);
}

void with_memory_of(int device, const Work& work) {
  const auto protect = [&](bool is_working) {
    constexpr int kOpen = PROT_READ | PROT_WRITE;
    for (const auto& [base, allocation] : allocations) {
      const int owner = allocation.owner;
      if (owner >= 0 && (device == kEveryDevice || device == owner || peer_access.contains({device, owner})))
        mprotect(base, allocation.bytes, is_working ? kOpen : resting_protection());
      if (allocation.second_address != nullptr && device != kEveryDevice)
        mprotect(base, allocation.bytes, is_working ? PROT_NONE : kOpen);
    }
  };
  protect(true);
  work();
  protect(false);
}

void enqueue(cudaStream_t stream, Work work) {
  const Lock lock(mutex);
  if (stream->capture != nullptr) return stream->capture->work.push_back(std::move(work));
  stream->pending.push_back(std::move(work));
  ++stream->enqueued;
}

void run_until(cudaStream_t stream, std::size_t position) {
  const Lock lock(mutex);
  for (; stream->finished < position; ++stream->finished) {
    const Work work = std::move(stream->pending.front());
    stream->pending.pop_front();
    work();
  }
}

}  // namespace

long long clock64() {
  if (++clock_reads > 100)
    std::fputs("emulator: the host waits for a stream that it holds\n", stderr), std::abort();
  return 0;
}

void emulate_launch(unsigned blocks, unsigned threads, cudaStream_t stream,
                    const std::function<void()>& thread) {
  const Lock lock(mutex);
  unsigned beside = 0;
  for (cudaStream_t other : streams)
    beside += other != stream && other->device == stream->device ? other->blocks : 0;
  const bool fits = beside == 0 || beside + blocks <= kResidentBlocks;
  if (valid_if(stream->device == current_device && blocks > 0 && fits) != cudaSuccess) return;
  stream->blocks = blocks;
  enqueue(stream, [=] {
    with_memory_of(stream->device, [&] {
      clock_reads = 0;
      gridDim.x = blocks;
      blockDim.x = threads;
      for (blockIdx.x = 0; blockIdx.x < blocks; ++blockIdx.x) {
        for (threadIdx.x = 0; threadIdx.x < threads; ++threadIdx.x) thread();
      }
    });
  });
}

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }
const char* cudaGetErrorString(cudaError_t error) {
  return error == cudaErrorMemoryAllocation ? "out of memory" : "invalid use";
}
cudaError_t cudaRuntimeGetVersion(int* version) { return *version = CUDART_VERSION, cudaSuccess; }
cudaError_t cudaGetDeviceCount(int* count) { return *count = setting("EMULATED_GPUS", 2), cudaSuccess; }
cudaError_t cudaGetDevice(int* device) { return *device = current_device, cudaSuccess; }
cudaError_t cudaSetDevice(int device) {
  return current_device = device, valid_if(device >= 0 && device < setting("EMULATED_GPUS", 2));
}
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*device*/) {
  return properties->name = "EMULATED on the CPU", cudaSuccess;
}
cudaError_t cudaDeviceGetAttribute(int* value, int attribute, int /*device*/) {
  return *value = attribute == cudaDevAttrMultiProcessorCount ? kMultiprocessors : 1, cudaSuccess;
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  *can = static_cast<int>(device / setting("EMULATED_ISLAND", 64) == peer / setting("EMULATED_ISLAND", 64));
  return cudaSuccess;
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned /*flags*/) {
  int can = 0;
  cudaDeviceCanAccessPeer(&can, current_device, peer);
  return valid_if(can != 0 && peer != current_device && peer_access.insert({current_device, peer}).second);
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return valid_if(peer_access.erase({current_device, peer}) == 1);
}

cudaError_t cudaDeviceSynchronize() {
  for (cudaStream_t stream : streams)
    run_until(stream, stream->device == current_device ? stream->enqueued : 0);
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  return *free = *total = free_bytes(), cudaSuccess;
}
cudaError_t cudaMalloc(void** data, std::size_t bytes) { return allocate(data, bytes, current_device); }
cudaError_t cudaMallocManaged(void** data, std::size_t bytes, unsigned /*flags*/) {
  return allocate(data, bytes, kManaged);
}
cudaError_t cudaHostAlloc(void** data, std::size_t bytes, unsigned flags) {
  if ((flags & cudaHostAllocWriteCombined) == 0) return allocate(data, bytes, kPinned);
  const Lock lock(mutex);
  *data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  allocations[static_cast<char*>(*data)] = {bytes, kPinned, mremap(*data, 0, bytes, MREMAP_MAYMOVE)};
  return valid_if(*data != MAP_FAILED);
}

cudaError_t cudaHostGetDevicePointer(void** address, void* data, unsigned /*flags*/) {
  const Lock lock(mutex);
  void* second = allocations.at(static_cast<char*>(data)).second_address;
  return *address = second != nullptr ? second : data, cudaSuccess;
}

cudaError_t cudaFree(void* data) {
  const Lock lock(mutex);
  cudaDeviceSynchronize();
  const auto freed = allocations.extract(static_cast<char*>(data));
  if (!freed) std::fputs("emulator: freeing what was not allocated\n", stderr), std::abort();
  if (freed.mapped().second_address != nullptr) munmap(freed.mapped().second_address, freed.mapped().bytes);
  return valid_if(munmap(data, freed.mapped().bytes) == 0);
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* copy, cudaStream_t stream) {
  const Lock lock(mutex);
  for (const cudaPitchedPtr& end : {copy->srcPtr, copy->dstPtr}) {
    if (end.pitch < copy->extent.width || end.ysize < copy->extent.height) return valid_if(false);
  }
  // A device's first stream reads the damage back, and would undo it.
  const bool is_first = *std::ranges::find(streams, stream->device, &EmulatedStream::device) == stream;
  enqueue(stream, [is_first, from = copy->srcPtr, to = copy->dstPtr, extent = copy->extent] {
    with_memory_of(kEveryDevice, [&] {
      for (std::size_t z = 0; z < extent.depth; ++z) {
        for (std::size_t y = 0; y < extent.height; ++y) {
          const auto row = [&](const cudaPitchedPtr& end) {
            return static_cast<char*>(end.ptr) + (z * end.ysize + y) * end.pitch;
          };
          std::memcpy(row(to), row(from), extent.width);
        }
      }
      if (!is_first && std::cmp_equal(extent.width, setting("EMULATED_FAULT", -1)))
        static_cast<char*>(to.ptr)[extent.width / 2] ^= 4;
    });
  });
  const bool blocks = owner_of(copy->srcPtr.ptr) == kPageable || owner_of(copy->dstPtr.ptr) == kPageable;
  return blocks ? cudaStreamSynchronize(stream) : cudaSuccess;
}

cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* copy, cudaStream_t stream) {
  const bool is_right =
      owner_of(copy->srcPtr.ptr) == copy->srcDevice && owner_of(copy->dstPtr.ptr) == copy->dstDevice;
  return is_right ? cudaMemcpy3DAsync(copy, stream) : valid_if(false);
}

cudaError_t cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                              std::size_t width, std::size_t height, int kind, cudaStream_t stream) {
  const cudaMemcpy3DParms copy{{const_cast<void*>(from), from_pitch, width, height},
                               {to, to_pitch, width, height},
                               {width, height, 1},
                               kind};
  return cudaMemcpy3DAsync(&copy, stream);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, int kind, cudaStream_t stream) {
  return cudaMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, std::size_t bytes,
                                cudaStream_t stream) {
  return owner_of(to) == to_device && owner_of(from) == from_device
             ? cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream)
             : valid_if(false);
}

cudaError_t cudaMemPrefetchAsync(const void* data, std::size_t bytes, int device, cudaStream_t /*stream*/) {
  return valid_if(bytes > 0 && owner_of(data) == kManaged && device >= cudaCpuDeviceId);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return *stream = streams.emplace_back(new EmulatedStream{current_device}), cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  if (stream == nullptr) return cudaSuccess;
  const Lock lock(mutex);
  run_until(stream, stream->enqueued);
  stream->blocks = 0;
  return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  enqueue(stream, [other = event->stream, position = event->position] { run_until(other, position); });
  return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return *event = new EmulatedEvent{current_device}, cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  enqueue(stream, [event] { event->time = Clock::now(); });
  stream->blocks = 0;
  event->stream = stream;
  event->position = stream->enqueued;
  return valid_if(event->device == stream->device);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return run_until(event->stream, event->position), cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  *milliseconds = std::chrono::duration<float, std::milli>(end->time - start->time).count();
  return valid_if(start->device == end->device && end->stream->finished >= end->position);
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, int /*mode*/) {
  return stream->capture = new EmulatedGraph, cudaSuccess;
}
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return *graph = std::exchange(stream->capture, nullptr), cudaSuccess;
}
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* instance, cudaGraph_t graph, unsigned /*flags*/) {
  return *instance = new EmulatedGraph(*graph), cudaSuccess;
}
cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return delete graph, cudaSuccess; }

cudaError_t cudaGraphLaunch(cudaGraphExec_t instance, cudaStream_t stream) {
  for (const Work& work : instance->work) enqueue(stream, work);
  return cudaSuccess;
}

int cuMemGetAllocationGranularity(std::size_t* granule, const CUmemAllocationProp* /*properties*/,
                                  int /*option*/) {
  return *granule = kGranule, valid_if(setting("EMULATED_VIRTUAL", 1) != 0);
}

int cuMemCreate(CUmemGenericAllocationHandle* /*handle*/, std::size_t bytes,
                const CUmemAllocationProp* properties, int /*flags*/) {
  return valid_if(bytes % kGranule == 0 && properties->location.id == current_device);
}

int cuMemAddressReserve(CUdeviceptr* address, std::size_t bytes, std::size_t /*alignment*/,
                        CUdeviceptr /*hint*/, int /*flags*/) {
  void* data = nullptr;
  const cudaError_t status = cudaMalloc(&data, bytes);
  *address = reinterpret_cast<CUdeviceptr>(data);
  return status;
}

int cuMemSetAccess(CUdeviceptr address, std::size_t /*bytes*/, const CUmemAccessDesc* access,
                   std::size_t /*count*/) {
  return valid_if(owner_of(reinterpret_cast<void*>(address)) == access->location.id);
}

int cuMemAddressFree(CUdeviceptr address, std::size_t /*bytes*/) {
  return cudaFree(reinterpret_cast<void*>(address));
}
