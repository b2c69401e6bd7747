#include "terms.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace stsnn {
namespace {

enum Kind : uint8_t { GRAM, WORD, NUMBER, CONTEXT, CODE, WHOLE };

constexpr unsigned kKindShift = 29;
constexpr Term kNoTerm = ~Term{0};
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

Term term(Kind kind, std::string_view text) {
  static constexpr auto table = crc_table();
  uint32_t crc = ~uint32_t{kind};
  for (const char byte : text) crc = table[(crc ^ static_cast<uint8_t>(byte)) & 255U] ^ (crc >> 8U);
  return (Term{kind} << kKindShift) | (~crc & ((1U << kKindShift) - 1));
}

bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

void keep_distinct(std::vector<Term>& terms) {
  std::sort(terms.begin(), terms.end());
  terms.erase(std::unique(terms.begin(), terms.end()), terms.end());
}

}  // namespace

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
  keep_distinct(all(text));
  return terms_;
}

void TermFinder::add_word(size_t start, size_t stop) {
  const std::string_view joined = joined_;
  const std::string_view word = joined.substr(start, stop - start);
  const std::string_view spaced = spaced_.assign(" ").append(word).append(" ");
  for (size_t length = 3; length <= 4; ++length)
    for (size_t at = 0; at + length <= spaced.size(); ++at)
      terms_.push_back(term(GRAM, spaced.substr(at, length)));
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

TermMatcher::TermMatcher(const int32_t* counts, int64_t total)
    : counts_(counts), scale_(1 / std::log(static_cast<float>(std::max<int64_t>(total, 1) + 1))) {}

void TermMatcher::ask(std::string_view query) {
  auto& terms = finder_.distinct(query);
  terms.pop_back();  // the whole text's
  size_t size = 1;
  while (size <= 8 * terms.size()) size *= 2;
  slots_.assign(size, {kNoTerm, 0, 0});
  std::fill_n(sums_, kTermKinds, 0.0F);
  for (const Term term : terms) __builtin_prefetch(counts_ + term % kTermSlots);
  for (const Term term : terms) {
    const float weight = weight_of(term);
    slot_of(term) = {term, weight, 0};
    sums_[term >> kKindShift] += weight;
  }
}

void TermMatcher::compare(std::string_view text, Overlap& found) {
  for (auto& part : found) std::fill_n(part, kTermKinds, 0.0F);
  std::copy_n(sums_, kTermKinds, found[2]);
  auto& terms = finder_.all(text);
  terms.pop_back();
  with_digits_.clear();
  ++texts_;
  for (const Term term : terms) {
    const size_t kind = term >> kKindShift;
    if (kind >= NUMBER) with_digits_.push_back(term);
    Slot& slot = slot_of(term);
    if (slot.term == kNoTerm || std::exchange(slot.last_text, texts_) == texts_) continue;
    found[0][kind] += slot.weight;
    found[1][kind] = std::max(found[1][kind], slot.weight);
  }
  keep_distinct(with_digits_);
  for (const Term term : with_digits_) found[3][term >> kKindShift] += weight_of(term);
}

float TermMatcher::weight_of(Term term) const {
  const auto count = static_cast<float>(std::max(counts_[term % kTermSlots], 1));
  const float rarity = 1 - std::log(count) * scale_;
  return rarity > 0 ? rarity * rarity : 0;
}

TermMatcher::Slot& TermMatcher::slot_of(Term term) {
  const size_t mask = slots_.size() - 1;
  size_t at = term & mask;
  while (slots_[at].term != term && slots_[at].term != kNoTerm) at = (at + 1) & mask;
  return slots_[at];
}

}  // namespace stsnn
