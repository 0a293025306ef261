// What queue.cu and runtime.cu share.
#pragma once

#include "bench/gpu/runtime.hpp"
#include "bench/gpu/vendor.hpp"
#include "bench/text.hpp"

#define PERFLOOM_SPELL(...) #__VA_ARGS__
#define PERFLOOM_REQUIRE(call) ::perfloom::bench::gpu::require(call, PERFLOOM_SPELL(call))

namespace perfloom::bench::gpu {

inline void ignore(vendor::Status status) {
  if (status != GPU(Success)) static_cast<void>(GPU(GetLastError)());  // or MPI might take it for its own
}

inline void require(vendor::Status status, std::string_view call) {
  if (status == GPU(Success)) return;
  ignore(status);
  throw Refusal(vendor::kName, " reports \"", GPU(GetErrorString)(status), "\" for ",
                call.substr(0, call.find('(')));
}

std::unique_ptr<Queue> make_vendor_queue(int device);

}  // namespace perfloom::bench::gpu
