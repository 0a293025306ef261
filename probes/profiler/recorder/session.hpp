// A rank's recording, from the end of MPI_Init to the profile file.
#pragma once

#include <string_view>

namespace perfloom::probe {

// Joins the job's spool. On failure it says why and returns false, and calls pass through.
bool open_session(std::string_view mpi_version, std::string_view call_names);

void start_wall_clock(double overhead_ticks_per_call);

// Comes before the real MPI_Finalize, which is collective: once that returns, all ranks have closed.
void close_session();

// When no `record` is waiting to do so, the rank that made the spool turns it into the profile.
void pack_if_unsupervised(bool others_may_lag);

}  // namespace perfloom::probe
