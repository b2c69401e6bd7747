#include "terms.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace stsnn {
namespace {

enum Kind : uint8_t { GRAM, WORD, NUMBER, CONTEXT, CODE, WHOLE };

constexpr unsigned kKindShift = 29;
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

}  // namespace

void TermLists::add(std::string_view text) {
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
  terms.push_back(term(WHOLE, joined_));
  std::sort(terms.begin() + offsets.back(), terms.end());
  terms.erase(std::unique(terms.begin() + offsets.back(), terms.end()), terms.end());
  offsets.push_back(static_cast<int64_t>(terms.size()));
}

void TermLists::add_word(size_t start, size_t stop) {
  const std::string_view joined = joined_;
  const std::string_view word = joined.substr(start, stop - start);
  const std::string_view spaced = spaced_.assign(" ").append(word).append(" ");
  for (size_t length = 3; length <= 4; ++length)
    for (size_t at = 0; at + length <= spaced.size(); ++at)
      terms.push_back(term(GRAM, spaced.substr(at, length)));
  terms.push_back(term(WORD, word));
  for (size_t first = start; first < stop; ++first) {
    if (!is_digit(joined[first])) continue;
    size_t end = first;
    while (end < stop && is_digit(joined[end])) ++end;
    const auto around = [&](size_t before, size_t after) {
      const size_t from = first - std::min(before, first);
      return joined.substr(from, end + after - from);
    };
    terms.push_back(term(NUMBER, around(0, 0)));
    terms.push_back(term(NUMBER, around(1, 0)));
    for (const auto& [before, after] : kContexts)
      terms.push_back(term(CONTEXT, around(before, after)));
    first = end;
  }
  if (word.size() >= kShortestCode && std::any_of(word.begin(), word.end(), is_digit))
    terms.push_back(term(CODE, word));
}

std::vector<float> term_weights(const TermLists& lists, const int32_t* counts, int64_t total) {
  const float scale = 1 / std::log(static_cast<float>(std::max<int64_t>(total, 1) + 1));
  std::vector<float> weights(lists.terms.size());
  // In two passes, so that the cache misses of the first overlap
  std::transform(lists.terms.begin(), lists.terms.end(), weights.begin(), [&](Term term) {
    return static_cast<float>(std::max(counts[term % kTermSlots], 1));
  });
  for (float& weight : weights) {
    const float rarity = 1 - std::log(weight) * scale;
    weight = rarity > 0 ? rarity * rarity : 0;
  }
  return weights;
}

void overlap(const TermLists& lists, const std::vector<float>& weights, size_t left, size_t right,
             Overlap& found) {
  for (auto& part : found) std::fill_n(part, kTermKinds, 0.0F);
  const auto& terms = lists.terms;
  // Each text's last term is the whole text's, which no kind here covers.
  auto other = static_cast<size_t>(lists.offsets.at(right));
  const auto other_end = static_cast<size_t>(lists.offsets.at(right + 1) - 1);
  for (size_t at = other; at < other_end; ++at) found[3][terms[at] >> kKindShift] += weights[at];
  const auto end = static_cast<size_t>(lists.offsets.at(left + 1) - 1);
  for (auto at = static_cast<size_t>(lists.offsets.at(left)); at < end; ++at) {
    const size_t kind = terms[at] >> kKindShift;
    found[2][kind] += weights[at];
    while (terms[other] < terms[at]) ++other;
    if (terms[other] != terms[at]) continue;
    found[0][kind] += weights[at];
    found[1][kind] = std::max(found[1][kind], weights[at]);
  }
}

}  // namespace stsnn
