#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace perfloom {

// Values that may be missing, which is not the same as NaN or 0.
template <class T>
class Column {
 public:
  void push_back(std::optional<T> value) {
    values_.push_back(value.value_or(T{}));
    present_.push_back(value.has_value());
  }
  void set(std::size_t row, T value) {
    values_.resize(std::max(size(), row + 1));
    present_.resize(size());
    values_[row] = value;
    present_[row] = true;
  }
  // Rows past the end are missing.
  std::optional<T> operator[](std::size_t row) const {
    return row < size() && present_[row] ? std::optional(values_[row]) : std::nullopt;
  }
  [[nodiscard]] std::size_t size() const { return values_.size(); }

 private:
  std::vector<T> values_;
  std::vector<bool> present_;
};

// Interned strings, numbered from 0 in order of first appearance.
class Dictionary {
 public:
  using Id = std::uint32_t;

  Dictionary() = default;
  Dictionary(Dictionary&&) = default;
  Dictionary& operator=(Dictionary&&) = default;

  Id intern(std::string_view text) {
    if (2 * texts_.size() >= slots_.size()) grow();
    const std::uint32_t hash = hash_of(text);
    Entry& entry = slots_[place_of(text, hash)];
    if (entry.id == kFree) {
      texts_.emplace_back(text);
      entry = {hash, static_cast<Id>(texts_.size() - 1)};
    }
    return entry.id;
  }
  [[nodiscard]] std::optional<Id> find(std::string_view text) const {
    const Id id = slots_.empty() ? kFree : slots_[place_of(text, hash_of(text))].id;
    return id != kFree ? std::optional(id) : std::nullopt;
  }
  const std::string& operator[](Id id) const { return texts_[id]; }
  [[nodiscard]] std::size_t size() const { return texts_.size(); }

 private:
  static constexpr Id kFree = UINT32_MAX;
  struct Entry {
    std::uint32_t hash = 0;
    Id id = kFree;
  };

  static std::uint32_t hash_of(std::string_view text) {
    return static_cast<std::uint32_t>(std::hash<std::string_view>()(text));
  }
  // Of the text, or where it would go.
  [[nodiscard]] std::size_t place_of(std::string_view text, std::uint32_t hash) const {
    for (std::size_t place = hash;; ++place) {
      const Entry& entry = slots_[place &= slots_.size() - 1];
      if (entry.id == kFree || (entry.hash == hash && texts_[entry.id] == text)) return place;
    }
  }
  void grow() {
    std::vector<Entry> old(std::max<std::size_t>(2 * slots_.size(), 16));
    old.swap(slots_);
    for (const Entry& entry : old) {
      if (entry.id != kFree) slots_[place_of(texts_[entry.id], entry.hash)] = entry;
    }
  }

  std::deque<std::string> texts_;  // never moves its elements, which cells point into
  std::vector<Entry> slots_;       // open addressing: a standard map misses the cache at each of its nodes
};

}  // namespace perfloom
