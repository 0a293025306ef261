// Runs the application so that neither it nor its caller can tell that `record` stands between them.
#pragma once

#include <string>
#include <vector>

namespace perfloom {

// Replaces this process.
[[noreturn]] void become(const std::vector<std::string>& command);

// Runs the command, passing signals on, and returns its wait status. Signals stay blocked afterwards, so
// that a launcher which is ending the job does not cut the profile short.
int supervise(const std::vector<std::string>& command);

// MPICH's launcher lets the other ranks wait for ever for one that exits before MPI_Init.
void abort_launcher_job(int status);

// Ends this process as the command ended: with its status, or by its signal.
[[noreturn]] void exit_like(int wait_status);

}  // namespace perfloom
