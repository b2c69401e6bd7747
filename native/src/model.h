// A model of `default`'s kind. Nothing changes it once it is made, so threads may share it.
#pragma once

#include <vector>

#include "kernels.h"
#include "tensors.h"
#include "tokenizer.h"
#include "vocabulary.h"
#include "window.h"

namespace stsnn {

constexpr size_t COST_SCALARS = 17;  // the cost network's inputs, beside four class vectors

// The options of the config's features, spelling and equivalence.
struct Settings {
  explicit Settings(const Tensors& tensors);

  int spelling_version, equivalence_version;  // of the rule sets
  int32_t reach, respelling_reach;
  size_t question_words, levels;
  float respelled_score, highest_score, unmatched_scale, length_scale, link_floor, link_margin;
  float decisive_cost, least_synonymy, unmatched_cost;
};

// `AdditiveHead`, in blocks of units that share a gate, as most gates are 0 for most pairs.
struct Head {
  Head(const Tensors& tensors, size_t features);

  std::vector<HeadUnits> blocks;
  Aligned<float> slopes;  // (blocks, features, MAX_LANES)
  float bias;
};

// Owns a `Network`.
class WordNetwork {
 public:
  WordNetwork(const Tensors& tensors, size_t dimensions);
  [[nodiscard]] Network layers() const {
    return {dimensions_,           hidden_biases_.size(),  hidden_weights_.data(),
            hidden_biases_.data(), output_weights_.data(), output_biases_};
  }

 private:
  size_t dimensions_;
  Aligned<float> hidden_weights_, hidden_biases_, output_weights_;
  const float* output_biases_;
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
  WordNetwork network;
  size_t feature_count;
  Head head;
  CostNetwork costs;
};

}  // namespace stsnn
