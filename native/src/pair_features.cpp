#include "pair_features.h"

#include <algorithm>
#include <cmath>

namespace stsnn {
namespace {

float as_float(bool value) { return value ? 1.0F : 0.0F; }
float saturated(float value, float scale) { return value / (value + scale); }

// Alignment, then the match profile.
float* word_matches(const Settings& settings, const Pair& pair, float* values) {
  float* shares = values + 2;
  std::fill_n(shares, settings.levels, 0.0F);
  const auto levels = static_cast<float>(settings.levels);
  float means[2];
  float unmatched[2];
  for (const size_t at : {0, 1}) {
    const Side& side = pair.sides[at];
    float total = 0;
    float matched = 0;
    unmatched[at] = 0;
    for (size_t word = 0; word < side.size; ++word) {
      total += side.weights[word];
      matched += side.weights[word] * side.best[word];
      unmatched[at] += side.weights[word] * (1 - side.best[word]);
    }
    total = std::max(total, 1e-12F);
    means[at] = matched / total;
    for (size_t level = 0; level < settings.levels; ++level) {
      float above = 0;
      for (size_t word = 0; word < side.size; ++word) {
        const float part = levels * side.best[word] - static_cast<float>(level);
        above += 0.5F * (std::abs(part) - std::abs(part - 1) + 1) * side.weights[word];  // clamped
      }
      shares[level] += std::min(above / total, 1.0F) / 2;
    }
  }
  const size_t shorter = pair.sides[0].size < pair.sides[1].size ? 0 : 1;
  const bool is_tie = pair.sides[0].size == pair.sides[1].size;
  values[0] = is_tie ? (means[0] + means[1]) / 2 : means[shorter];
  values[1] = is_tie ? values[0] : means[1 - shorter];
  values = shares + settings.levels;
  *values++ = saturated(std::min(unmatched[0], unmatched[1]), settings.unmatched_scale);
  *values++ = saturated(std::max(unmatched[0], unmatched[1]), settings.unmatched_scale);
  return values;
}

// Writes a column of `inputs` for each of the side's words.
void network_inputs(const Model& model, const Pair& pair, size_t side, float* inputs,
                    size_t stride) {
  const Side& own = pair.sides[side];
  const Side& other = pair.sides[1 - side];
  const auto own_size = static_cast<float>(own.size);
  const auto other_size = static_cast<float>(other.size);
  const Tensor& narrow = model.narrow_vectors;
  for (size_t word = 0; word < own.size; ++word) {
    const size_t partner = own.partners[word];
    const bool is_last = word + 1 == own.size;
    const bool ends = partner + 1 == other.size;
    const auto jump =
        static_cast<float>(own.partners[word] - (word > 0 ? own.partners[word - 1] + 1 : 0));
    const float scalars[NETWORK_SCALARS] = {
        pair.similarity(side, word, partner),
        own.best[word],
        word == 0 || partner == 0 ? as_float(word == partner)
                                  : pair.similarity(side, word - 1, partner - 1),
        is_last || ends ? as_float(is_last && ends) : pair.similarity(side, word + 1, partner + 1),
        word == 0 ? 1 : own.best[word - 1],
        is_last ? 1 : own.best[word + 1],
        jump / (std::abs(jump) + 2),
        std::abs((static_cast<float>(word) + 0.5F) / own_size -
                 (static_cast<float>(partner) + 0.5F) / other_size),
        as_float(static_cast<size_t>(other.partners[partner]) == word),
        saturated(own.weights[word], 1),
        saturated(other.weights[partner], 1),
        saturated(other_size, 50),
    };
    float* column = inputs + word;
    for (const float scalar : scalars) {
      *column = scalar;
      column += stride;
    }
    for (const int32_t row : {own.words[word]->network_row, other.words[partner]->network_row}) {
      const float* vector = narrow.as<float>() + (row < 0 ? narrow.rows - 1 : row) * narrow.columns;
      for (size_t at = 0; at < narrow.columns; ++at, column += stride) *column = vector[at];
    }
  }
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
  values = word_matches(model.settings, pair, values);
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
  const size_t stride = (words + MAX_LANES - 1) / MAX_LANES * MAX_LANES;
  if (inputs_.size() < model.network.inputs * stride) inputs_.resize(model.network.inputs * stride);
  if (outputs_.size() < (NETWORK_OUTPUTS + 1) * stride)
    outputs_.resize((NETWORK_OUTPUTS + 1) * stride);
  network_inputs(model, pair, 0, inputs_.data(), stride);
  network_inputs(model, pair, 1, inputs_.data() + left.size, stride);
  model.kernels.word_network(model.network, inputs_.data(), outputs_.data(), words, stride);

  float sums[NETWORK_OUTPUTS - 1] = {};
  float weights = 0;
  // softplus(x) is max(x, 0) + log(1 + exp(-|x|)), and one logarithm serves many words.
  double total = 0;
  double product = 1;
  for (size_t word = 0; word < words; ++word) {
    const float weight = word < left.size ? left.weights[word] : right.weights[word - left.size];
    weights += weight;
    for (size_t at = 0; at + 1 < NETWORK_OUTPUTS; ++at)
      sums[at] += weight * outputs_[at * stride + word];
    total += std::max(outputs_[(NETWORK_OUTPUTS - 1) * stride + word], 0.0F);
    product *= outputs_[NETWORK_OUTPUTS * stride + word];
    if (product > 1e300 || word + 1 == words) {
      total += std::log(product);
      product = 1;
    }
  }
  for (const float sum : sums)
    *values++ = 1 - 2 / (std::exp(2 * sum / std::max(weights, 1e-12F)) + 1);  // tanh
  *values++ = saturated(static_cast<float>(total), 4);
  return values;
}

float Features::antonyms(const Model& model, const Pair& pair) {
  for (const size_t at : {0, 1}) {
    const Side& side = pair.sides[at];
    auto& rows = cue_rows_[at];
    rows.clear();
    for (size_t word = 0; word < side.size; ++word) {
      if (has(side.cues[word] * side.is_own[word], cue::HAS_ANTONYM))
        rows.push_back(side.words[word]->cue_row);
    }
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
  links_.resize(left.size);
  partners_.resize(left.size);
  column_sums_.assign(right.size + MAX_LANES, 0);
  model.kernels.link_strengths(pair.matrix, left.best.data(), right.best.data(),
                               model.settings.link_floor, margin, partners_.data(), links_.data(),
                               column_sums_.data());
  for (size_t row = 0; row < left.size && right.size > 0; ++row) {
    links_[row] =
        std::min(std::max((links_[row] - column_sums_[partners_[row]]) / margin, 0.0F), 1.0F);
  }
  order_.find(links_.data(), partners_.data(), left.cues.data(), left.size, right.cues.data(),
              right.size);
  *values++ = left.size == 0 ? 0 : *std::max_element(order_.swaps.begin(), order_.swaps.end());
  *values++ = order_.crossed;
  return values;
}

}  // namespace stsnn
