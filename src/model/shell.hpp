#pragma once

#include <string>
#include <string_view>

namespace perfloom {

inline bool is_plain_shell_word(std::string_view word) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=@%:,./";
  return !word.empty() && word.find_first_not_of(kPlain) == std::string_view::npos;
}

// So that a command which Perfloom shows can be pasted.
inline std::string shell_quoted(std::string_view word) {
  if (is_plain_shell_word(word)) return std::string(word);
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

}  // namespace perfloom
