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
    if (const auto known = ids_.find(text); known != ids_.end()) return known->second;
    const auto id = static_cast<Id>(texts_.size());
    ids_.emplace(texts_.emplace_back(text), id);
    return id;
  }
  [[nodiscard]] std::optional<Id> find(std::string_view text) const {
    const auto known = ids_.find(text);
    return known != ids_.end() ? std::optional(known->second) : std::nullopt;
  }
  const std::string& operator[](Id id) const { return texts_[id]; }
  [[nodiscard]] std::size_t size() const { return texts_.size(); }

 private:
  std::deque<std::string> texts_;  // never moves its elements, which `ids_` points into
  std::unordered_map<std::string_view, Id> ids_;
};

}  // namespace perfloom
