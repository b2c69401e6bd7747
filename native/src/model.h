// A model of `default`'s kind. Nothing changes it once it is made, so threads may share it.
#pragma once

#include <vector>

#include "kernels.h"
#include "tensors.h"
#include "tokenizer.h"
#include "vocabulary.h"
#include "window.h"

namespace stsnn {

constexpr size_t NETWORK_SCALARS = 12;  // the word network's inputs, beside two narrow vectors
constexpr size_t COST_SCALARS = 17;     // the cost network's, beside four class vectors

// The options of the config's features, spelling and equivalence.
struct Settings {
  explicit Settings(const Tensors& tensors);

  int spelling_version, equivalence_version;  // of the rule sets
  int32_t reach, respelling_reach;
  size_t question_words, levels;
  float respelled_score, highest_score, unmatched_scale, length_scale, link_floor, link_margin;
  float decisive_cost, least_synonymy, unmatched_cost;
};

// `AdditiveHead`, with its units padded to whole lanes.
struct Head {
  Head(const Tensors& tensors, size_t features);

  size_t units;
  std::vector<float> slopes, shifts, weights, resting;  // `resting` is tanh of the shifts
  std::vector<int32_t> gates;                           // by unit: 1 + a feature, or 0
  float bias;
};

struct CostNetwork {
  explicit CostNetwork(const Tensors& tensors);

  Tensor class_vectors, hidden_weights;
  const float* hidden_biases;
  const float* output_weights;
  float output_bias;
};

// It points into the memory of its tensors, which must outlive it.
struct Model {
  Model(const Tensors& tensors, const Kernels& chosen_kernels);

  [[nodiscard]] size_t dimensions() const { return vocabulary.vectors.columns; }

  const Kernels& kernels;
  Settings settings;
  Tokenizer tokenizer;
  Vocabulary vocabulary;
  Window window;
  Tensor narrow_vectors;
  Network network;
  size_t feature_count;
  Head head;
  CostNetwork costs;
};

}  // namespace stsnn
