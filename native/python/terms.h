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

// For each kind, over squared inverse frequencies: the shared terms' sum and their highest, then
// the sum of the left text's terms and of the right's.
using Overlap = float[4][kTermKinds];

// The distinct terms of many texts, each text's in rising order.
struct TermLists {
  void add(std::string_view text);

  std::vector<Term> terms;
  std::vector<int64_t> offsets{0};

 private:
  void add_word(size_t start, size_t stop);

  std::string joined_, spaced_;
  std::vector<size_t> stops_;
};

// `counts` holds, in `kTermSlots` slots, how many of `total` texts have each term.
std::vector<float> term_weights(const TermLists& lists, const int32_t* counts, int64_t total);

void overlap(const TermLists& lists, const std::vector<float>& weights, size_t left, size_t right,
             Overlap& found);

}  // namespace stsnn
