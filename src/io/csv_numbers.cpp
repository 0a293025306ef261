#include "io/csv_numbers.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "model/text.hpp"

namespace perfloom {
namespace {

template <class Number>
bool parse_all(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size();
}

std::string with_ascii_signs(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, const char*>, 4> kSigns{
      {{"\u2212", "-"}, {"\u00A0", " "}, {"\u202F", " "}, {"\u2009", " "}}};
  std::string ascii(text);
  for (const auto& [sign, plain] : kSigns) {
    for (std::size_t at = 0; (at = ascii.find(sign, at)) != std::string::npos;)
      ascii.replace(at, sign.size(), plain);
  }
  return std::string(trimmed(ascii));
}

// False unless the marks stand before each three digits.
bool drop_thousands_marks(std::string& text, char other_mark) {
  const std::size_t first = text.find_first_not_of("+-");
  std::size_t at = text.find_first_not_of("0123456789", first);
  if (at == std::string::npos || (text[at] != other_mark && text[at] != ' ' && text[at] != '\'')) return true;
  if (at == first || at > first + 3 || text[first] == '0') return false;
  for (const char mark = text[at]; text[at] == mark; at += 3) {
    text.erase(at, 1);
    if (std::min(text.find_first_not_of("0123456789", at), text.size()) != at + 3) return false;
  }
  return text[at] != 'e' && text[at] != 'E';
}

}  // namespace

Cell plain_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  if (std::int64_t whole = 0; parse_all(text, whole)) return whole;
  if (double real = 0; parse_all(text, real)) return real;
  return {};
}

Cell spelled_number(std::string_view text, char decimal_mark) {
  constexpr std::size_t kLongest = 500;  // the largest double, with its thousands marked
  if (text.size() > kLongest) return {};
  const char other_mark = decimal_mark == '.' ? ',' : '.';
  std::string plain = with_ascii_signs(text);
  const bool is_percent = plain.ends_with('%');
  if (is_percent) plain = std::string(trimmed(plain.substr(0, plain.size() - 1)));
  if (!drop_thousands_marks(plain, other_mark) || plain.find(other_mark) != std::string::npos) return {};
  std::replace(plain.begin(), plain.end(), ',', '.');
  return plain_number(is_percent ? plain + "e-2" : plain);
}

}  // namespace perfloom
