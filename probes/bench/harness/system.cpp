#include "bench/harness/system.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "format/bench_results.hpp"

namespace perfloom::bench {
namespace {

namespace fs = std::filesystem;

// The number after the word `key`, or at the start of the file.
std::size_t number_in(const fs::path& file, const std::string& key, std::size_t otherwise) {
  std::ifstream in(file);
  for (std::string word; !key.empty() && in >> word && word != key;) {
  }
  std::size_t number = 0;
  return in >> number ? number : otherwise;
}

std::size_t room_in_control_groups() {
  std::size_t room = SIZE_MAX;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_unified = line.starts_with("0::");
    if (!is_unified && line.find(":memory:") == std::string::npos) continue;
    // A limit may be set at any level, and page cache gives way.
    for (fs::path group = line.substr(line.find('/'));; group = group.parent_path()) {
      const fs::path folder = (is_unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory") + group.string();
      const std::size_t limit =
          number_in(folder / (is_unified ? "memory.max" : "memory.limit_in_bytes"), "", SIZE_MAX);
      const std::size_t used = number_in(folder / "memory.stat", is_unified ? "anon" : "total_rss", 0);
      room = std::min(room, limit - std::min(limit, used));
      if (!group.has_relative_path()) break;
    }
  }
  return room;
}

}  // namespace

double clock_cost() {
  static const double cost = [] {
    std::vector<double> samples(1001);
    for (double& sample : samples) sample = seconds_of([] {});
    return format::median_of(samples).value;
  }();
  return cost;
}

std::string first_line(const std::string& path) {
  std::ifstream in(path);
  std::string line;
  std::getline(in, line);
  return line;
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::size_t page_bytes() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

std::size_t free_host_memory() {
  rlimit limit{};
  getrlimit(RLIMIT_AS, &limit);
  const std::size_t mapped = number_in("/proc/self/status", "VmSize:", 0) * 1024;
  return std::min({number_in("/proc/meminfo", "MemAvailable:", SIZE_MAX / 1024) * 1024,
                   room_in_control_groups(), limit.rlim_cur - std::min(limit.rlim_cur, mapped)});
}

std::size_t resident_bytes() { return number_in("/proc/self/status", "VmRSS:", 0) * 1024; }

double seconds_kept_waiting() {
  double running = 0;
  double waiting = 0;
  std::ifstream("/proc/thread-self/schedstat") >> running >> waiting;
  return waiting * 1e-9;
}

}  // namespace perfloom::bench
