#pragma once

#include <array>

#include "profiler/recorder/handle.hpp"
#include "profiler/recorder/mpi_library.hpp"

namespace perfloom::probe {

// One thread's sizes of predefined datatypes. Derived ones are asked for every time, because MPI reuses
// their handles.
class DatatypeSizes {
 public:
  // A count of 0 may come with MPI_DATATYPE_NULL, which must not be asked about.
  [[gnu::always_inline]] std::uint64_t bytes(std::int64_t count, MPI_Datatype type) {
    Known& known = known_[handle_index<kBits>(handle_bits(type))];
    if (known.type == type && known.size != kDerived) [[likely]]
      return static_cast<std::uint64_t>(count) * known.size;
    return count <= 0 ? 0 : static_cast<std::uint64_t>(count) * ask(known, type);
  }

 private:
  static constexpr int kBits = 6;
  static constexpr std::uint64_t kDerived = 0;
  struct Known {
    MPI_Datatype type;
    std::uint64_t size;
  };

  [[gnu::noinline]] static std::uint64_t ask(Known& known, MPI_Datatype type) {
    MPI_Count size = 0;
    mpi.Type_size_x(type, &size);
    if (known.type != type) known = {type, is_predefined(type) ? static_cast<std::uint64_t>(size) : kDerived};
    return static_cast<std::uint64_t>(size);
  }

  std::array<Known, 1 << kBits> known_{};
};

}  // namespace perfloom::probe
