// A table by open addressing, for keys whose low bits are spread well: terms, and rows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace stsnn {

template <typename Value>
class HashTable {
 public:
  struct Slot {
    uint32_t key;
    Value value;
  };

  // Empties it. It must then get fewer keys than `room`.
  void reset(size_t room) {
    size_t size = 2;
    while (size <= room) size *= 2;
    slots_.assign(size, {kNoKey, {}});
    used_.clear();
  }

  Value& operator[](uint32_t key) {
    Slot& slot = slots_[place_of(key)];
    if (slot.key == kNoKey) {
      slot.key = key;
      used_.push_back(&slot);
    }
    return slot.value;
  }

  // Zeros for a key that it lacks
  [[nodiscard]] const Value& get(uint32_t key) const { return slots_[place_of(key)].value; }
  // In the order in which their keys came
  [[nodiscard]] std::vector<Slot*>& used() { return used_; }

 private:
  static constexpr uint32_t kNoKey = ~uint32_t{0};

  [[nodiscard]] size_t place_of(uint32_t key) const {
    const size_t mask = slots_.size() - 1;
    size_t at = key & mask;
    // One test for both ends of the search, as which of them comes cannot be foreseen
    while (uint64_t{slots_[at].key ^ key} * (slots_[at].key ^ kNoKey) != 0) at = (at + 1) & mask;
    return at;
  }

  std::vector<Slot> slots_;
  std::vector<Slot*> used_;
};

}  // namespace stsnn
