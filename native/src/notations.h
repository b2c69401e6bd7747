// Phone numbers, dates, times, exponents and the case of units: stsnn/spelling/notations.py and
// phones.py. One word takes the key of the whole, and the rest are skipped.
#pragma once

#include "numbers.h"

namespace stsnn {

// The letter of the word's class, or a space.
char listed_class(const SplitText& text, size_t word);

// For a word after a number: a bit for each capital of a listed unit, such as Mb; else 0.
Hash case_mark(const SplitText& text, size_t word);

void read_phones(const SplitText& text, std::vector<Numeral>& numerals, Token* tokens);
void read_patterns(const SplitText& text, const std::vector<Numeral>& numerals, Token* tokens);

}  // namespace stsnn
