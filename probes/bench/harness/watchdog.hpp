// Ends the process, naming the transfer, when one is stuck. It is a timer that never fires in a healthy run,
// so the timed code needs neither polling nor a thread.
#pragma once

#include <string>

namespace perfloom::bench {

class Watchdog {
 public:
  // One at a time.
  Watchdog(const std::string& subject, double patience_seconds);
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();

  // `step` is a literal, such as "the transfer".
  void enter(const char* step, std::size_t iteration);
  void allow_for(std::size_t bytes);

 private:
  void arm();

  double base_seconds_;
  double patience_seconds_;
  double armed_at_ = 0;
};

}  // namespace perfloom::bench
