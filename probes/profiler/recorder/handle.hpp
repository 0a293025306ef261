// MPI handles are pointers in some libraries and integers in others.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace perfloom::probe {

template <class Handle>
std::uintptr_t handle_bits(Handle handle) {
  if constexpr (std::is_pointer_v<Handle>) {
    return reinterpret_cast<std::uintptr_t>(handle);
  } else {
    return static_cast<std::make_unsigned_t<Handle>>(handle);
  }
}

// An index into a table of 2^bits places.
template <int bits>
std::size_t handle_index(std::uintptr_t handle) {
  return handle * 0x9e3779b97f4a7c15 >> (64 - bits);
}

}  // namespace perfloom::probe
