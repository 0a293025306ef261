#include "launch/memory_file.hpp"

#include <sys/mman.h>

#include <cstring>
#include <fstream>

#include "model/error.hpp"

namespace perfloom {

std::string memory_file(std::string_view text) {
  const int descriptor = memfd_create("perfloom", 0);
  std::string path = fmt::format("/proc/self/fd/{}", descriptor);
  if (descriptor < 0 || !(std::ofstream(path) << text << std::flush))
    throw Error("cannot keep {} bytes in memory: {}", text.size(), std::strerror(errno));
  return path;
}

}  // namespace perfloom
