#pragma once

namespace perfloom::probe {

// A program can ask whether an MPI function exists through a weak reference, as mpi4py does for MPI-4's, and
// the shim exports them all. This sets to null those references that only the shim satisfies, as they would
// be without it. It is cheap when nothing has been loaded since the last time.
void clear_false_weak_references();

}  // namespace perfloom::probe
