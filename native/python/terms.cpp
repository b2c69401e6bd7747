#include "terms.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace stsnn {
namespace {

using namespace kind;  // NOLINT(google-build-using-namespace)

constexpr size_t kShortestCode = 4;
constexpr size_t kContexts[][2] = {{2, 0}, {3, 0}, {0, 1}, {1, 1}, {2, 1}, {1, 2}};

constexpr std::array<uint32_t, 256> crc_table() {
  std::array<uint32_t, 256> table{};
  for (uint32_t byte = 0; byte < table.size(); ++byte) {
    uint32_t value = byte;
    for (int bit = 0; bit < 8; ++bit) value = (value >> 1U) ^ ((value & 1U) * 0xEDB88320U);
    table[byte] = value;
  }
  return table;
}

uint32_t crc_step(uint32_t crc, char byte) {
  static constexpr auto table = crc_table();
  return table[(crc ^ static_cast<uint8_t>(byte)) & 255U] ^ (crc >> 8U);
}

Term tagged(Kind kind, uint32_t crc) {
  return (Term{kind} << kKindShift) | (crc & ((1U << kKindShift) - 1));
}

bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

// Hashes are spread evenly, so one pass into buckets leaves little for an insertion sort.
void sort_hashes(std::vector<Term>& terms) {
  constexpr size_t kMost = 1024;
  if (terms.size() < 16 || terms.size() > kMost) {
    std::sort(terms.begin(), terms.end());
    return;
  }
  const auto bucket = [](Term term) { return std::min(term >> 21U, 248 + (term >> 26U)); };
  uint16_t starts[248 + 64 + 1] = {};
  for (const Term term : terms) ++starts[bucket(term) + 1];
  std::partial_sum(std::begin(starts), std::end(starts), starts);
  Term given[kMost];
  const Term* end = std::copy(terms.begin(), terms.end(), given);
  for (const Term* term = given; term != end; ++term) terms[starts[bucket(*term)]++] = *term;
  for (size_t at = 1; at < terms.size(); ++at) {
    const Term term = terms[at];
    size_t place = at;
    for (; place > 0 && terms[place - 1] > term; --place) terms[place] = terms[place - 1];
    terms[place] = term;
  }
}

}  // namespace

uint32_t crc32(std::string_view text, uint32_t seed) {
  uint32_t crc = ~seed;
  for (const char byte : text) crc = crc_step(crc, byte);
  return ~crc;
}

Term term(Kind kind, std::string_view text) { return tagged(kind, crc32(text, kind)); }

int32_t TermCounts::of(Term term) const {
  const auto slot = static_cast<int32_t>(term % kTermSlots);
  if (slots == nullptr) return counts[slot];
  const int32_t* found = std::lower_bound(slots, slots + size, slot);
  return found != slots + size && *found == slot ? counts[found - slots] : 0;
}

Rarity::Rarity(int64_t total)
    : scale_(1 / std::log(static_cast<float>(std::max<int64_t>(total, 1) + 1))) {
  static const auto logarithms = [] {
    std::array<float, kListed> values{};
    for (size_t count = 1; count < kListed; ++count)
      values[count] = std::log(static_cast<float>(count));
    return values;
  }();
  logarithms_ = logarithms.data();
}

std::vector<Term>& TermFinder::all(std::string_view text) {
  terms_.clear();
  joined_.clear();
  stops_.clear();
  for (const char byte : text) {
    const auto code = static_cast<uint8_t>(byte);
    if (code <= ' ')
      stops_.push_back(joined_.size());
    else if (code >= 'A' && code <= 'Z')
      joined_.push_back(static_cast<char>(code + ('a' - 'A')));
    else if (code > 127 || is_digit(byte) || (code >= 'a' && code <= 'z'))
      joined_.push_back(byte);
  }
  stops_.push_back(joined_.size());
  size_t start = 0;
  for (const size_t stop : stops_) {
    if (stop > start) add_word(start, stop);
    start = stop;
  }
  terms_.push_back(term(WHOLE, joined_));
  return terms_;
}

std::vector<Term>& TermFinder::distinct(std::string_view text) {
  sort_hashes(all(text));
  terms_.erase(std::unique(terms_.begin(), terms_.end()), terms_.end());
  return terms_;
}

void TermFinder::add_word(size_t start, size_t stop) {
  const std::string_view joined = joined_;
  const std::string_view word = joined.substr(start, stop - start);
  // The word has a space at each end, and a 4-gram's hash goes on from its 3-gram's.
  const auto spaced = [word](size_t at) { return at - 1 < word.size() ? word[at - 1] : ' '; };
  for (size_t at = 0; at < word.size(); ++at) {
    uint32_t crc = ~uint32_t{GRAM};
    for (size_t step = 0; step < 3; ++step) crc = crc_step(crc, spaced(at + step));
    terms_.push_back(tagged(GRAM, ~crc));
    if (at + 1 < word.size()) terms_.push_back(tagged(GRAM, ~crc_step(crc, spaced(at + 3))));
  }
  terms_.push_back(term(WORD, word));
  for (size_t first = start; first < stop; ++first) {
    if (!is_digit(joined[first])) continue;
    size_t end = first;
    while (end < stop && is_digit(joined[end])) ++end;
    const auto around = [&](size_t before, size_t after) {
      const size_t from = first - std::min(before, first);
      return joined.substr(from, end + after - from);
    };
    terms_.push_back(term(NUMBER, around(0, 0)));
    terms_.push_back(term(NUMBER, around(1, 0)));
    for (const auto& [before, after] : kContexts)
      terms_.push_back(term(CONTEXT, around(before, after)));
    first = end;
  }
  if (word.size() >= kShortestCode && std::any_of(word.begin(), word.end(), is_digit))
    terms_.push_back(term(CODE, word));
}

void TermMatcher::ask(const std::vector<Term>& query) {
  weights_.reset(8 * query.size());
  std::fill_n(sums_, kTermKinds, 0.0F);
  for (const Term term : query) counts_.prefetch(term);
  for (size_t at = 0; at + 1 < query.size(); ++at)
    sums_[kind_of(query[at])] += weights_[query[at]] = rarity_.of(counts_.of(query[at]));
}

void TermMatcher::compare(const std::vector<Term>& text, Overlap& found) const {
  const Term* next = text.data();
  for (size_t kind = 0; kind < kTermKinds; ++kind) {
    float shared = 0;
    float highest = 0;
    float offered = 0;
    for (; kind_of(*next) == kind; ++next) {
      const float weight = weights_.get(*next);
      shared += weight;
      highest = std::max(highest, weight);
      if (kind >= NUMBER) offered += rarity_.of(counts_.of(*next));
    }
    found[0][kind] = shared;
    found[1][kind] = highest;
    found[2][kind] = sums_[kind];
    found[3][kind] = offered;
  }
}

}  // namespace stsnn
