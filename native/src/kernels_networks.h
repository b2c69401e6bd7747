// The kernels for the word network and the head. See `Kernels` for what each does.
#pragma once

#include "kernels_lanes.h"

namespace stsnn {

// Eight sums at a time hide the latency of a multiply-add.
constexpr size_t TILE_WORDS = 4;
constexpr size_t TILE_VECTORS = 2;
static_assert(NETWORK_BLOCK % (TILE_VECTORS * LANES) == 0 && LANES % TILE_WORDS == 0);

// log(1 + exp(x)), to about 2e-7: the logarithm is the series of 2 atanh(z).
static Floats softplus(Floats x) {
  const Floats small = exp_of_minus_size(x);
  const Floats z = small / (small + 2.0F);
  Floats series{};
  for (int power = 13; power > 0; power -= 2)
    series = series * (z * z) + 2.0F / static_cast<float>(power);
  return larger(x, Floats{}) + z * series;
}

// Runs some units, from `unit` on, for TILE_WORDS words. It adds the words' weighted outputs to
// `sums`, and each word's last output to its `lasts`. The lanes of both are still to be summed.
static void add_tile(const Network& network, const NetworkWord* words, size_t unit, Floats* sums,
                     Floats* lasts) {
  Floats hidden[TILE_WORDS][TILE_VECTORS];
  for (auto& own : hidden) {
    for (size_t at = 0; at < TILE_VECTORS; ++at)
      own[at] = load<Floats>(network.hidden_biases + unit + at * LANES);
  }
  const float* weights = network.hidden_weights + unit;
  const auto add_inputs = [&](size_t count, auto inputs_of) {
#pragma GCC unroll 1
    for (size_t input = 0; input < count; ++input, weights += network.units) {
      for (size_t word = 0; word < TILE_WORDS; ++word) {
        for (size_t at = 0; at < TILE_VECTORS; ++at)
          hidden[word][at] += load<Floats>(weights + at * LANES) * inputs_of(words[word])[input];
      }
    }
  };
  add_inputs(NETWORK_SCALARS, [](const NetworkWord& word) { return word.scalars; });
  add_inputs(network.dimensions, [](const NetworkWord& word) { return word.vector; });
  add_inputs(network.dimensions, [](const NetworkWord& word) { return word.partner_vector; });

#pragma GCC unroll 2
  for (size_t at = 0; at < TILE_VECTORS; ++at) {
    const auto output_weights = [&](size_t output) {
      return load<Floats>(network.output_weights + output * network.units + unit + at * LANES);
    };
    Floats pooled{};
    for (size_t word = 0; word < TILE_WORDS; ++word) {
      const Floats active = rectified(hidden[word][at]);
      pooled += active * words[word].weight;
      lasts[word] += active * output_weights(NETWORK_OUTPUTS - 1);
    }
    for (size_t output = 0; output + 1 < NETWORK_OUTPUTS; ++output)
      sums[output] += pooled * output_weights(output);
  }
}

static void word_network(const Network& network, const NetworkWord* words, size_t count,
                         float* outputs) {
  Floats sums[NETWORK_OUTPUTS] = {};
  for (size_t first = 0; first < count; first += LANES) {
    const size_t size = smaller(count - first, LANES);
    Floats lasts[LANES];
#pragma GCC unroll 16
    for (Floats& last : lasts) last = Floats{};
    for (size_t word = 0; word < size; word += TILE_WORDS) {
      for (size_t unit = 0; unit < network.units; unit += TILE_VECTORS * LANES)
        add_tile(network, words + first + word, unit, sums, lasts + word);
    }
    const Floats last = softplus(sums_of_lanes([&](size_t word) { return lasts[word]; }) +
                                 network.output_biases[NETWORK_OUTPUTS - 1]);
    sums[NETWORK_OUTPUTS - 1] += lane_numbers() < static_cast<int32_t>(size) ? last : Floats{};
  }
  for (size_t output = 0; output < NETWORK_OUTPUTS; ++output)
    outputs[output] = sum_of_lanes(sums[output]);
}

static float head_units(const HeadUnits& units, const float* slopes, const float* features,
                        size_t count) {
  Floats total{};
  for (size_t unit = 0; unit < units.count; unit += LANES) {
    const auto term = [&](size_t at) {
      return load<Floats>(slopes + at * MAX_LANES + unit) * features[at];
    };
    auto sums = load<Floats>(units.shifts + unit);
    size_t at = 0;
    for (; at + 3 <= count; at += 3)
      sums += term(at) + term(at + 1) + term(at + 2);  // a shorter chain
    for (; at < count; ++at) sums += term(at);
    const Floats small = exp_of_minus_size(2.0F * sums);
    const Floats size = (1.0F - small) / (1.0F + small);
    total += ((sums < 0.0F ? -size : size) - load<Floats>(units.resting + unit)) *
             load<Floats>(units.weights + unit);
  }
  return sum_of_lanes(total);
}

}  // namespace stsnn
