// The terms by which an index weighs rare words and codes, as in stsnn/search/terms.py.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace stsnn {

using Term = uint32_t;  // the kind in the top three bits, then a CRC-32

constexpr size_t kTermKinds = 5;  // those that `Overlap` covers
constexpr size_t kTermSlots = size_t{1} << 20U;

class TermFinder {
 public:
  // With repeats, and the whole text's term last. Valid until the next call.
  std::vector<Term>& all(std::string_view text);
  // In rising order
  std::vector<Term>& distinct(std::string_view text);

 private:
  void add_word(size_t start, size_t stop);

  std::vector<Term> terms_;
  std::string joined_, spaced_;
  std::vector<size_t> stops_;
};

// For each kind, over squared inverse frequencies: the shared terms' sum and their highest, the sum
// of the query's terms, and that of the other text's terms with digits.
using Overlap = float[4][kTermKinds];

// Compares one query after another with many texts.
class TermMatcher {
 public:
  // `counts` holds, in `kTermSlots` slots, how many of `total` texts have each term.
  TermMatcher(const int32_t* counts, int64_t total);
  void ask(std::string_view query);
  void compare(std::string_view text, Overlap& found);

 private:
  struct Slot {
    Term term;
    float weight;
    size_t last_text;  // so that a repeated term counts once
  };

  [[nodiscard]] float weight_of(Term term) const;
  Slot& slot_of(Term term);

  const int32_t* counts_;
  float scale_;
  TermFinder finder_;
  std::vector<Slot> slots_;  // the query's terms, by open addressing
  std::vector<Term> with_digits_;
  float sums_[kTermKinds] = {};
  size_t texts_ = 0;
};

}  // namespace stsnn
