// The driver's part of the emulator: virtual memory.
#pragma once

#include <cstddef>

using CUdeviceptr = unsigned long long;
using CUmemGenericAllocationHandle = unsigned long long;
enum {
  CU_MEM_ALLOCATION_TYPE_PINNED = 1,
  CU_MEM_LOCATION_TYPE_DEVICE,
  CU_MEM_ACCESS_FLAGS_PROT_READWRITE,
  CU_MEM_ALLOC_GRANULARITY_MINIMUM
};
struct CUmemLocation {
  int type;
  int id;
};
struct CUmemAllocationProp {
  int type;
  CUmemLocation location;
};
struct CUmemAccessDesc {
  CUmemLocation location;
  int flags;
};

int cuMemGetAllocationGranularity(std::size_t* granule, const CUmemAllocationProp* properties, int option);
int cuMemCreate(CUmemGenericAllocationHandle* handle, std::size_t bytes,
                const CUmemAllocationProp* properties, int flags);
int cuMemAddressReserve(CUdeviceptr* address, std::size_t bytes, std::size_t alignment, CUdeviceptr hint,
                        int flags);
int cuMemSetAccess(CUdeviceptr address, std::size_t bytes, const CUmemAccessDesc* access, std::size_t count);
int cuMemAddressFree(CUdeviceptr address, std::size_t bytes);
inline int cuMemMap(CUdeviceptr /*address*/, std::size_t /*bytes*/, std::size_t /*offset*/,
                    CUmemGenericAllocationHandle /*handle*/, int /*flags*/) {
  return 0;
}
inline int cuMemRelease(CUmemGenericAllocationHandle /*handle*/) { return 0; }
inline int cuMemUnmap(CUdeviceptr /*address*/, std::size_t /*bytes*/) { return 0; }

#define PERFLOOM_DRIVER_CALL(name) name
