// Lets one rule serve a call and its MPI-4 forms, which this recorder's mpi.h may not declare.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

namespace perfloom::probe {

// An int or an MPI_Count. Either travels in a whole register, so a rule passes it on as it is.
using Count = std::int64_t;

// An argument of unknown type, which becomes what the rule takes.
struct Word {
  std::uintptr_t bits;

  template <class T>
  requires std::is_integral_v<T> || std::is_pointer_v<T>
  operator T() const {
    if constexpr (std::is_pointer_v<T>) {
      return reinterpret_cast<T>(bits);
    } else {
      return static_cast<T>(bits);
    }
  }
};

// An array of int or, in the large-count calls, whose arguments are all Words, of MPI_Count.
class Counts {
 public:
  Counts(const int* counts) : narrow_(counts) {}
  Counts(Word counts) : wide_(counts) {}

  Count operator[](int index) const { return wide_ != nullptr ? wide_[index] : narrow_[index]; }

 private:
  const int* narrow_ = nullptr;
  const Count* wide_ = nullptr;
};

template <std::size_t index>
[[gnu::always_inline]] inline auto argument(auto... arguments) {
  return std::get<index>(std::tuple(arguments...));
}

template <std::size_t... index>
auto of_words(std::index_sequence<index...>) -> int (*)(decltype(void(index), Word())...);
template <class... Arguments>
auto with_init(int (*)(Arguments...)) -> int (*)(Arguments..., MPI_Info, MPI_Request*);
template <class... Arguments>
auto with_request(int (*)(Arguments...))
    -> int (*)(std::conditional_t<std::is_same_v<Arguments, MPI_Status*>, MPI_Request*, Arguments>...);

template <std::size_t count>
using Words = std::remove_pointer_t<decltype(of_words(std::make_index_sequence<count>()))>;
// The persistent form of a collective.
template <auto function>
using WithInit = std::remove_pointer_t<decltype(with_init(function))>;
// The non-blocking form of a call that gives a status.
template <auto function>
using WithRequest = std::remove_pointer_t<decltype(with_request(function))>;

}  // namespace perfloom::probe
