#include "bench/mpi/replay_batch.hpp"

#include "bench/harness/system.hpp"

namespace perfloom::bench {
namespace {

constexpr int kTag = 1;

// Sets a payload apart from the sender's others in the batch.
int stream_of(const Message& message) {
  constexpr int kLanes = (1 << 20) / kLongestBatch;  // the guards' streams come after
  const Leg& leg = *message.leg;
  return (leg.way.is_collective() ? leg.from : leg.to) % kLanes * static_cast<int>(kLongestBatch) +
         message.in_batch;
}

}  // namespace

Batch::Batch(const Stage& stage, format::Way way, const std::vector<Action>& actions)
    : stage_(stage), way_(way), requests_(actions.size(), MPI_REQUEST_NULL) {
  transfers_.emplace_back(stage.world, stage.memory.machine.options, 0, 0).at_end([this] {
    for (MPI_Request& request : requests_) {
      if (request != MPI_REQUEST_NULL) MPI_Request_free(&request);
    }
  });
  calls_.reserve(actions.size());
  arriving_.reserve(actions.size());
  for (const Action& action : actions) calls_.push_back(prepare(action));
}

Batch::Call Batch::prepare(const Action& action) {
  Call call{action};
  Transfer& t = transfers_.front();
  const Memory& memory = stage_.memory;
  const auto sender = [&](const Message& message) {
    return memory.sender(t, message.leg->bytes, 1, stream_of(message));
  };
  const auto receiver = [&](const Message& message) {
    return memory.receiver(t, {message.leg->from, stream_of(message)}, message.leg->bytes);
  };
  const Leg* out = action.out.leg;
  const Leg* in = action.in.leg;
  if (action.kind == Action::kCollective) {
    Team& group = *stage_.groups.at(out->from);
    // A plan has one block of a scattered sum, and the benchmark the whole vector.
    const bool is_scattered =
        way_.call == format::Call::kReduceScatter || way_.call == format::Call::kReduceScatterBlock;
    const std::size_t bytes = out->bytes * static_cast<std::size_t>(is_scattered ? group.size : 1);
    call.collective = collective_of(way_.call, transfers_.emplace_back(group, t.options, bytes, 0), memory,
                                    stream_of(action.out), out->root);
    call.in = call.collective.in;
  } else if (action.kind == Action::kExpose) {
    const Buffer own =
        t.adopt(*stage_.window_space, stage_.window.base + action.out.window_offset, out->bytes);
    way_.reads_window() ? t.sends(own, stream_of(action.out))
                        : t.receives(own, {out->from, stream_of(action.out)});
  } else if (action.kind == Action::kAccess && way_.reads_window()) {
    call.in = receiver(action.out);
  } else {
    if (out != nullptr) call.out = sender(action.out);
    if (in != nullptr) call.in = receiver(action.in);
  }

  if ((action.kind == Action::kCollective && way_.is_immediate) ||
      (action.kind == Action::kSend && way_.send_returns_at_once()) ||
      (action.kind == Action::kReceive && way_.receive_returns_at_once()))
    call.request = &requests_[prepared_++];
  if (way_.call == format::Call::kPersistent && out != nullptr)
    MPI_Send_init(call.out.in(), as_count(out->bytes), MPI_BYTE, out->to, kTag, stage_.world.comm,
                  call.request);
  if (way_.call == format::Call::kPersistent && in != nullptr)
    MPI_Recv_init(call.in.in(), as_count(in->bytes), MPI_BYTE, in->from, kTag, stage_.world.comm,
                  call.request);
  return call;
}

void Batch::fill(std::uint64_t iteration) {
  for (Transfer& transfer : transfers_) transfer.fill(iteration);
  if (is_locked()) MPI_Win_sync(stage_.window.handle);
}

double Batch::run() {
  if (way_.is_one_sided() && !is_locked()) MPI_Win_fence(0, stage_.window.handle);
  const double seconds = seconds_of([&] {
    for (const Call& call : calls_) perform(call);
  });
  if (is_locked()) stage_.world.barrier(), MPI_Win_sync(stage_.window.handle);
  const bool has_called = std::any_of(calls_.begin(), calls_.end(),
                                      [](const Call& call) { return call.action.kind != Action::kExpose; });
  return has_called ? seconds : 0;
}

std::string Batch::check() const {
  for (const Transfer& transfer : transfers_) {
    if (const std::optional<Failure> failure = transfer.check()) return failure->text;
  }
  return "";
}

void Batch::perform(const Call& call) {
  MPI_Comm comm = stage_.world.comm;
  const Leg* out = call.action.out.leg;
  const Leg* in = call.action.in.leg;
  const int in_count = as_count(call.in.own.bytes);
  switch (call.action.kind) {
    case Action::kExpose: return;
    case Action::kComplete: return complete();
    case Action::kSend: send(call); break;
    case Action::kAccess: access(call); break;
    case Action::kCollective: call.collective.start(call.request); break;
    case Action::kReceive:
      if (call.request == nullptr) {
        MPI_Recv(call.in.in(), in_count, MPI_BYTE, in->from, kTag, comm, MPI_STATUS_IGNORE);
      } else if (way_.call != format::Call::kPersistent) {
        MPI_Irecv(call.in.in(), in_count, MPI_BYTE, in->from, kTag, comm, call.request);
      }
      break;
    case Action::kSendrecv:
      MPI_Sendrecv(call.out.out(), as_count(call.out.own.bytes), MPI_BYTE,
                   out != nullptr ? out->to : MPI_PROC_NULL, kTag, call.in.in(), in_count, MPI_BYTE,
                   in != nullptr ? in->from : MPI_PROC_NULL, kTag, comm, MPI_STATUS_IGNORE);
      break;
  }
  if (call.request != nullptr) ++started_;
  if (call.request == nullptr && call.action.kind != Action::kAccess) return call.in.arrived();
  arriving_.push_back(&call.in);
}

void Batch::send(const Call& call) {
  const std::byte* data = call.out.out();
  const int count = as_count(call.out.own.bytes);
  const int to = call.action.out.leg->to;
  MPI_Comm comm = stage_.world.comm;
  switch (way_.call) {
    case format::Call::kSend: MPI_Send(data, count, MPI_BYTE, to, kTag, comm); break;
    case format::Call::kSsend: MPI_Ssend(data, count, MPI_BYTE, to, kTag, comm); break;
    case format::Call::kIsend: MPI_Isend(data, count, MPI_BYTE, to, kTag, comm, call.request); break;
    case format::Call::kIssend: MPI_Issend(data, count, MPI_BYTE, to, kTag, comm, call.request); break;
    default: break;  // persistent requests start together
  }
}

void Batch::access(const Call& call) const {
  const Leg& leg = *call.action.out.leg;
  const int count = as_count(leg.bytes);
  const auto place = static_cast<MPI_Aint>(call.action.out.window_offset + Transfer::lead_bytes(leg.bytes));
  MPI_Win window = stage_.window.handle;
  if (way_.call == format::Call::kPut) {
    MPI_Put(call.out.out(), count, MPI_BYTE, leg.to, place, count, MPI_BYTE, window);
  } else if (way_.call == format::Call::kAccumulate) {
    MPI_Accumulate(call.out.out(), count, MPI_BYTE, leg.to, place, count, MPI_BYTE, MPI_REPLACE, window);
  } else if (way_.call == format::Call::kGet) {
    MPI_Get(call.in.in(), count, MPI_BYTE, leg.from, place, count, MPI_BYTE, window);
  } else {
    MPI_Get_accumulate(nullptr, 0, MPI_BYTE, call.in.in(), count, MPI_BYTE, leg.from, place, count, MPI_BYTE,
                       MPI_NO_OP, window);
  }
}

void Batch::complete() {
  MPI_Request* open = requests_.data() + completed_;
  const int count = as_count(started_ - completed_);
  completed_ = started_;
  if (way_.call == format::Call::kPersistent) MPI_Startall(count, open);
  if (way_.is_one_sided()) {
    is_locked() ? MPI_Win_flush_all(stage_.window.handle) : MPI_Win_fence(0, stage_.window.handle);
  } else if (stage_.completion == format::Completion::kWaitall) {
    MPI_Waitall(count, open, MPI_STATUSES_IGNORE);
  } else {
    for (int done = 0, which = 0; done < count; ++done) {
      stage_.completion == format::Completion::kWait ? MPI_Wait(open + done, MPI_STATUS_IGNORE)
                                                     : MPI_Waitany(count, open, &which, MPI_STATUS_IGNORE);
    }
  }
  for (const Port* port : arriving_) port->arrived();
  arriving_.clear();
}

}  // namespace perfloom::bench
