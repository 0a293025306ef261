/* Prints "ready", then a line for each SIGUSR1, until SIGTERM ends it. */
#include <signal.h>
#include <unistd.h>

static void report(int signal) {
  if (write(STDOUT_FILENO, "got\n", 4) < 0) _exit(signal);
}

int main(void) {
  signal(SIGUSR1, report);
  if (write(STDOUT_FILENO, "ready\n", 6) < 0) return 1;
  alarm(60);
  for (;;) pause();
}
