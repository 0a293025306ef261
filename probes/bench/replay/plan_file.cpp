#include "bench/replay/plan_file.hpp"

#include <climits>

#include "bench/text.hpp"
#include "format/lines.hpp"

namespace perfloom::bench {
namespace {

constexpr std::int64_t kLargest = std::int64_t{1} << 44;  // of sizes and counts

class Words {
 public:
  explicit Words(std::string_view line) : rest_(line.substr(0, line.find('\n'))) { skip(0); }

  [[nodiscard]] std::string_view rest() const { return rest_; }

  std::string_view next() {
    const std::string_view word = rest_.substr(0, rest_.find_first_of(kBlanks));
    skip(word.size());
    return word;
  }

  template <class Number>
  Number number(const char* what, Number least, Number most) {
    const std::string_view word = next();
    if (const std::optional<Number> value = number_within(word, least, most)) return *value;
    throw Refusal(what, " must be a number from ", least, " to ", most, ", not '", word.substr(0, 40), "'");
  }

 private:
  static constexpr const char* kBlanks = " \t\r";

  void skip(std::size_t length) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(kBlanks, length), rest_.size()));
  }

  std::string_view rest_;
};

void read_group(Words& words, format::ReplayPlan& plan) {
  std::vector<int> members;
  do members.push_back(words.number("a member", 0, plan.ranks - 1));
  while (!words.rest().empty());
  plan.groups.push_back(members);
  std::sort(members.begin(), members.end());
  if (std::adjacent_find(members.begin(), members.end()) != members.end())
    throw Refusal("the group has a rank twice");
}

format::Flow read_flow(format::Way way, Words& words, const format::ReplayPlan& plan) {
  format::Flow flow{way};
  if (way.is_collective()) {
    if (plan.groups.empty()) throw Refusal("no group comes before this collective");
    flow.from = words.number("the group", 0, static_cast<int>(plan.groups.size()) - 1);
    const std::size_t members = plan.groups[static_cast<std::size_t>(flow.from)].size();
    flow.to = words.number("the root", 0, static_cast<int>(members) - 1);
  } else {
    flow.from = words.number("the source", 0, plan.ranks - 1);
    flow.to = words.number("the destination", 0, plan.ranks - 1);
  }
  flow.bytes = words.number<std::int64_t>("the size", 0, kLargest);
  flow.count = words.number<std::int64_t>("the count", 1, kLargest);
  return flow;
}

void read_line(std::string_view key, Words& words, format::ReplayPlan& plan) {
  static const auto ways = format::ways_by_name();
  if (plan.ranks == 0) {
    if (key != "ranks") throw Refusal("the number of ranks must come first");
    plan.ranks = words.number("ranks", 1, INT_MAX);
  } else if (const auto way = ways.find(key); way != ways.end()) {
    plan.flows.push_back(read_flow(way->second, words, plan));
  } else if (key == "group") {
    read_group(words, plan);
  } else if (key == "completion") {
    plan.completion = static_cast<format::Completion>(choice(words.next(), format::kCompletionNames));
  } else if (key == "requests-per-wait") {
    plan.requests_per_wait = words.number("it", 1.0, 1e30);
  } else if (key == "accesses-per-flush" || key == "accesses-per-fence") {
    plan.uses_fences = key.ends_with("fence");
    plan.accesses_per_flush = words.number("it", 1.0, 1e30);
  } else if (key == "recorded") {
    const std::string phase(words.next());
    plan.recorded_seconds[phase] = words.number("the time", 0.0, 1e30);
  } else if (key == "note") {
    return void(plan.notes.emplace_back(words.rest()));
  } else {
    throw Refusal("a plan has no line that starts with '", key.substr(0, 40), "'");
  }
  if (!words.rest().empty()) throw Refusal("'", words.rest().substr(0, 40), "' is one word too many");
}

}  // namespace

format::ReplayPlan read_plan(std::istream& in, const std::string& name) {
  std::string line;
  format::read_line_piece(in, line, 1);
  Words first(line);
  if (first.next() != format::kPlanMagic)
    throw Refusal(name,
                  ": it cannot be read as a plan. Make one with: perfloom replay PROFILE --save-plan FILE");
  if (const std::string_view version = first.next(); version != std::to_string(format::kPlanVersion))
    throw Refusal(name, ": it has version ", version.substr(0, 40), ", and this Perfloom reads version ",
                  format::kPlanVersion);
  format::ReplayPlan plan;
  std::size_t number = 1;
  bool has_ended = false;
  for (std::size_t bytes = 0; format::read_line_piece(in, line, format::kMaxPlanLineBytes);) {
    ++number;
    if (line.size() >= format::kMaxPlanLineBytes || (bytes += line.size()) > format::kMaxPlanBytes)
      throw Refusal(name, ": line ", number, ": a plan may take at most ", format::kMaxPlanBytes >> 30,
                    " GiB, and a line of it ", format::kMaxPlanLineBytes >> 20, " MiB");
    Words words(line);
    const std::string_view key = words.next();
    if (key.empty()) continue;
    try {
      if (has_ended) throw Refusal("it comes after 'end'");
      has_ended = key == "end";
      if (!has_ended) read_line(key, words, plan);
    } catch (const Refusal& refusal) {
      throw Refusal(name, ": line ", number, ": ", refusal.what());
    }
  }
  if (!has_ended) throw Refusal(name, ": it is cut short at line ", number);
  if (plan.flows.empty()) throw Refusal(name, ": it holds no message or collective to replay");
  return plan;
}

}  // namespace perfloom::bench
