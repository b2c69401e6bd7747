// How two texts differ in their spelling, as in stsnn/search/words.py and `rivals._spelling`.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "terms.h"

namespace stsnn {

constexpr size_t kMostWords = 16;

// A text's first words, without case, accents or punctuation
struct PlainWords {
  std::string spaced;     // each is followed by a space
  size_t named = 0;       // how many come before any qualifier
  uint32_t numerals = 0;  // a bit for each
};

PlainWords plain_words_of_ascii(std::string_view text);

// Appends the characters of valid UTF-8.
void append_characters(std::string_view text, std::u32string& characters);

struct Spelling {
  struct Word {
    std::u32string_view letters;
    Term term;
    float weight;  // for the caller to set
    bool is_numeral, is_filler;
  };

  // `fillers` are in rising order.
  void read(const PlainWords& plain, const std::vector<Term>& fillers);
  [[nodiscard]] std::u32string_view name() const { return {letters.data(), name_length}; }

  std::u32string letters, initials;
  std::array<Word, kMostWords> words{};
  size_t count = 0, named = 0, name_length = 0;
};

using Likeness = std::array<float, 4>;
using Lacking = std::array<float, 8>;  // as in `Words.lacking`

Likeness likeness(const Spelling& first, const Spelling& second);
// The first text's words that the second lacks, and the reverse
std::array<Lacking, 2> lacking_words(const Spelling& first, const Spelling& second);

}  // namespace stsnn
