#pragma once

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

}  // namespace perfloom::bench
