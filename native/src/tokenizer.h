// UTF-8 bytes to folded words, by the rules that a model stores. The twin of stsnn/text/.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "hashing.h"
#include "tensors.h"

namespace stsnn {

constexpr size_t MAX_TEXT_BYTES = 8192;

using Code = uint32_t;  // a kind in the high bits, and a code point in the low 21

struct SplitWord {
  Hash hash;
  Hash marks;  // of its accents and their places, or 0
  uint16_t start;
  uint16_t length;
  uint16_t first_code;  // where it lies in the folded text
  uint16_t end_code;
  bool opens_with_capital, ends_with_capital, is_before_comma;
  bool is_dotted;  // a period follows its first character
};

// One text's words. It is reused from text to text, so that splitting allocates nothing.
struct SplitText {
  struct Mark {
    size_t code;
    Hash key;
  };

  // Of the folded text, from 8 places before it to 8 after it.
  [[nodiscard]] char32_t character_at(ptrdiff_t place) const;
  // A bit for each of the word's first four characters.
  [[nodiscard]] unsigned capitals_of(size_t word) const;

  std::vector<Code> codes;
  std::vector<uint8_t> roles;     // what the rules have made of each code
  std::vector<uint8_t> capitals;  // by code, without a margin: it was a capital letter
  std::vector<Mark> marks;
  std::vector<char32_t> characters;
  std::vector<SplitWord> words;
  size_t character_count = 0;
  size_t word_count = 0;
  bool is_blank = true;
};

class Tokenizer {
 public:
  explicit Tokenizer(const Tensors& tensors);

  // Throws a TextError that completes "the text ...".
  void split(std::string_view text, SplitText& result) const;

 private:
  struct Rules {
    bool decimal_point, minus, clock, thousands, initials, apostrophe, negation, signs,
        digit_breaks;
  };

  [[nodiscard]] size_t range_of(char32_t code_point) const;
  size_t fold(std::string_view text, Code* codes, SplitText& result) const;
  void join(const Code* code, uint8_t* role) const;

  std::vector<int32_t> range_starts_, range_codes_, range_marks_;
  std::array<Code, 128> ascii_codes_{};
  std::vector<std::u32string> clitics_;
  Rules rules_{};
};

}  // namespace stsnn
