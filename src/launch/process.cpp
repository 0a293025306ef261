#include "launch/process.hpp"

#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "format/environment.hpp"
#include "model/error.hpp"

namespace perfloom {
namespace {

// The child dies with this process, as the application would if the SIGKILL had been sent to it.
pid_t fork_dependent() {
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) throw Error("cannot start a process: {}", std::strerror(errno));
  if (child == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)) _exit(1);
  return child;
}

// A signal to the whole process group (Ctrl-C, a launcher, a batch system) reaches the application by
// itself, and must not be passed on again: a second SIGINT makes mpirun quit without cleaning up. The
// kernel does not say how a signal was addressed, so this idle member of the group tells.
class Witness {
 public:
  Witness() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      throw Error("cannot start a process: {}", std::strerror(errno));
    }
    process_ = fork_dependent();
    socket_ = ends[process_ == 0 ? 0 : 1];
    close(ends[process_ == 0 ? 1 : 0]);
    if (process_ == 0) serve();
  }
  Witness(const Witness&) = delete;
  Witness& operator=(const Witness&) = delete;
  ~Witness() {
    close(socket_);
    kill(process_, SIGKILL);
    waitpid(process_, nullptr, 0);
  }

  [[nodiscard]] bool also_got(int signal) const {
    bool answer = false;
    return send(socket_, &signal, sizeof signal, MSG_NOSIGNAL) > 0 && read(socket_, &answer, 1) == 1 &&
           answer;
  }

 private:
  [[noreturn]] void serve() const {
    prctl(PR_SET_NAME, "signal-witness");  // out of the way of `pkill perfloom`
    for (int signal = 0; read(socket_, &signal, sizeof signal) == sizeof signal;) {
      sigset_t asked;
      sigemptyset(&asked);
      sigaddset(&asked, signal);
      constexpr timespec kPatience{0, 20'000'000};  // batch systems signal processes one by one
      const bool answer = sigtimedwait(&asked, nullptr, &kPatience) == signal;
      send(socket_, &answer, 1, MSG_NOSIGNAL);
    }
    _exit(0);
  }

  pid_t process_;
  int socket_;
};

}  // namespace

void become(const std::vector<std::string>& command) {
  std::vector<char*> words(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) words[i] = const_cast<char*>(command[i].c_str());
  execvp(words[0], words.data());
  fmt::print(stderr, "perfloom: cannot run '{}': {}. Check its interpreter and architecture.\n", command[0],
             std::strerror(errno));
  abort_launcher_job(kBadInput);
  _exit(kBadInput);
}

int supervise(const std::vector<std::string>& command) {
  sigset_t watched;
  sigset_t inherited_mask;
  sigfillset(&watched);
  for (const int job_control : {SIGTSTP, SIGTTIN, SIGTTOU}) sigdelset(&watched, job_control);
  sigprocmask(SIG_BLOCK, &watched, &inherited_mask);
  const auto inherited_child_action = std::signal(SIGCHLD, SIG_DFL);

  const Witness witness;
  const pid_t child = fork_dependent();
  if (child == 0) {
    std::signal(SIGCHLD, inherited_child_action);
    sigprocmask(SIG_SETMASK, &inherited_mask, nullptr);
    become(command);
  }
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    const int signal = sigwaitinfo(&watched, nullptr);
    if (signal <= 0 || signal == SIGCHLD) continue;
    if (!witness.also_got(signal) || getpgid(child) != getpgrp()) kill(child, signal);
  }
  return status;
}

void abort_launcher_job(int status) {
  const long socket = format::first_number({"PMI_FD"});
  const std::string request = fmt::format("cmd=abort exitcode={}\n", status);
  if (socket < 0) return;
  // The launcher drops output that it has not passed on when the request comes, and that says why the job
  // ends.
  for (int unread = 0, waits = 0; waits < 1000 && ioctl(STDERR_FILENO, FIONREAD, &unread) == 0 && unread > 0;
       ++waits)
    usleep(1000);
  send(static_cast<int>(socket), request.data(), request.size(), MSG_NOSIGNAL);
}

void exit_like(int wait_status) {
  std::fflush(nullptr);
  if (!WIFSIGNALED(wait_status)) _exit(WEXITSTATUS(wait_status));
  const int signal = WTERMSIG(wait_status);
  prctl(PR_SET_DUMPABLE, 0);  // a core of this process could overwrite the application's
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  raise(signal);
  _exit(128 + signal);
}

}  // namespace perfloom
