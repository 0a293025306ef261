// Results that appear under their names only once they are whole, whatever ends the writing.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <filesystem>
#include <set>
#include <string>
#include <utility>

namespace perfloom::format {

// While one exists, the signals that `install_handlers` takes over wait. Without that call it does nothing.
class Uninterrupted {
 public:
  Uninterrupted() : is_outermost_(depth_++ == 0 && has_handlers_) {
    if (!is_outermost_) return;
    const sigset_t signals = ending_signals();
    pthread_sigmask(SIG_BLOCK, &signals, &mask_);
    lock();
  }
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
  ~Uninterrupted() {
    --depth_;
    if (!is_outermost_) return;
    is_locked_.clear();
    pthread_sigmask(SIG_SETMASK, &mask_, nullptr);
  }

  // For a program's `main` only. Signals still end the program, but take its pending files along, and passing
  // `ulimit -f` becomes an error of the write. What the program starts inherits none of this.
  static void install_handlers() {
    has_handlers_ = true;
    for (const int signal : kSignals) handle(signal, end_by);
    handle(SIGXFSZ, [](int /*signal*/) {});
  }

  // For a program that is about to end without unwinding. No thread can begin or finish a file afterwards.
  static void abandon_files() {
    if (depth_ == 0) lock();
    ++depth_;
    for (const char* name : *files_) unlink(name);
  }

 private:
  friend class PendingFile;
  static constexpr std::array kSignals{SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXCPU, SIGUSR1, SIGUSR2};

  static sigset_t ending_signals() {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int signal : kSignals) sigaddset(&signals, signal);
    return signals;
  }

  // One that is ignored, as under nohup, or that a library handles, stays so.
  static void handle(int signal, void (*handler)(int)) {
    struct sigaction action {};
    if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) return;
    action.sa_handler = handler;
    action.sa_mask = ending_signals();
    sigaction(signal, &action, nullptr);
  }

  static void end_by(int signal) {
    abandon_files();
    std::signal(signal, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal);
    pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
    raise(signal);
    _exit(128 + signal);  // a container's first process outlives that
  }

  // A handler may run on any thread, and cannot take a mutex.
  static void lock() {
    while (is_locked_.test_and_set()) usleep(100);
  }

  static inline bool has_handlers_ = false;
  static inline std::atomic_flag is_locked_;
  static inline thread_local int depth_ = 0;
  static inline auto* const files_ = new std::set<const char*>;  // a signal may come after the destructors

  bool is_outermost_;
  sigset_t mask_{};
};

// A hidden file beside the one that it is to become. Failures return false and set errno.
class PendingFile {
 public:
  explicit PendingFile(const std::filesystem::path& path) : target_(path), name_(path) {
    std::error_code error;
    const std::filesystem::file_status earlier = status(path, error);
    const std::string& text = path.native();
    // These may stand for a regular file that the shell has opened, perhaps to append to it.
    is_stream_ = (exists(earlier) && !is_regular_file(earlier)) || text == "/dev/stdout" ||
                 text == "/dev/stderr" || text.starts_with("/dev/fd/") || text.starts_with("/proc/self/fd/");
    if (is_stream_ || !exists(earlier)) return;
    earlier_mode_ = static_cast<int>(earlier.permissions());
    if (std::filesystem::path linked = canonical(path, error); !error) target_ = std::move(linked);
  }
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile() {
    if (!is_pending_) return;
    const Uninterrupted step;
    unlink(name());
    set_pending(false);
  }

  // A device or pipe has no earlier content to keep, and is written in place.
  [[nodiscard]] bool is_stream() const { return is_stream_; }
  // What to open after `create`. Do so without O_CREAT, or a signal's handler could miss it.
  [[nodiscard]] const char* name() const { return name_.c_str(); }

  [[nodiscard]] bool create() {
    static std::atomic<unsigned long> serial;
    if (is_stream_) return true;
    if (earlier_mode_ >= 0 && access(target_.c_str(), W_OK) != 0) return false;
    const Uninterrupted step;
    int descriptor = -1;
    // Another host may have a process of the same number.
    do {
      name_ = target_.parent_path() /
              (".perfloom-" + std::to_string(getpid()) + "-" + std::to_string(++serial) + ".partial");
      descriptor = open(name(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, earlier_mode_ >= 0 ? 0600 : 0666);
    } while (descriptor < 0 && errno == EEXIST);
    if (descriptor < 0) return false;
    close(descriptor);
    set_pending(true);
    return true;
  }

  // Gives it its name, and the permissions of the file that it replaces.
  [[nodiscard]] bool commit() {
    if (!is_pending_) return true;
    const Uninterrupted step;
    if (earlier_mode_ >= 0) chmod(name(), static_cast<mode_t>(earlier_mode_));
    if (std::rename(name(), target_.c_str()) != 0) return false;
    set_pending(false);
    return true;
  }

 private:
  void set_pending(bool is_pending) {
    is_pending_ = is_pending;
    if (!Uninterrupted::has_handlers_) return;
    is_pending ? void(Uninterrupted::files_->insert(name())) : void(Uninterrupted::files_->erase(name()));
  }

  std::filesystem::path target_;
  std::filesystem::path name_;
  int earlier_mode_ = -1;
  bool is_stream_ = false;
  bool is_pending_ = false;
};

}  // namespace perfloom::format
