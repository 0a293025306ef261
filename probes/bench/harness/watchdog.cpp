#include "bench/harness/watchdog.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <cmath>
#include <csignal>
#include <cstdio>

#include "bench/harness/system.hpp"

namespace perfloom::bench {
namespace {

constexpr double kRearmSeconds = 0.5;
constexpr double kSlowestBytesPerSecond = 20e6;

std::array<char, 512> current_subject;
std::atomic<const char*> current_step;
std::atomic<std::size_t> current_iteration;

void bark(int /*signal*/) {
  std::array<char, 24> iteration{};
  std::to_chars(iteration.data(), &iteration.back(), current_iteration.load());
  std::array<char, 1024> line{};
  char* end = line.data();
  for (const std::string_view part : std::initializer_list<const char*>{
           "perfloom: STUCK ", current_subject.data(), " in ", current_step.load(), ", iteration ",
           iteration.data(), ". Finished results are kept; without any, the file of -o is as it was.",
           " --timeout allows more time.\n"}) {
    end = std::copy(part.begin(), part.end(), end);
  }
  [[maybe_unused]] const ssize_t written =
      write(STDERR_FILENO, line.data(), static_cast<std::size_t>(end - line.data()));
  sleep(1);  // for the other ranks to say where they are, before the launcher ends them
  _exit(1);
}

}  // namespace

Watchdog::Watchdog(const std::string& subject, double patience_seconds)
    : base_seconds_(patience_seconds), patience_seconds_(patience_seconds) {
  std::snprintf(current_subject.data(), current_subject.size(), "%s", subject.c_str());
  current_step = "the set-up";
  current_iteration = 0;
  std::signal(SIGALRM, bark);
  arm();
}

Watchdog::~Watchdog() { alarm(0); }

void Watchdog::arm() {
  armed_at_ = now();
  alarm(static_cast<unsigned>(std::ceil(patience_seconds_ + kRearmSeconds)));
}

void Watchdog::enter(const char* step, std::size_t iteration) {
  current_step.store(step, std::memory_order_relaxed);
  current_iteration.store(iteration, std::memory_order_relaxed);
  if (now() - armed_at_ > kRearmSeconds) arm();
}

void Watchdog::allow_for(std::size_t bytes) {
  patience_seconds_ = base_seconds_ + static_cast<double>(bytes) / kSlowestBytesPerSecond;
  arm();
}

}  // namespace perfloom::bench
