// Growing storage on the C runtime alone, for code that runs inside the application.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <span>
#include <type_traits>

namespace perfloom::format {

template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { std::free(data_); }

  // Keeps the contents; false when memory runs out.
  [[nodiscard]] bool resize(std::size_t size) {
    if (size > capacity_ && !grow(size)) [[unlikely]]
      return false;
    size_ = size;
    return true;
  }
  [[nodiscard]] bool push_back(const T& value) {
    if (!resize(size_ + 1)) return false;
    data_[size_ - 1] = value;
    return true;
  }
  void clear() { size_ = 0; }

  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] T* begin() const { return data_; }
  [[nodiscard]] T* end() const { return data_ + size_; }
  T& operator[](std::size_t index) const { return data_[index]; }

 private:
  [[gnu::noinline]] bool grow(std::size_t size) {
    const std::size_t capacity = std::max(size, 2 * capacity_);
    void* grown = std::realloc(data_, capacity * sizeof(T));
    if (grown == nullptr) return false;
    data_ = static_cast<T*>(grown);
    capacity_ = capacity;
    return true;
  }

  T* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace perfloom::format
