#include "profiler/recorder/network.hpp"

#include <glob.h>

#include <cinttypes>

#include "format/environment.hpp"
#include "profiler/recorder/image.hpp"
#include "profiler/recorder/proc_file.hpp"

namespace perfloom::probe {
namespace {

struct Interface {
  std::array<char, 80> name;
  std::uint64_t sent;
  std::uint64_t received;
};

std::array<Interface, 64> at_start;
std::size_t interface_count = 0;

template <class Visit>
void for_each_interface(Visit visit) {
  if (FILE* table = std::fopen("/proc/self/net/dev", "re")) {
    for (std::array<char, 512> line{}; std::fgets(line.data(), line.size(), table) != nullptr;) {
      Interface found{};
      const int fields =
          std::sscanf(line.data(), " %63[^:|]: %" SCNu64 " %*u %*u %*u %*u %*u %*u %*u %" SCNu64,
                      found.name.data(), &found.received, &found.sent);
      if (fields == 3 && std::string_view(found.name.data()) != "lo") visit(found);
    }
    std::fclose(table);
  }
  // RDMA bypasses the kernel's counts. Its ports count in words of four bytes.
  glob_t ports{};
  glob("/sys/class/infiniband/*/ports/*/counters", 0, nullptr, &ports);
  for (const char* folder : std::span(ports.gl_pathv, ports.gl_pathc)) {
    const auto bytes = [&](const char* file) {
      return 4 * std::strtoull(ProcFile(format::Path("%s/%s", folder, file).c_str()).after(""), nullptr, 10);
    };
    std::array<char, 64> device{};
    unsigned port = 0;
    Interface found{{}, bytes("port_xmit_data"), bytes("port_rcv_data")};
    std::sscanf(folder, "/sys/class/infiniband/%63[^/]/ports/%u", device.data(), &port);
    std::snprintf(found.name.data(), found.name.size(), "%s:%u", device.data(), port);
    visit(found);
  }
  globfree(&ports);
}

void store(const Interface& now) {
  for (const Interface& before : std::span(at_start.data(), interface_count)) {
    if (before.name != now.name || now.sent + now.received == 0 || now.sent < before.sent ||
        now.received < before.received)
      continue;
    const format::Path totals("%" PRIu64 " %" PRIu64, now.sent - before.sent, now.received - before.received);
    image.add(format::Fact{},
              {format::fact::kInterfacePrefix, now.name.data(), Image::kSeparator, totals.c_str()});
  }
}

}  // namespace

void note_network(bool at_end) {
  if (!format::first_rank_on_host()) return;
  for_each_interface([&](const Interface& found) {
    if (at_end) return store(found);
    if (interface_count < at_start.size()) at_start[interface_count++] = found;
  });
}

}  // namespace perfloom::probe
