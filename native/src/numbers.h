// The keys of numbers. The twin of stsnn/spelling/numbers.py and numerals.py.
#pragma once

#include <vector>

#include "tokenizer.h"

namespace stsnn {

struct Token;

// The words of one number, with any "and" between them.
struct NumberRun {
  size_t first, last;
  double value;
};

// How a word of a number is written. Only its first 15 characters are read.
struct Numeral {
  Numeral(const SplitText& text, size_t word, const NumberRun& run);

  [[nodiscard]] bool is_unsigned() const {
    return is_alone && digits > 0 && !is_odd && !is_negative && !is_ordinal;
  }

  size_t place;
  double value;       // of its number
  int64_t whole = 0;  // its digits as one number
  int digits = 0;
  int decimals = 0;  // the digits after its points and colons, summed
  int points = 0;
  int colons = 0;
  bool is_alone, is_negative, has_zero, is_ordinal, is_odd;
  bool is_phone = false;
};

constexpr int64_t power_of_ten(int64_t exponent) {
  int64_t power = 1;
  for (; exponent > 0; --exponent) power *= 10;
  return power;
}

Hash number_key(double value);

// Like `number_key`, but it keeps every digit of a fraction.
Hash exact_key(double value);

// Gives the tokens of each number the key of its value. `numerals` is scratch memory.
void read_numbers(int version, const SplitText& text, const std::vector<NumberRun>& runs,
                  Token* tokens, std::vector<Numeral>& numerals);

}  // namespace stsnn
