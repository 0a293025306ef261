#include "bench/mpi/team.hpp"

#include <algorithm>
#include <thread>

namespace perfloom::bench {
namespace {

// MPICH spins in a blocking call, which on a crowded host costs a time slice for each message.
template <class Pause>
void poll(MPI_Request& request, Pause pause) {
  for (int is_done = 0; MPI_Test(&request, &is_done, MPI_STATUS_IGNORE), is_done == 0;) pause();
}

}  // namespace

MpiTeam::MpiTeam(MPI_Comm own, std::vector<int> members) : comm(own) {
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
  world_ranks = std::move(members);
}

MpiTeam::~MpiTeam() { MPI_Comm_free(&comm); }

void MpiTeam::barrier() {
  if (!is_crowded) return void(MPI_Barrier(comm));
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(comm, &request);
  poll(request, std::this_thread::yield);
}

void MpiTeam::rest() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(comm, &request);
  int tests = 0;
  poll(request, [&] {
    // A burst of tests lets a barrier of many steps get on.
    if (++tests % 16 == 0) std::this_thread::sleep_for(std::chrono::microseconds(std::min(tests, 1000)));
  });
}

void MpiTeam::combine(std::span<std::int64_t> values, Combine how) {
  MPI_Op operation = how == Combine::kSum ? MPI_SUM : MPI_MAX;
  const int count = as_count(values.size());
  if (!is_crowded)
    return void(MPI_Allreduce(MPI_IN_PLACE, values.data(), count, MPI_INT64_T, operation, comm));
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, values.data(), count, MPI_INT64_T, operation, comm, &request);
  poll(request, std::this_thread::yield);
}

void MpiTeam::broadcast(void* data, std::size_t bytes, int root) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibcast(data, as_count(bytes), MPI_BYTE, root, comm, &request);
  poll(request, std::this_thread::yield);
}

std::vector<std::string> MpiTeam::gather(const std::string& own) {
  const auto longest = static_cast<std::size_t>(largest(static_cast<std::int64_t>(own.size()))) + 1;
  std::string padded = own;
  padded.resize(longest);
  std::string all(longest * static_cast<std::size_t>(size), '\0');
  MPI_Allgather(padded.data(), as_count(longest), MPI_CHAR, all.data(), as_count(longest), MPI_CHAR, comm);
  std::vector<std::string> texts;
  for (std::size_t at = 0; at < all.size(); at += longest) texts.emplace_back(&all[at]);
  return texts;
}

std::unique_ptr<Team> MpiTeam::subteam(const std::vector<int>& members) {
  MPI_Group everyone = MPI_GROUP_NULL;
  MPI_Group chosen = MPI_GROUP_NULL;
  MPI_Comm own = MPI_COMM_NULL;
  MPI_Comm_group(comm, &everyone);
  MPI_Group_incl(everyone, as_count(members.size()), members.data(), &chosen);
  MPI_Comm_create_group(comm, chosen, 0, &own);
  MPI_Group_free(&chosen);
  MPI_Group_free(&everyone);
  auto team = std::make_unique<MpiTeam>(own, members);
  team->is_crowded = is_crowded;
  return team;
}

void MpiTeam::abort(int status) {
  MPI_Abort(MPI_COMM_WORLD, status);
  std::exit(status);
}

}  // namespace perfloom::bench
