#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>

namespace perfloom {

// Reserves room that is about to be filled. A fault for each small page takes longer than the filling, and
// many systems give huge pages only to those who ask.
void reserve_in_huge_pages(auto& container, std::size_t count) {
  constexpr std::size_t kLeastBytes = std::size_t{4} << 20;
  container.reserve(count);
  const std::size_t bytes = count * sizeof *container.data();
  if (bytes < kLeastBytes) return;
  auto* const start = reinterpret_cast<char*>(container.data());
  const auto into_page = reinterpret_cast<std::uintptr_t>(start) % static_cast<std::uintptr_t>(getpagesize());
  madvise(start - into_page, bytes + into_page, MADV_HUGEPAGE);
}

}  // namespace perfloom
