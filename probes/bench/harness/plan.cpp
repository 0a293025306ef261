#include "bench/harness/plan.hpp"

#include <algorithm>
#include <map>
#include <regex>
#include <utility>

#include "bench/gpu/commscope_names.hpp"
#include "bench/text.hpp"

namespace perfloom::bench {
namespace {

std::regex pattern_of(const std::string& filter) {
  try {
    return std::regex(filter, std::regex::nosubs);
  } catch (const std::regex_error& error) {
    throw Refusal("--filter '", filter, "' is not a regular expression: ", error.what());
  }
}

std::string shortage(const Case& chosen, std::size_t size) {
  if (size > chosen.largest) return cat("it takes at most ", chosen.largest, " bytes");
  std::map<Space*, std::size_t> totals;
  for (const Need& need : chosen.needs ? chosen.needs(size) : std::vector<Need>())
    totals[need.space] += need.bytes;
  for (const auto& [space, bytes] : totals) {
    if (const std::size_t usable = usable_bytes(*space); bytes > usable)
      return shortage_of_memory(bytes, usable);
  }
  return "";
}

// Sizes that the user named must all fit; a case's own stop short.
std::string choose_sizes(Planned& planned, const Options& options) {
  const Case& chosen = *planned.of;
  const bool are_named = chosen.takes_sizes && !options.sizes.empty();
  for (const std::size_t size : are_named ? options.sizes : chosen.sizes) {
    if (chosen.takes_sizes && (size < chosen.smallest || size % chosen.granule != 0)) continue;
    const std::string problem = shortage(chosen, size);
    if (problem.empty()) {
      planned.sizes.push_back(size);
    } else if (are_named) {
      return cat("--sizes: ", size, " bytes is too large for ", chosen.name, ": ", problem);
    } else if (planned.sizes.empty()) {
      planned.obstacle = problem;
      return "";
    }
  }
  if (planned.sizes.empty())
    planned.obstacle = chosen.granule == 1 ? cat("its sizes start at ", chosen.smallest, " B")
                                           : cat("its sizes are multiples of ", chosen.granule,
                                                 " bytes, from ", std::max(chosen.smallest, chosen.granule));
  return "";
}

// Nodes differ in their GPUs and free memory.
void agree(std::vector<Planned>& all, Team& world) {
  std::vector<std::int64_t> votes;
  for (const Planned& planned : all) {
    votes.push_back(planned.obstacle.empty() ? 0 : world.size - world.rank);
    votes.push_back(-static_cast<std::int64_t>(planned.sizes.size()));
  }
  world.combine(votes, Combine::kMax);
  for (std::size_t index = 0; index < all.size(); ++index) {
    Planned& planned = all[index];
    planned.sizes.resize(static_cast<std::size_t>(-votes[2 * index + 1]));
    if (votes[2 * index] == 0) continue;
    const int objector = world.size - static_cast<int>(votes[2 * index]);
    const std::string reason = world.text_of(objector, planned.obstacle);
    planned.obstacle = objector == 0 ? reason : cat("on rank ", objector, ", ", reason);
  }
}

// Self-tests say nothing of the system, so they must not pass a run in which all else was skipped.
void refuse_if_idle(const std::vector<Planned>& all) {
  const auto is_self_test = [](const Planned& one) { return one.of->planted != Fault::kNone; };
  const bool wants_self_tests_only = std::all_of(all.begin(), all.end(), is_self_test);
  const auto counts = [&](const Planned& one) {
    return one.obstacle.empty() && (wants_self_tests_only || !is_self_test(one));
  };
  if (std::any_of(all.begin(), all.end(), counts)) return;
  const bool has_self_tests =
      std::any_of(all.begin(), all.end(), [](const Planned& one) { return one.obstacle.empty(); });
  throw Refusal(all.size() == 1  ? all.front().of->name + " cannot run: "
                : has_self_tests ? "no case but the self-test (--filter self-test) can run: "
                                 : "no case can run: ",
                all.front().obstacle);
}

}  // namespace

std::vector<const Case*> matching(const Cases& cases, const Options& options) {
  std::string filter = options.filter;
  if (filter.find("Comm_") != std::string::npos) {
    const std::regex theirs = pattern_of(std::exchange(filter, "$^"));
    for (const gpu::Renaming& name : gpu::kCommScopeNames) {
      if (std::regex_search(name.theirs, theirs)) filter += cat("|^", name.ours, "$");
    }
  }
  const std::regex wanted = pattern_of(filter);
  std::vector<const Case*> matches;
  for (const Case& candidate : cases) {
    if (std::regex_search(candidate.name, wanted) != options.filter_excludes) matches.push_back(&candidate);
  }
  return matches;
}

std::vector<Planned> plan(const Cases& cases, const Options& options, Team& world) {
  std::vector<Planned> all;
  std::string refusal;
  for (const Case* chosen : matching(cases, options)) {
    Planned& planned = all.emplace_back(Planned{chosen, {}, ""});
    try {
      if (chosen->obstacle) planned.obstacle = chosen->obstacle();
      if (planned.obstacle.empty() && refusal.empty()) refusal = choose_sizes(planned, options);
    } catch (const Refusal& error) {
      refusal = error.what();
    }
  }
  if (all.empty()) {
    throw Refusal("--filter '", options.filter, options.filter_excludes ? "' excludes every" : "' matches no",
                  " case of ", options.group, ". `perfloom bench ", options.group, " --list` shows them.");
  }
  if (refusal = world.first_message(refusal); !refusal.empty()) throw Refusal(refusal);
  agree(all, world);
  if (!options.list) refuse_if_idle(all);
  return all;
}

}  // namespace perfloom::bench
