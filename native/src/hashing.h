// The rule set "splitmix64-1", as in stsnn/text/hashing.py.
#pragma once

#include <cstddef>
#include <cstdint>

namespace stsnn {

using Hash = uint64_t;

constexpr Hash scramble(Hash value) {
  value = (value ^ (value >> 30U)) * 0xBF58476D1CE4E5B9U;
  value = (value ^ (value >> 27U)) * 0x94D049BB133111EBU;
  return value ^ (value >> 31U);
}

constexpr Hash position_key(size_t position) {
  return scramble((position + 1) * 0x9E3779B97F4A7C15U) | 1U;
}

// The same, from a table for the positions that nearly all words and texts have.
inline Hash quick_position_key(size_t position) {
  struct Table {
    Hash keys[64] = {};
    constexpr Table() {
      for (size_t at = 0; at < 64; ++at) keys[at] = position_key(at);
    }
  };
  static constexpr Table table;
  return position < 64 ? table.keys[position] : position_key(position);
}

inline Hash hash_word(const char32_t* characters, size_t length) {
  Hash hash = 0;
  for (size_t at = 0; at < length; ++at) hash += characters[at] * quick_position_key(at);
  return hash;
}

}  // namespace stsnn
