#include "bench/output/conclusions.hpp"

#include <iomanip>
#include <map>
#include <set>

#include "bench/text.hpp"

namespace perfloom::bench {
namespace {

using Results = std::vector<Result>;
using Sentences = std::vector<std::string>;

// Variants run one after another, and an interval does not hold the machine's drift between them.
constexpr double kDrift = 1.05;

void add_tally(const Results& results, Sentences& sentences) {
  std::map<Outcome, std::size_t> outcomes;
  std::size_t noisy = 0;
  std::size_t oversubscribed = 0;
  for (const Result& result : results) {
    ++outcomes[result.figures.outcome];
    if (result.has_time() && result.figures.oversubscribed) {
      ++oversubscribed;
    } else if (result.has_time() && result.figures.noisy) {
      ++noisy;
    }
  }
  const auto say = [&](std::size_t count, const char* text) {
    if (count > 0) sentences.push_back(counted(count, "result") + text);
  };
  say(outcomes[Outcome::kFailed], " FAILED.");
  say(outcomes[Outcome::kVerified], " verified, every byte.");
  say(outcomes[Outcome::kUnverified], " not verified: the same buffers were sent again and again.");
  say(outcomes[Outcome::kNothingToVerify], " moved no data to verify.");
  say(oversubscribed, " came from more ranks than CPUs, and mostly show the scheduler.");
  say(noisy,
      " came out noisy: other work took the CPU, or the times scatter. Try an idle node or a larger "
      "--budget.");
}

void add_skipped(const Results& results, Sentences& sentences) {
  std::map<std::string, std::set<std::string>> by_reason;
  for (const Result& result : results) {
    if (result.figures.outcome == Outcome::kSkipped) by_reason[result.text].insert(result.of->name);
  }
  for (const auto& [reason, names] : by_reason) {
    const std::string which =
        names.size() == 1 ? *names.begin() : cat(names.size(), " cases, such as ", *names.begin());
    sentences.push_back(cat("Skipped ", which, ": ", reason, '.'));
  }
}

void add_winners(const Results& results, Sentences& sentences) {
  std::map<std::string, std::vector<const Result*>> contests;
  for (const Result& result : results) {
    if (result.has_time() && !result.of->contest.empty()) contests[result.of->contest].push_back(&result);
  }
  for (auto& contest : contests) {
    std::vector<const Result*>& field = contest.second;
    if (field.size() < 2) continue;
    std::sort(field.begin(), field.end(), [](const Result* left, const Result* right) {
      return left->figures.seconds.value < right->figures.seconds.value;
    });
    const format::Median& best = field.front()->figures.seconds;
    const auto way = [&](const Result* result) { return result->of->name.substr(contest.first.size() + 1); };
    const auto behind = [&](const Result* result) {
      const bool is_clear = result->figures.seconds.low > kDrift * best.high;
      return cat(way(result), " takes ", std::fixed, std::setprecision(2),
                 result->figures.seconds.value / best.value, " times as long",
                 is_clear ? "" : " (too close to call)");
    };
    sentences.push_back(cat(contest.first, ": ", way(field.front()), " is fastest, at ", std::fixed,
                            std::setprecision(1), 1e6 * best.value, " µs. ", behind(field[1]),
                            field.size() > 2 ? ", and " + behind(field.back()) : "", '.'));
  }
}

}  // namespace

Sentences conclusions(const Results& results) {
  Sentences sentences;
  add_tally(results, sentences);
  add_skipped(results, sentences);
  add_winners(results, sentences);
  return sentences;
}

}  // namespace perfloom::bench
