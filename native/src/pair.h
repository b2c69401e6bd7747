// Two analysed texts side by side, with the work that features and equivalence share done once.
#pragma once

#include <algorithm>
#include <vector>

#include "analysis.h"

namespace stsnn {

struct TextAt {
  const Analysis* analysis;
  size_t row;
};

// The vectors are scratch memory that only grows; the first `size` items count.
struct Side {
  void take(const Model& model, TextAt where);
  MatchedWords matched_words();
  [[nodiscard]] const char32_t* spelled(size_t word) const {
    return characters + tokens[word].start;
  }

  const Analysis::Text* text = nullptr;
  size_t size = 0;
  const Token* tokens = nullptr;
  const char32_t* characters = nullptr;
  const Quantity* quantities = nullptr;
  const float* vector = nullptr;

  std::vector<const Word*> words;
  Aligned<Hash> keys;        // after respelling
  std::vector<Flags> flags;  // likewise
  std::vector<Flags> cues;
  std::vector<char32_t> initials;
  std::vector<char32_t> openings;  // a hash of the two characters from the word's start on
  Aligned<int32_t> is_own;         // 1 if the other text lacks it, in any spelling
  std::vector<const int8_t*> match_vectors;
  Aligned<int16_t> widened;
  Aligned<float> scales, weights, best;
  Aligned<int32_t> partners;
};

struct Span {
  int32_t low, high;
};

// The words of the other text that are within `reach` of a word's own place. Never empty.
// Solves |(2 word + 1) other_size - (2 other + 1) size| <= 2 reach max(size, other_size).
inline Span span_within(int32_t reach, size_t word, size_t size, size_t other_size) {
  const auto ours = static_cast<int32_t>(size);
  const auto theirs = static_cast<int32_t>(other_size);
  if (std::min(ours, theirs) <= reach) return {0, theirs};
  const int32_t middle = (2 * static_cast<int32_t>(word) + 1) * theirs - ours;
  const int32_t slack = 2 * reach * std::max(ours, theirs);
  return {std::max(0, middle - slack + 2 * ours - 1) / (2 * ours),
          std::min(theirs, (middle + slack) / (2 * ours) + 1)};
}

// A short word that stands for `count` words of the other text.
struct Respelling {
  size_t word, first, count;
};

class Pair {
 public:
  void take(const Model& model, TextAt first, TextAt second);

  // 0 out of reach. `side` 0 is the left.
  [[nodiscard]] float similarity(size_t side, size_t word, size_t other) const {
    const size_t row = side == 0 ? word : other;
    const auto column = static_cast<int32_t>(side == 0 ? other : word);
    const bool in_reach = column >= matrix.low[row] && column < matrix.high[row];
    return in_reach ? matrix.cells[row * matrix.stride + (column - matrix.low[row])] : 0.0F;
  }

  // A word with one of these flags does not count: see `counted_words`.
  [[nodiscard]] Flags passed_over() const;
  [[nodiscard]] bool is_only_respelled() const;

  Side sides[2];
  Matrix matrix{};

 private:
  void lay_out(int32_t reach);
  void respell(size_t side);

  Aligned<float> cells_;
  std::vector<int32_t> low_, high_;
  std::vector<Respelling> respellings_[2];
  std::vector<uint8_t> is_respelled_;
};

}  // namespace stsnn
