// The textbook measurement of pinned bandwidth, with none of the harness, for scripts/gpu-check to compare
// with. Prints bytes a second to the device and from it.
#include <cstdio>
#include <cstring>

#include "bench/gpu/calls.hpp"

using namespace perfloom::bench;

int main(int argc, char** argv) try {
  constexpr int kCopies = 20;
  const std::size_t bytes = argc > 1 ? std::stoull(argv[1]) : std::size_t{1} << 30;
  void* host = nullptr;
  void* device = nullptr;
  GPU(Event_t) start = nullptr;
  GPU(Event_t) end = nullptr;
  PERFLOOM_REQUIRE(gpu::vendor::allocate_pinned(&host, bytes, 0));
  PERFLOOM_REQUIRE(GPU(Malloc)(&device, bytes));
  PERFLOOM_REQUIRE(GPU(EventCreate)(&start));
  PERFLOOM_REQUIRE(GPU(EventCreate)(&end));
  std::memset(host, 1, bytes);
  for (const bool to_device : {true, false}) {
    for (int copy = -1; copy < kCopies; ++copy) {
      if (copy == 0) PERFLOOM_REQUIRE(GPU(EventRecord)(start, nullptr));
      PERFLOOM_REQUIRE(GPU(MemcpyAsync)(to_device ? device : host, to_device ? host : device, bytes,
                                        GPU(MemcpyDefault), nullptr));
    }
    float milliseconds = 0;
    PERFLOOM_REQUIRE(GPU(EventRecord)(end, nullptr));
    PERFLOOM_REQUIRE(GPU(EventSynchronize)(end));
    PERFLOOM_REQUIRE(GPU(EventElapsedTime)(&milliseconds, start, end));
    std::printf("%.0f\n", 1e3 * kCopies * static_cast<double>(bytes) / milliseconds);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
