#pragma once

#include <cstdint>

#include "format/rank_image.hpp"
#include "profiler/recorder/counters.hpp"

namespace perfloom::probe {

// One thread's tree of named regions, and where in it the thread is.
class Regions {
 public:
  Regions() = default;
  Regions(const Regions&) = delete;
  Regions& operator=(const Regions&) = delete;

  void begin(const char* name);
  void end();  // ignored when no region is open
  void end_all();

  // The names of regions past the cap are not kept, so there any name will do.
  [[nodiscard]] bool may_be_in(std::string_view name) const;

  // The current region's part of EntryKey::where.
  [[nodiscard]] std::uint64_t key_bits() const { return key_bits_; }

 private:
  struct Node {
    format::Region* record;
    Node* parent;
    Node* first_child;
    Node* next_sibling;
    CounterTotals* counters;  // null on threads that do not count
  };
  Node* find_or_add_child(const char* name);
  void move_to(Node* node);

  std::uint64_t key_bits_ = 0;
  Node root_{};
  Node* current_ = &root_;
  std::uint64_t dropped_depth_ = 0;  // open regions past the cap, which count towards their parent
};

}  // namespace perfloom::probe
