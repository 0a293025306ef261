// Operations whose peer and size are settled later than the call that made their handle.
#pragma once

#include <array>
#include <cstdlib>

#include "profiler/recorder/communicators.hpp"
#include "profiler/recorder/handle.hpp"
#include "profiler/recorder/lock.hpp"

namespace perfloom::probe {

struct Request {
  enum class Kind : std::uint8_t {
    kReceive,
    kPersistentReceive,
    kPersistentSend,
    kPersistentCollective,
    kMatchedMessage
  };

  Request* next;
  std::uintptr_t handle;
  Kind kind;
  bool to_nobody;  // MPI_PROC_NULL
  std::int32_t peer;
  Communicator* wildcard_scope;  // translates the source of a receive from any source; null for the world
  bool wildcard;
  enum class Size : std::uint8_t { kInStatus, kInBytes, kUnknown } size;  // of what a receive gets
  std::uint16_t group;
  std::uint64_t bytes;

  // While a receive is under way: the call that posted it.
  bool posted;
  bool is_call;  // false for a part of MPI_Startall
  CallId call;
  std::uint64_t where;
  std::uint64_t ticks;
};

// Shared by all threads, since one may complete what another posted. Locks are taken only under
// MPI_THREAD_MULTIPLE, and then one of many.
template <int bucket_bits>
class RequestTable {
 public:
  // The newest comes first: another thread may not yet have erased the handle's previous use.
  void insert(Request* request) {
    const std::size_t bucket = handle_index<bucket_bits>(request->handle);
    const Guard guard(lock_for(bucket), mpi.concurrent);
    request->next = buckets_[bucket];
    buckets_[bucket] = request;
  }

  Request* find(std::uintptr_t handle) {
    const std::size_t bucket = handle_index<bucket_bits>(handle);
    const Guard guard(lock_for(bucket), mpi.concurrent);
    Request* request = buckets_[bucket];
    while (request != nullptr && request->handle != handle) request = request->next;
    return request;
  }

  void erase(const Request* request) {
    const std::size_t bucket = handle_index<bucket_bits>(request->handle);
    const Guard guard(lock_for(bucket), mpi.concurrent);
    Request** link = &buckets_[bucket];
    while (*link != request) link = &(*link)->next;
    *link = request->next;
  }

 private:
  struct alignas(64) PaddedLock : Lock {};
  Lock& lock_for(std::size_t bucket) { return locks_[bucket % locks_.size()]; }

  std::array<Request*, std::size_t{1} << bucket_bits> buckets_{};
  std::array<PaddedLock, 256> locks_{};
};

inline constinit RequestTable<14> requests;
inline constinit RequestTable<10> matched_messages;

// One thread's spare Requests. Capped, for threads that only complete what others post.
class RequestPool {
 public:
  Request* take() {
    if (spare_ == nullptr) [[unlikely]]
      return static_cast<Request*>(std::malloc(sizeof(Request)));
    Request* request = spare_;
    spare_ = request->next;
    --spare_count_;
    return request;
  }

  void give_back(Request* request) {
    if (request->wildcard_scope != nullptr) request->wildcard_scope->release();
    if (spare_count_ >= kMaxSpare) [[unlikely]]
      return std::free(request);
    request->next = spare_;
    spare_ = request;
    ++spare_count_;
  }

 private:
  static constexpr int kMaxSpare = 1024;
  Request* spare_ = nullptr;
  int spare_count_ = 0;
};

}  // namespace perfloom::probe
