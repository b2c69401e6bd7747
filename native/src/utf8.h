// Strict UTF-8: no overlong forms, surrogates or code points beyond Unicode.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace stsnn {

// The size of the character that starts at `bytes`, or 0 if it is invalid. `left` is at least 1.
inline size_t decode(const uint8_t* bytes, size_t left, char32_t& code_point) {
  const uint32_t lead = bytes[0];
  code_point = lead;
  if (lead < 0x80) return 1;
  const size_t size = 2 + static_cast<size_t>(lead >= 0xE0) + static_cast<size_t>(lead >= 0xF0);
  if (lead < 0xC2 || lead > 0xF4 || size > left) return 0;
  code_point = lead & (0x7FU >> size);
  for (size_t at = 1; at < size; ++at) {
    if ((bytes[at] & 0xC0U) != 0x80) return 0;
    code_point = code_point << 6U | (bytes[at] & 0x3FU);
  }
  constexpr char32_t LEAST[] = {0x80, 0x800, 0x10000};
  const bool is_surrogate = code_point >= 0xD800 && code_point < 0xE000;
  return code_point < LEAST[size - 2] || code_point > 0x10FFFF || is_surrogate ? 0 : size;
}

// False if the bytes are not UTF-8. No bytes are one empty line.
template <typename Visit>
bool for_each_line(const uint8_t* bytes, size_t size, Visit visit) {
  std::u32string line;
  for (size_t at = 0; at < size;) {
    char32_t code_point = 0;
    const size_t used = decode(bytes + at, size - at, code_point);
    if (used == 0) return false;
    at += used;
    if (code_point == '\n') {
      visit(line);
      line.clear();
    } else {
      line.push_back(code_point);
    }
  }
  visit(line);
  return true;
}

}  // namespace stsnn
