// One case at one size on one rank. A pattern allocates its buffers here, says what they send and receive,
// and gives the code to time. Filling, poisoning, guarding and checking follow from that.
#pragma once

#include <functional>
#include <optional>

#include "bench/data/diagnosis.hpp"
#include "bench/harness/options.hpp"
#include "bench/harness/space.hpp"
#include "bench/harness/team.hpp"

namespace perfloom::bench {

// Slots of equal size, with guard bytes before, between and after them.
struct Buffer {
  Space* space = nullptr;
  std::byte* data = nullptr;
  std::size_t bytes = 0;
  std::size_t slots = 1;
  std::size_t stride = 0;  // 0 where reused buffers make all slots one

  [[nodiscard]] std::byte* slot(std::size_t index) const { return data + index * stride; }
};

// Who sends a message, and which of that rank's send buffers it is.
struct Origin {
  static constexpr int kSumOfAll = -1;
  int sender;
  int stream = 0;
};

enum Part : std::uint8_t { kWhole, kPack, kExchange, kUnpack, kAlone, kExposed, kPartCount };

// Seconds of one iteration, by Part.
using Sample = std::array<double, kPartCount>;

struct Failure {
  Fault fault;
  std::string text;
};

class Transfer {
 public:
  Transfer(Team& team, const Options& options, std::size_t size, std::size_t round);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer();

  Team& team;
  const Options& options;
  std::size_t size;         // a pattern that cannot meet it exactly puts the true one here
  const std::size_t round;  // counts the fresh set-ups of this size

  // Set by the pattern, alike on all ranks.
  std::function<Sample()> run;
  std::vector<std::function<void()>> before;  // untimed, between filling and running
  std::vector<std::function<void()>> after;   // untimed, between running and checking
  std::size_t operations = 1;                 // in one run; times are given for one operation
  double moved_bytes = 0;                     // by one operation; 0 gives no bandwidth
  double messages = 0;                        // in one operation; 0 gives no rate
  // For what a pattern checks itself. Empty text means all is well.
  std::vector<std::function<std::string()>> own_checks;

  // How many messages of this size to keep in flight.
  [[nodiscard]] std::size_t window() const;
  // The most that `window()` messages take, with their guards.
  static std::size_t window_bytes(std::size_t size);

  Buffer allocate(Space& space, std::size_t bytes, std::size_t slots = 1);
  // Guards memory that the caller owns, of allocation_bytes().
  Buffer adopt(Space& space, std::byte* allocation, std::size_t bytes, std::size_t slots = 1);
  static std::size_t allocation_bytes(std::size_t bytes, std::size_t slots);
  // How far into such memory the first slot starts.
  static std::size_t lead_bytes(std::size_t bytes);

  // Filled afresh for each iteration, and must come back unchanged. Without a region: every slot.
  std::size_t sends(const Buffer& buffer, int stream = 0);
  std::size_t sends(const Buffer& buffer, const Region& region, int stream = 0);
  // Poisoned for each iteration, and must then hold what lay at `source` in the sender's buffer.
  std::size_t receives(const Buffer& buffer, Origin origin);
  std::size_t receives(const Buffer& buffer, const Region& region, Origin origin, const Layout& source);
  // The same for a function of other payloads.
  std::size_t computes(const Buffer& buffer, std::function<Payload(std::uint64_t)> payload);
  // Must not be written.
  void keeps(const Buffer& buffer, const Region& region);

  // What belongs in the place whose number one of the above returned, in this iteration.
  [[nodiscard]] Piece piece(std::size_t place) const;
  [[nodiscard]] std::uint64_t iteration() const { return iteration_; }

  // Runs when the transfer ends, in reverse order.
  void at_end(std::function<void()> clean_up) { clean_ups_.push_back(std::move(clean_up)); }
  template <class T, class... Arguments>
  T& make(Arguments&&... arguments) {
    auto made = std::make_shared<T>(std::forward<Arguments>(arguments)...);
    at_end([made] {});
    return *made;
  }

  // For the harness.
  void fill(std::uint64_t iteration);
  [[nodiscard]] std::optional<Failure> check() const;
  [[nodiscard]] bool has_checks() const;
  [[nodiscard]] std::size_t allocated_bytes() const { return allocated_bytes_; }

 private:
  enum class Role : std::uint8_t { kReceive, kSend, kGuard };
  struct Place {
    Role role;
    Space* space;
    Piece piece;
    std::function<Payload(std::uint64_t)> payload;
    std::string sender;
    bool in_slots = false;
    std::ptrdiff_t first_offset = 0;  // of the piece's base from the buffer
  };

  std::size_t add(Role role, const Buffer& buffer, const Region& region, Origin origin, const Layout& source);
  std::size_t add_slots(Role role, const Buffer& buffer, Origin origin);
  [[nodiscard]] std::vector<Space*> spaces() const;
  [[nodiscard]] Failure explain(const Place& place) const;

  std::vector<Place> places_;
  std::vector<std::function<void()>> clean_ups_;
  std::size_t allocated_bytes_ = 0;
  std::uint64_t iteration_ = 0;
  bool is_filled_ = false;
};

}  // namespace perfloom::bench
