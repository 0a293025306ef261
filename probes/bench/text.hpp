#pragma once

#include <algorithm>
#include <charconv>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>

namespace perfloom::bench {

template <class... Parts>
std::string cat(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

template <class Items>
std::string joined(const Items& items, const char* separator) {
  std::string text;
  for (const auto& item : items) text += cat(text.empty() ? "" : separator, item);
  return text;
}

inline std::string counted(std::size_t count, const char* noun) {
  return cat(count, ' ', noun, count == 1 ? "" : "s");
}

// "0-3,8" for numbers in rising order.
template <class Numbers>
std::string as_ranges(const Numbers& numbers) {
  std::string text;
  for (auto first = numbers.begin(); first != numbers.end();) {
    auto last = first;
    while (std::next(last) != numbers.end() && *std::next(last) == *last + 1) ++last;
    text += cat(text.empty() ? "" : ",", *first, first == last ? "" : cat('-', *last));
    first = std::next(last);
  }
  return text;
}

// Bad usage, or a request that this machine cannot meet. The message names the cause and the remedy.
struct Refusal : std::runtime_error {
  template <class... Parts>
  explicit Refusal(const Parts&... parts) : std::runtime_error(cat(parts...)) {}
};

template <class Number>
std::optional<Number> number_within(std::string_view text, Number least, Number most) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool is_valid =
      error == std::errc() && end == text.data() + text.size() && value >= least && value <= most;
  return is_valid ? std::optional(value) : std::nullopt;
}

// Its place among the names, or a Refusal.
template <class Names>
std::size_t choice(std::string_view text, const Names& names) {
  const auto found = std::find(names.begin(), names.end(), text);
  if (found == names.end()) throw Refusal("'", text, "' is none of ", joined(names, ", "));
  return static_cast<std::size_t>(found - names.begin());
}

}  // namespace perfloom::bench
