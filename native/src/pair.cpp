#include "pair.h"

#include <algorithm>
#include <cstring>

#include "respelling.h"

namespace stsnn {
namespace {

template <typename... Vectors>
void resize_all(size_t size, Vectors&... vectors) {
  (vectors.resize(size), ...);
}

}  // namespace

void Side::take(const Model& model, TextAt where) {
  const Analysis& analysis = *where.analysis;
  text = &analysis.texts[where.row];
  size = text->tokens;
  tokens = analysis.tokens.data() + text->first_token;
  characters = analysis.characters.data() + text->first_character;
  quantities = analysis.quantities.data() + text->first_quantity;
  vector = analysis.vectors.data() + where.row * model.dimensions();
  if (const size_t room = size + MAX_LANES; words.size() < room) {
    resize_all(room, words, keys, flags, cues, initials, openings, is_own, match_vectors, scales,
               weights, best, partners);
    widened.resize(room * MATCH_DIMENSIONS);
  }
  for (size_t at = 0; at < size; ++at) {
    const int32_t found = tokens[at].word;
    const Word& word = found < 0 ? analysis.composed_words[~found] : model.vocabulary.words[found];
    const MatchVector& match = found < 0 ? analysis.composed_vectors[~found]
                                         : model.vocabulary.match_vectors[word.match_row];
    __builtin_prefetch(match.data());
    words[at] = &word;
    keys[at] = tokens[at].key;
    flags[at] = tokens[at].flags;
    cues[at] = word.cues;
    initials[at] = word.initial;
    const bool goes_on = tokens[at].length > 1 || at + 1 < size;
    openings[at] = spelled(at)[0] << 11U ^ spelled(at)[goes_on ? 1 : 0];
    match_vectors[at] = match.data();
    scales[at] = word.match_scale;
    weights[at] = word.match_weight;
  }
}

MatchedWords Side::matched_words() {
  return {match_vectors.data(), scales.data(), keys.data(),    widened.data(),
          is_own.data(),        best.data(),   partners.data()};
}

void Pair::take(const Model& model, TextAt first, TextAt second) {
  sides[0].take(model, first);
  sides[1].take(model, second);
  lay_out(model.settings.reach);
  const MatchedWords left = sides[0].matched_words();
  const MatchedWords right = sides[1].matched_words();
  model.kernels.similarities(matrix, left, right);
  for (const size_t side : {0, 1})
    find_respellings(model, sides[side], sides[1 - side], respellings_[side]);
  for (const size_t side : {0, 1}) respell(side);
  model.kernels.best_matches(matrix, left, right);
}

void Pair::lay_out(int32_t reach) {
  const size_t rows = sides[0].size;
  if (low_.size() < rows + 2) resize_all(rows + 2, low_, high_);
  int32_t widest = 0;
  int32_t shift = 0;  // the most that a row starts later than the one before
  low_[0] = 0;
  for (size_t row = 0; row < rows; ++row) {
    const Span span = span_within(reach, row, rows, sides[1].size);
    widest = std::max(widest, span.high - span.low);
    shift = std::max(shift, span.low - low_[row]);
    low_[row + 1] = span.low;
    high_[row + 1] = span.high;
  }
  low_[rows + 1] = low_[rows];
  const size_t stride = (static_cast<size_t>(widest + shift) + MAX_LANES) / MAX_LANES * MAX_LANES;
  if (cells_.size() < (rows + 4) * stride) cells_.resize((rows + 4) * stride);
  std::memset(cells_.data(), 0, (rows + 4) * stride * sizeof(float));
  matrix = {
      cells_.data() + 2 * stride, stride, rows, sides[1].size, low_.data() + 1, high_.data() + 1};
}

// The words that one of `side`'s stands for take its key; the highest, if several do.
void Pair::respell(size_t side) {
  if (respellings_[side].empty()) return;
  Side& own = sides[side];
  Side& other = sides[1 - side];
  is_respelled_.assign(other.size, 0);
  for (const Respelling& found : respellings_[side]) {
    const Hash key = own.tokens[found.word].key;
    constexpr Flags NUMBER_SIGN = spelling::LEAD_IN | spelling::SKIPPED;
    const bool is_skipped = (own.tokens[found.word].flags & NUMBER_SIGN) == NUMBER_SIGN;
    own.is_own[found.word] = 0;
    for (size_t at = found.first; at < found.first + found.count; ++at) {
      if (is_respelled_[at] == 0 ||
          static_cast<int64_t>(key) > static_cast<int64_t>(other.keys[at])) {
        other.keys[at] = key;
      }
      is_respelled_[at] = 1;
      other.is_own[at] = 0;
      if (is_skipped || at > found.first) other.flags[at] |= spelling::SKIPPED;
      const size_t row = side == 0 ? found.word : at;
      const auto column = static_cast<int32_t>(side == 0 ? at : found.word);
      if (column >= matrix.low[row] && column < matrix.high[row]) {
        matrix.cells[row * matrix.stride + (column - matrix.low[row])] = 1;
      }
    }
  }
}

Flags Pair::passed_over() const {
  const bool both_ask = sides[0].size > 0 && sides[1].size > 0 &&
                        has(sides[0].flags[0] & sides[1].flags[0], spelling::ASKS);
  return spelling::SKIPPED | (both_ask ? spelling::QUESTION_MARK : 0U);
}

bool Pair::is_only_respelled() const {
  const Flags passed = passed_over();
  const auto next = [passed](const Side& side, size_t at) {
    while (at < side.size && has(side.flags[at], passed)) ++at;
    return at;
  };
  const auto& [left, right] = sides;
  size_t ours = next(left, 0);
  size_t theirs = next(right, 0);
  if (ours == left.size) return false;
  while (ours < left.size && theirs < right.size && left.keys[ours] == right.keys[theirs]) {
    ours = next(left, ours + 1);
    theirs = next(right, theirs + 1);
  }
  return ours == left.size && theirs == right.size;
}

}  // namespace stsnn
