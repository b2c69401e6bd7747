#include "pooling.h"

#include <algorithm>
#include <cmath>

namespace stsnn {
namespace {

float length_of(const Kernels& kernels, const float* vector, size_t dimensions, float least) {
  return std::max(std::sqrt(kernels.dot(vector, vector, dimensions)), least);
}

}  // namespace

float* Pooling::add_composed(size_t dimensions) {
  composed_.resize(composed_.size() + dimensions);
  return &composed_[composed_.size() - dimensions];
}

void Pooling::pool(const Model& model, const Word* words, size_t count, float* direction) {
  const Kernels& kernels = model.kernels;
  const size_t width = model.dimensions();
  factors_.resize(count);
  const float* composed = composed_.data();
  for (size_t at = 0; at < count; ++at) {
    factors_[at] = words[at].vector_factor;
    if (words[at].vector_row >= 0) continue;
    factors_[at] = model.vocabulary.unknown_weight / length_of(kernels, composed, width, 1e-6F);
    composed += width;
  }
  sum_.assign(width + BLOCK_COLUMNS, 0);
  if (model.window.units > 0) apply_window(model, words, count);
  add_vectors(model, words, count, width);
  kernels.add_floats(direction, sum_.data(), 1 / length_of(kernels, sum_.data(), width, 1e-12F),
                     width);
  composed_.clear();
}

// Adds the first `dimensions` of each word's vector to the sum.
void Pooling::add_vectors(const Model& model, const Word* words, size_t count, size_t dimensions) {
  const float* composed = composed_.data();
  for (size_t at = 0; at < count; ++at) {
    if (const int32_t row = words[at].vector_row; row >= 0) {
      add_row(model.kernels, model.vocabulary.vectors, row, factors_[at], sum_.data(), dimensions);
    } else {
      model.kernels.add_floats(sum_.data(), composed, factors_[at], dimensions);
      composed += model.dimensions();
    }
  }
}

// Rescales the factors, and starts the sum with the layer's output.
void Pooling::apply_window(const Model& model, const Word* words, size_t count) {
  const Kernels& kernels = model.kernels;
  const Window& window = model.window;
  const size_t units = window.units;
  const size_t read = window.sum_weights.rows();
  float plain[MAX_UNITS];
  float shared[MAX_UNITS];
  float hidden[MAX_UNITS];
  float pooled[MAX_UNITS];

  add_vectors(model, words, count, read);
  std::fill_n(plain, read, 0.0F);
  kernels.add_floats(plain, sum_.data(), 1 / length_of(kernels, sum_.data(), read, 1e-6F), read);
  std::fill_n(sum_.data(), read, 0.0F);
  std::fill(std::copy_n(window.biases, units, shared), std::end(shared), 0.0F);
  window.sum_weights.add_product(kernels, plain, shared);

  std::fill_n(pooled, units, 0.0F);
  const int8_t* before = window.rows;
  for (size_t at = 0; at < count; ++at) {
    const int8_t* own = window.rows_of(words[at].vector_row);
    const int8_t* after = at + 1 < count ? window.rows_of(words[at + 1].vector_row) : window.rows;
    kernels.window_units(hidden, before, own + units, after + 2 * units, shared, units);
    const float gate = 2 / (1 + std::exp(-kernels.dot(hidden, window.gate_weights, units)));
    factors_[at] *= gate;
    kernels.add_floats(pooled, hidden, gate * window.entry(words[at].vector_row).weight, units);
    before = own;
  }
  window.output_weights.add_product(kernels, pooled, sum_.data());
}

}  // namespace stsnn
