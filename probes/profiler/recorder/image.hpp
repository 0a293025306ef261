// This rank's file in the spool, mapped so that whatever is counted outlives even SIGKILL.
#pragma once

#include <atomic>
#include <initializer_list>
#include <string_view>

#include "format/rank_image.hpp"
#include "format/spool.hpp"
#include "profiler/recorder/lock.hpp"

namespace perfloom::probe {

class Image {
 public:
  // False, with errno set, if the file cannot be made.
  bool create(const format::Path& file, const format::RankHeader& header);

  // Flushes the file and lets go of it. Records stay writable, but no longer reach it.
  bool close();

  // In a forked child, whose writes would otherwise reach the parent's file.
  void disown();

  // Marks the counts as partial and says why, once. Later calls pass through unrecorded.
  void give_up(int cause);

  [[nodiscard]] bool recording() const { return recording_.load(std::memory_order_relaxed); }
  [[nodiscard]] format::RankHeader& header() const { return *reinterpret_cast<format::RankHeader*>(memory_); }
  void set_flag(format::RankFlag flag) const { std::atomic_ref(header().flags).fetch_or(flag); }

  // These return the record's place in the file, or null after giving up.
  format::Entry* add(const format::Entry& entry) {
    return static_cast<format::Entry*>(append(&entry, sizeof entry, {}));
  }
  template <class Record>
  Record* add(Record record, std::initializer_list<std::string_view> text = {}) {
    record.head.kind = Record::kKind;
    for (const std::string_view part : text)
      record.head.text_bytes += static_cast<std::uint32_t>(part.size());
    return static_cast<Record*>(append(&record, sizeof record, text));
  }
  void add_fact(std::string_view name, std::string_view value) {
    add(format::Fact{}, {name, kSeparator, value});
  }

  static constexpr std::string_view kSeparator{"\0", 1};

 private:
  void* append(const void* record, std::size_t record_bytes, std::initializer_list<std::string_view> text);
  bool reserve(std::size_t bytes);

  format::Path file_;
  char* memory_ = nullptr;
  std::size_t reserved_bytes_ = 0;
  bool mapped_ = false;
  std::atomic<bool> recording_{false};
  Lock lock_;
};

inline constinit Image image;

}  // namespace perfloom::probe
