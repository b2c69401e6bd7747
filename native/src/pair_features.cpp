#include "pair_features.h"

#include <algorithm>
#include <cmath>

#include "scratch.h"

namespace stsnn {
namespace {

// From a table, as GCC would otherwise branch on a value that it cannot foresee.
float as_float(bool value) {
  static constexpr float VALUES[] = {0, 1};
  return VALUES[static_cast<size_t>(value)];
}

float saturated(float value, float scale) { return value / (value + scale); }

// Alignment, then the match profile.
float* word_matches(const Model& model, const Pair& pair, float* values) {
  const Settings& settings = model.settings;
  float* shares = values + 2;
  std::fill_n(shares, settings.levels, 0.0F);
  MatchSums sums[2];
  for (const size_t at : {0, 1}) {
    const Side& side = pair.sides[at];
    sums[at] = model.kernels.match_profile(side.best.data(), side.weights.data(), side.size,
                                           settings.levels, shares);
  }
  const size_t shorter = pair.sides[0].size < pair.sides[1].size ? 0 : 1;
  const bool is_tie = pair.sides[0].size == pair.sides[1].size;
  values[0] = is_tie ? (sums[0].mean + sums[1].mean) / 2 : sums[shorter].mean;
  values[1] = is_tie ? values[0] : sums[1 - shorter].mean;
  values = shares + settings.levels;
  *values++ = saturated(std::min(sums[0].unmatched, sums[1].unmatched), settings.unmatched_scale);
  *values++ = saturated(std::max(sums[0].unmatched, sums[1].unmatched), settings.unmatched_scale);
  return values;
}

// Writes the inputs of each of the side's words, and gives the sum of their weights.
template <size_t SIDE>
float network_inputs(const Model& model, const Pair& pair, NetworkWord* inputs) {
  const Side& own = pair.sides[SIDE];
  const Side& other = pair.sides[1 - SIDE];
  const auto own_size = static_cast<int32_t>(own.size);
  const auto other_size = static_cast<int32_t>(other.size);
  const float own_step = 1 / static_cast<float>(own_size);
  const float other_step = 1 / static_cast<float>(other_size);
  const float length = saturated(static_cast<float>(other_size), 50);
  const Tensor& narrow = model.narrow_vectors;
  const auto vector_of = [&narrow](const Word* word) {  // -1 becomes the last row
    const size_t row = std::min<size_t>(static_cast<uint32_t>(word->network_row), narrow.rows - 1);
    return narrow.as<float>() + row * narrow.columns;
  };
  // A partner is in reach, so the cells diagonally beside it exist, and are 0 beyond the texts.
  const Matrix& matrix = pair.matrix;
  const auto cell = [&matrix](int32_t word, int32_t partner) {
    const ptrdiff_t row = SIDE == 0 ? word : partner;
    const ptrdiff_t column = SIDE == 0 ? partner : word;
    return matrix.cells[row * static_cast<ptrdiff_t>(matrix.stride) + column - matrix.low[row]];
  };
  float weights = 0;
  float best_before = 1;
  int32_t expected = 0;
  for (int32_t word = 0; word < own_size; ++word) {
    const int32_t partner = own.partners[word];
    const auto jump = static_cast<float>(partner - expected);
    float* scalars = inputs[word].scalars;
    scalars[0] = cell(word, partner);
    scalars[1] = own.best[word];
    scalars[2] = cell(word - 1, partner - 1);
    scalars[3] = cell(word + 1, partner + 1);
    scalars[4] = best_before;
    scalars[5] = own.best[word + 1];
    scalars[6] = jump / (std::abs(jump) + 2);
    scalars[7] = std::abs((static_cast<float>(word) + 0.5F) * own_step -
                          (static_cast<float>(partner) + 0.5F) * other_step);
    scalars[8] = as_float(other.partners[partner] == word);
    scalars[9] = saturated(own.weights[word], 1);
    scalars[10] = saturated(other.weights[partner], 1);
    scalars[11] = length;
    inputs[word].vector = vector_of(own.words[word]);
    inputs[word].partner_vector = vector_of(other.words[partner]);
    weights += inputs[word].weight = own.weights[word];
    best_before = own.best[word];
    expected = partner + 1;
  }
  // The two texts' starts match each other, and so do their ends.
  inputs[0].scalars[2] = as_float(own.partners[0] == 0);
  inputs[own_size - 1].scalars[3] = as_float(expected == other_size);
  inputs[own_size - 1].scalars[5] = 1;
  return weights;
}

bool has_own_sign(const Pair& pair) {
  using namespace spelling;  // NOLINT(google-build-using-namespace)
  const Flags passed = pair.passed_over();
  Flags found = 0;
  for (const Side& side : pair.sides) {
    for (size_t at = 0; at < side.size; ++at) {
      found |= has(side.flags[at], passed) ? 0 : side.flags[at] * side.is_own[at];
    }
  }
  return has(found, SIGN | SOFT_SIGN | QUESTION_MARK | LETTER | MARKED);
}

bool has_negation(const Pair& pair) {
  int negators[2] = {};
  int implied[2] = {};
  for (const size_t at : {0, 1}) {
    const Side& side = pair.sides[at];
    for (size_t word = 0; word < side.size; ++word) {
      negators[at] += static_cast<int>(has(side.cues[word], cue::NEGATOR));
      implied[at] += static_cast<int>(has(side.cues[word], cue::NEGATIVE)) * side.is_own[word];
    }
  }
  return negators[0] - negators[1] > implied[1] || negators[1] - negators[0] > implied[0];
}

// Not exactly equal: 1.1 times a million is not 1,100,000 in floating point.
bool are_equal(double first, double second) {
  return std::abs(first - second) <= 2e-16 * (std::abs(first) + std::abs(second));
}

float* numbers(const Pair& pair, float* values) {
  bool has_own[2] = {};
  bool is_respelled = false;
  for (const size_t side : {0, 1}) {
    const Side& own = pair.sides[side];
    const Quantity* theirs = pair.sides[1 - side].quantities;
    const Quantity* end = theirs + pair.sides[1 - side].text->quantities;
    for (size_t at = 0; at < own.text->quantities; ++at) {
      const Quantity& ours = own.quantities[at];
      while (theirs != end && theirs->value < ours.value && !are_equal(theirs->value, ours.value))
        ++theirs;
      const Quantity* equal = theirs;
      for (; equal != end && are_equal(equal->value, ours.value); ++equal) {
        is_respelled = is_respelled || equal->first_word != ours.first_word;
      }
      has_own[side] = has_own[side] || equal == theirs;
    }
  }
  *values++ = as_float(has_own[0] && has_own[1]);
  *values++ = as_float(has_own[0] != has_own[1]);
  *values++ = as_float(is_respelled);
  return values;
}

}  // namespace

void Features::compute(const Model& model, const Pair& pair, float* values) {
  const auto& [left, right] = pair.sides;
  *values++ =
      std::clamp(model.kernels.dot(left.vector, right.vector, model.dimensions()), -1.0F, 1.0F);
  values = word_matches(model, pair, values);
  values = word_network(model, pair, values);
  *values++ =
      saturated(static_cast<float>(std::min(left.size, right.size)), model.settings.length_scale);
  *values++ =
      saturated(static_cast<float>(std::max(left.size, right.size)), model.settings.length_scale);
  *values++ = as_float(has_own_sign(pair));
  *values++ = as_float(has_negation(pair));
  *values++ = antonyms(model, pair);
  word_order(model, pair, numbers(pair, values));
}

float* Features::word_network(const Model& model, const Pair& pair, float* values) {
  const auto& [left, right] = pair.sides;
  if (left.size == 0 || right.size == 0) return std::fill_n(values, NETWORK_OUTPUTS, 0.0F);
  const size_t words = left.size + right.size;
  make_room(inputs_, words + 3);
  const float weights = network_inputs<0>(model, pair, inputs_.data()) +
                        network_inputs<1>(model, pair, &inputs_[left.size]);
  const auto* vector = model.narrow_vectors.as<float>();
  std::fill_n(&inputs_[words], 3, NetworkWord{{}, vector, vector, 0});
  const Network network = model.network.layers();
  float sums[NETWORK_OUTPUTS];
  model.kernels.word_network(network, inputs_.data(), words, sums);
  for (size_t at = 0; at + 1 < NETWORK_OUTPUTS; ++at) {
    const float mean = (sums[at] + weights * network.output_biases[at]) / std::max(weights, 1e-12F);
    *values++ = 1 - 2 / (std::exp(2 * mean) + 1);  // tanh
  }
  *values++ = saturated(sums[NETWORK_OUTPUTS - 1], 4);
  return values;
}

float Features::antonyms(const Model& model, const Pair& pair) {
  for (const size_t at : {0, 1}) {
    const Side& side = pair.sides[at];
    auto& rows = cue_rows_[at];
    rows.resize(side.size);
    size_t count = 0;
    for (size_t word = 0; word < side.size; ++word) {
      rows[count] = side.words[word]->cue_row;
      count += static_cast<size_t>(has(side.cues[word] * side.is_own[word], cue::HAS_ANTONYM));
    }
    rows.resize(count);
    if (rows.empty()) return 0;
    if (rows.size() > 16) {  // a long text of one word would cost the square of its length
      std::sort(rows.begin(), rows.end());
      rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
    }
  }
  float strongest = 0;
  for (const int32_t first : cue_rows_[0]) {
    for (const int32_t second : cue_rows_[1]) {
      strongest = std::max(strongest, model.vocabulary.antonyms.level(first, second));
    }
    if (strongest >= 1) break;
  }
  return strongest;
}

// A link is near 1 where two words match each other well and nothing else does.
float* Features::word_order(const Model& model, const Pair& pair, float* values) {
  const auto& [left, right] = pair.sides;
  const float margin = model.settings.link_margin;
  make_room(links_, left.size);
  make_room(partners_, left.size);
  fill_zeros(column_sums_, right.size + MAX_LANES);
  model.kernels.link_strengths(pair.matrix, left.best.data(), right.best.data(),
                               model.settings.link_floor, margin, partners_.data(), links_.data(),
                               column_sums_.data());
  for (size_t row = 0; row < left.size && right.size > 0; ++row) {
    links_[row] =
        std::min(std::max((links_[row] - column_sums_[partners_[row]]) / margin, 0.0F), 1.0F);
  }
  order_.find(links_.data(), partners_.data(), left.cues.data(), left.size, right.cues.data(),
              right.size);
  *values++ = order_.strongest_swap;
  *values++ = order_.crossed;
  return values;
}

}  // namespace stsnn
