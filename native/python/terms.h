// The terms by which an index weighs rare words and codes, as in stsnn/search/terms.py.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>
#include <vector>

#include "hash_table.h"

namespace stsnn {

using Term = uint32_t;  // the kind in the top three bits, then a CRC-32

namespace kind {
enum Kind : uint8_t { GRAM, WORD, NUMBER, CONTEXT, CODE, WHOLE };
}  // namespace kind

constexpr unsigned kKindShift = 29;
constexpr size_t kTermKinds = 5;  // those that `Overlap` covers
constexpr size_t kTermSlots = size_t{1} << 20U;

uint32_t crc32(std::string_view text, uint32_t seed = 0);
Term term(kind::Kind kind, std::string_view text);
inline size_t kind_of(Term term) { return term >> kKindShift; }

class TermFinder {
 public:
  // In rising order, so the whole text's term is last. Valid until the next call.
  std::vector<Term>& distinct(std::string_view text);

 private:
  std::vector<Term>& all(std::string_view text);
  void add_word(size_t start, size_t stop);

  std::vector<Term> terms_;
  std::string joined_;
  std::vector<size_t> stops_;
};

// How many texts hold each term: for all `kTermSlots` slots, or for `size` listed ones.
struct TermCounts {
  [[nodiscard]] int32_t of(Term term) const;
  [[gnu::always_inline]] void prefetch(Term term) const {
    if (slots == nullptr) __builtin_prefetch(counts + term % kTermSlots);
  }

  const int32_t* counts;
  const int32_t* slots;
  size_t size;
};

// A term's squared inverse frequency among `total` texts, from 0 to 1.
class Rarity {
 public:
  explicit Rarity(int64_t total);
  [[nodiscard]] float of(int64_t count) const {
    const auto least = static_cast<size_t>(std::max<int64_t>(count, 0));
    const float log = least < kListed ? logarithms_[least] : std::log(static_cast<float>(least));
    const float rarity = std::max(1 - log * scale_, 0.0F);
    return rarity * rarity;
  }

 private:
  static constexpr size_t kListed = 4096;

  float scale_;
  const float* logarithms_;
};

// For each kind, over squared inverse frequencies: the shared terms' sum and their highest, the sum
// of the query's terms, and that of the other text's terms with digits.
using Overlap = float[4][kTermKinds];

// Compares one query after another with many texts. Each comes as its `distinct` terms.
class TermMatcher {
 public:
  TermMatcher(TermCounts counts, int64_t total) : counts_(counts), rarity_(total) {}
  void ask(const std::vector<Term>& query);
  void compare(const std::vector<Term>& text, Overlap& found) const;

 private:
  TermCounts counts_;
  Rarity rarity_;
  HashTable<float> weights_;  // of the query's terms
  float sums_[kTermKinds] = {};
};

}  // namespace stsnn
