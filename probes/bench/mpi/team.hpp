#pragma once

#include <mpi.h>

#include "bench/harness/transfer.hpp"

namespace perfloom::bench {

class MpiTeam : public Team {
 public:
  // Takes the communicator over.
  MpiTeam(MPI_Comm own, std::vector<int> members);
  ~MpiTeam() override;

  void barrier() override;
  void rest() override;
  void combine(std::span<std::int64_t> values, Combine how) override;
  void broadcast(void* data, std::size_t bytes, int root) override;
  std::vector<std::string> gather(const std::string& own) override;
  std::unique_ptr<Team> subteam(const std::vector<int>& members) override;
  [[noreturn]] void abort(int status) override;

  MPI_Comm comm;
};

inline MPI_Comm comm_of(const Transfer& transfer) { return static_cast<MpiTeam&>(transfer.team).comm; }

// The plan has made sure that it fits.
inline int as_count(std::size_t number) { return static_cast<int>(number); }

}  // namespace perfloom::bench
