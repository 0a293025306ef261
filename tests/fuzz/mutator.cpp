// Most changes to single bytes only break the syntax. Half of these keep it, and so reach what lies behind.
#include <array>
#include <cstring>
#include <random>
#include <string>

extern "C" std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t most);

namespace {

using Dice = std::minstd_rand;

constexpr std::array kNumbers{"0",
                              "1",
                              "2",
                              "3",
                              "-1",
                              "0.5",
                              "1e308",
                              "1e-320",
                              "67108864",
                              "2147483647",
                              "4294967296",
                              "17592186044416",
                              "4611686018427387000",
                              "9223372036854775807",
                              "18446744073709551615",
                              "nan",
                              "inf",
                              ""};
constexpr std::array<std::uint64_t, 10> kWords{0,         1,          2,          3,         1 << 26,
                                               INT32_MAX, 1ULL << 47, 1ULL << 62, INT64_MAX, UINT64_MAX};

// The first run of digits from a random place on; empty if there is none.
std::pair<std::size_t, std::size_t> some_number(const std::string& text, Dice& dice) {
  const std::size_t digit = std::min(text.find_first_of("0123456789", dice() % text.size()), text.size());
  const std::size_t start = digit == text.size() ? digit : text.find_last_not_of("0123456789.", digit) + 1;
  return {start, std::min(text.find_first_not_of("0123456789.", digit), text.size()) - start};
}

std::pair<std::size_t, std::size_t> some_line(const std::string& text, Dice& dice) {
  const std::size_t start = text.rfind('\n', dice() % text.size()) + 1;
  return {start, std::min(text.find('\n', start), text.size() - 1) + 1 - start};
}

void change_text(std::string& text, Dice& dice) {
  const auto some_part = dice() % 3 == 0 ? some_line : some_number;
  const auto [start, length] = some_part(text, dice);
  const auto [other_start, other_length] = some_part(text, dice);
  const std::string other = text.substr(other_start, other_length);
  if (some_part == some_number) {
    text.replace(start, length, dice() % 3 == 0 ? other : kNumbers.at(dice() % kNumbers.size()));
  } else {
    dice() % 2 == 0 ? text.insert(start, other) : text.erase(start, length);
  }
}

void change_records(std::string& bytes, Dice& dice) {
  constexpr std::size_t kRecordBytes = 64;
  const auto some_place = [&](std::size_t width) { return dice() % (bytes.size() / width) * width; };
  if (dice() % 4 == 0) {
    const std::size_t start = some_place(kRecordBytes);
    const std::string other = bytes.substr(some_place(kRecordBytes), kRecordBytes);
    bytes.replace(start, dice() % 2 * kRecordBytes, dice() % 2 == 0 ? other : "");
  } else {
    const std::size_t width = std::size_t{2} << dice() % 3;
    const std::size_t start = some_place(width);
    std::memcpy(&bytes[start], &kWords.at(dice() % kWords.size()), width);
  }
}

}  // namespace

extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t most,
                                               unsigned seed) {
  Dice dice(seed);
  if (size < 64 || dice() % 2 == 0) return LLVMFuzzerMutate(data, size, most);
  std::string input(data, size);
  input.starts_with("PERFLOOM") || input.starts_with("PLRANK") ? change_records(input, dice)
                                                               : change_text(input, dice);
  return input.copy(data, most);
}
