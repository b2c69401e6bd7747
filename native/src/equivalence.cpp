#include "equivalence.h"

#include <algorithm>
#include <cmath>

namespace stsnn {
namespace {

// What a position of -1 reads as.
constexpr Word NO_WORD = [] {
  Word word;
  word.flags = 0;
  return word;
}();

const Word& word_at(const Side& side, int32_t at) { return at < 0 ? NO_WORD : *side.words[at]; }
Hash key_at(const Side& side, int32_t at) { return at < 0 ? 0 : side.keys[at]; }
float as_float(bool value) { return value ? 1.0F : 0.0F; }

float learned_cost(const Model& model, const float (&inputs)[COST_SCALARS],
                   const Word* const (&seen)[4], std::vector<float>& hidden) {
  const CostNetwork& network = model.costs;
  const size_t units = network.hidden_weights.columns;
  const size_t width = network.class_vectors.columns;
  hidden.assign(network.hidden_biases, network.hidden_biases + units);
  const auto* weights = network.hidden_weights.as<float>();
  const auto add = [&](float input) {
    if (input != 0) model.kernels.add_floats(hidden.data(), weights, input, units);
    weights += units;
  };
  std::for_each(std::begin(inputs), std::end(inputs), add);
  for (const Word* word : seen) {
    const float* vector = network.class_vectors.as<float>() + word->word_class * width;
    std::for_each(vector, vector + width, add);
  }
  float sum = network.output_bias;
  for (size_t unit = 0; unit < units; ++unit)
    sum += std::max(hidden[unit], 0.0F) * network.output_weights[unit];
  return std::max(sum, 0.0F) + std::log1p(std::exp(-std::abs(sum)));
}

}  // namespace

float Equivalence::compute(const Model& model, const Pair& pair) {
  align(pair);
  for (const size_t side : {0, 1}) find_neighbours(pair, side);
  find_partners(pair);
  is_inverted_ = false;
  if (model.settings.equivalence_version >= 2) read(model, pair);
  float total = 0;
  for (const size_t side : {0, 1}) {
    find_crossings(pair, side);
    for (size_t word = 0; word < places_[side].size(); ++word) {
      if (places_[side][word].is_inner) total += cost(model, pair, side, word);
    }
  }
  return std::exp(-total);
}

// The shared opening and ending match as they stand. Between them, a key's first occurrence
// matches its first, its second the second, and so on.
void Equivalence::align(const Pair& pair) {
  const Flags passed = pair.passed_over();
  for (const size_t side : {0, 1}) {
    const Side& own = pair.sides[side];
    places_[side].assign(own.size, {});
    inner_cues_[side].assign(own.size, 0);
    counted_[side].clear();
    for (size_t at = 0; at < own.size; ++at) {
      if (!has(own.flags[at], passed))
        counted_[side].emplace_back(own.keys[at], static_cast<int32_t>(at));
    }
  }
  const auto link = [this](const auto& left, const auto& right) {
    if (left.first != right.first) return false;
    places_[0][left.second].match = right.second;
    places_[1][right.second].match = left.second;
    return true;
  };
  auto left = counted_[0].begin();
  auto right = counted_[1].begin();
  auto left_end = counted_[0].end();
  auto right_end = counted_[1].end();
  for (; left != left_end && right != right_end && link(*left, *right); ++left) ++right;
  for (; left != left_end && right != right_end && link(left_end[-1], right_end[-1]); --left_end)
    --right_end;

  const auto sort_inner = [&](size_t side, auto first, auto last) {
    std::sort(first, last);
    for (; first != last; ++first) {
      places_[side][first->second].is_inner = true;
      inner_cues_[side][first->second] = pair.sides[side].cues[first->second];
    }
  };
  sort_inner(0, left, left_end);
  sort_inner(1, right, right_end);
  while (left != left_end && right != right_end) {
    if (link(*left, *right)) {
      ++left;
      ++right;
    } else {
      ++(left->first < right->first ? left : right);
    }
  }
}

void Equivalence::find_neighbours(const Pair& pair, size_t side) {
  const Flags passed = pair.passed_over() | spelling::ARTICLE;
  const Side& own = pair.sides[side];
  const auto size = static_cast<int32_t>(own.size);
  for (int32_t at = 0, last = -1; at < size; ++at) {
    places_[side][at].before = last;
    if (!has(own.flags[at], passed)) last = at;
  }
  for (int32_t at = size - 1, last = -1; at >= 0; --at) {
    places_[side][at].after = last;
    if (!has(own.flags[at], passed)) last = at;
  }
}

// Both sides in one pass along the rows, as a walk down a long pair's columns misses the cache.
void Equivalence::find_partners(const Pair& pair) {
  for (const size_t side : {0, 1}) {
    const auto& others = places_[1 - side];
    const auto first = std::find_if(others.begin(), others.end(),
                                    [](const Place& place) { return place.is_left_over(); });
    const auto spare = first == others.end() ? -1 : static_cast<int32_t>(first - others.begin());
    for (Place& place : places_[side]) place.partner = place.is_left_over() ? spare : place.match;
  }
  const Matrix& matrix = pair.matrix;
  closest_.clear();
  for (const Place& place : places_[1]) closest_.push_back(place.is_left_over() ? 0.0F : -1.0F);
  for (size_t row = 0; row < matrix.rows; ++row) {
    if (!places_[0][row].is_left_over()) continue;
    const float* cell = matrix.cells + row * matrix.stride;
    float best = 0;
    for (int32_t column = matrix.low[row]; column < matrix.high[row]; ++column, ++cell) {
      if (closest_[column] < 0) continue;
      if (*cell > best) {
        best = *cell;
        places_[0][row].partner = column;
      }
      if (*cell > closest_[column]) {
        closest_[column] = *cell;
        places_[1][column].partner = static_cast<int32_t>(row);
      }
    }
  }
}

void Equivalence::find_crossings(const Pair& pair, size_t side) {
  const Side& own = pair.sides[side];
  const Side& other = pair.sides[1 - side];
  auto& places = places_[side];
  links_.clear();
  matches_.clear();
  for (const Place& place : places) {
    links_.push_back(as_float(place.is_linked()));
    matches_.push_back(place.match);
  }
  order_.find(links_.data(), matches_.data(), inner_cues_[side].data(), own.size,
              inner_cues_[1 - side].data(), other.size);

  // Forward, a crossing is an earlier link that ends later. Backward, the signs are turned.
  for (const int32_t sign : {1, -1}) {
    int32_t content = INT32_MIN;
    int32_t exact = INT32_MIN;
    for (size_t step = 0; step < own.size; ++step) {
      const size_t word = sign > 0 ? step : own.size - 1 - step;
      Place& place = places[word];
      if (!place.is_linked()) continue;
      const int32_t end = sign * place.match;
      place.crosses_content = place.crosses_content || content > end;
      if (!has(own.cues[word] | other.cues[place.match], cue::FUNCTION))
        content = std::max(content, end);
      const Flags both = own.flags[word] | other.flags[place.match];
      if (has(both, spelling::EXACT) && !has(both, spelling::UNIT)) {
        place.crosses_exact = place.crosses_exact || exact > end;
        exact = std::max(exact, end);
      }
    }
  }
}

// It is a preposition, and the match of the word after it follows another, which is no synonym.
bool Equivalence::is_replaced(const Model& model, const Pair& pair, size_t side,
                              size_t word) const {
  const Side& own = pair.sides[side];
  const Side& other = pair.sides[1 - side];
  const int32_t after = places_[side][word].after;
  if (!has(own.flags[word], spelling::PREPOSITION) || after < 0 || places_[side][after].match < 0)
    return false;
  const int32_t rival = places_[1 - side][places_[side][after].match].before;
  return rival >= 0 && has(other.flags[rival], spelling::PREPOSITION) &&
         other.keys[rival] != own.keys[word] &&
         model.vocabulary.synonyms.level(own.words[word]->lemma, other.words[rival]->lemma) <
             model.settings.least_synonymy;
}

float Equivalence::cost(const Model& model, const Pair& pair, size_t side, size_t word) {
  using namespace spelling;  // NOLINT(google-build-using-namespace)
  const Side& own = pair.sides[side];
  const Side& other = pair.sides[1 - side];
  const Place& place = places_[side][word];
  const Word& ours = *own.words[word];
  const Word& partner = word_at(other, place.partner);
  const Flags flags = own.flags[word];
  const bool is_left_over = place.is_left_over();
  const bool is_moved = place.crosses_content && !has(flags, ARTICLE);
  const bool is_swapped = order_.swaps[word] > 0.5F;
  const bool is_negator = has(ours.cues, cue::NEGATOR);
  const float synonymy =
      is_left_over ? model.vocabulary.synonyms.level(ours.lemma, partner.lemma) : 0;
  const float opposition =
      is_left_over ? model.vocabulary.antonyms.level(ours.cue_row, partner.cue_row) : 0;
  const bool is_special = (has(flags, NAME | DECISIVE | UNKNOWN) || is_negator) &&
                          synonymy < model.settings.least_synonymy;
  const bool has_partner = place.partner >= 0;
  const Place theirs = has_partner ? places_[1 - side][place.partner] : Place{};
  const bool new_before = has_partner && key_at(own, place.before) != key_at(other, theirs.before);
  const bool new_after = has_partner && key_at(own, place.after) != key_at(other, theirs.after);
  const Change change{is_moved,
                      theirs.partner == static_cast<int32_t>(word),
                      is_left_over && ours.lemma >= 0 && ours.lemma == partner.lemma,
                      static_cast<int>(new_before) + static_cast<int>(new_after),
                      has_partner ? pair.similarity(side, word, place.partner) : 0,
                      synonymy};
  const bool is_strict =
      model.settings.equivalence_version >= 2 &&
      (changes_tense(pair, side, word, change) || changes_name(model, pair, side, word, change) ||
       trades_names(pair, side, word) || is_added(pair, side, word, change) ||
       adds_preposition(pair, side, word) || changes_number(pair, side, word, change));
  const bool is_decisive =
      (is_left_over &&
       (has(flags, EXACT | QUESTION_MARK | MARKED) || is_special || opposition >= 1)) ||
      place.crosses_exact || (is_moved && (is_negator || (word == 0 && has(flags, OPENER)))) ||
      is_swapped || is_strict || is_replaced(model, pair, side, word);
  if (!is_left_over && (!is_moved || is_inverted_) && !is_decisive) return 0;

  const float inputs[COST_SCALARS] = {
      as_float(is_left_over),
      as_float(has_partner),
      as_float(change.is_mutual),
      change.similarity,
      as_float(change.same_lemma),
      synonymy,
      opposition,
      ours.match_weight / (ours.match_weight + 1),
      partner.match_weight / (partner.match_weight + 1),
      as_float(is_moved),
      as_float(new_before),
      as_float(new_after),
      as_float(place.before >= 0 && places_[side][place.before].is_left_over()),
      as_float(place.after >= 0 && places_[side][place.after].is_left_over()),
      as_float(is_swapped),
      as_float(has(ours.cues, cue::NEGATIVE)),
      as_float(is_decisive),
  };
  const Word* const seen[4] = {&ours, &partner, &word_at(own, new_before ? place.before : -1),
                               &word_at(other, new_before ? theirs.before : -1)};
  const float likeness = std::max({inputs[3], inputs[4], synonymy});
  const float unmatched = is_left_over ? inputs[7] * inputs[7] * (1 - likeness) : 0;
  return learned_cost(model, inputs, seen, hidden_) + unmatched * model.settings.unmatched_cost +
         (is_decisive ? model.settings.decisive_cost : 0);
}

}  // namespace stsnn
