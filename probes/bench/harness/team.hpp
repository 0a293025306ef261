// The ranks that work together. The harness knows them only through this, so it needs no MPI. By itself it is
// a team of one.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace perfloom::bench {

enum class Combine : std::uint8_t { kMax, kSum };

class Team {
 public:
  Team() = default;
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  virtual ~Team() = default;

  int rank = 0;
  int size = 1;
  std::vector<int> world_ranks{0};
  bool is_crowded = false;  // ranks outnumber CPUs, so the harness's own waits must give way

  virtual void barrier() {}
  // A barrier that sleeps, for ranks that must not disturb a measurement.
  virtual void rest() {}
  // Whole numbers, so that every rank gets the same bits and takes the same decision.
  virtual void combine(std::span<std::int64_t> /*values*/, Combine /*how*/) {}
  virtual void broadcast(void* /*data*/, std::size_t /*bytes*/, int /*root*/) {}
  // Every rank's bytes, for every rank.
  virtual std::vector<std::string> gather(const std::string& own) { return {own}; }
  // Only the members call this.
  virtual std::unique_ptr<Team> subteam(const std::vector<int>& /*members*/) {
    return std::make_unique<Team>();
  }
  // Ends the whole job.
  [[noreturn]] virtual void abort(int status) { std::exit(status); }

  std::int64_t largest(std::int64_t value) {
    combine({&value, 1}, Combine::kMax);
    return value;
  }

  std::string text_of(int root, std::string text) {
    std::size_t length = text.size();
    broadcast(&length, sizeof length, root);
    text.resize(length);
    if (length > 0) broadcast(text.data(), length, root);
    return text;
  }

  // That of the lowest rank which has one.
  std::string first_message(std::string message) {
    const auto from_end = static_cast<int>(largest(message.empty() ? 0 : size - rank));
    return from_end == 0 ? "" : text_of(size - from_end, std::move(message));
  }
};

}  // namespace perfloom::bench
