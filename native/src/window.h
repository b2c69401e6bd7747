// The window layer of a `ContextualVectors`, as in stsnn/tables/pooling.py.
#pragma once

#include <vector>

#include "kernels.h"
#include "tensors.h"

namespace stsnn {

// An int8 matrix with a factor for each row, laid out for `Kernels::add_product`.
class ScaledMatrix {
 public:
  ScaledMatrix() = default;
  ScaledMatrix(const Tensors& tensors, const std::string& name, size_t rows, size_t columns);
  // Adds `vector` times the matrix to `sum`, which has room for whole blocks.
  void add_product(const Kernels& kernels, const float* vector, float* sum) const;
  [[nodiscard]] size_t rows() const { return scales_.size(); }

 private:
  std::vector<float> scales_;
  std::vector<int8_t> blocks_;
  size_t block_count_ = 0;
};

// A model without the layer has no units.
struct Window {
  Window(const Tensors& tensors, const Tensor& vectors);

  struct Entry {
    int32_t word_class;
    float weight;
  };

  // An unknown word's `vector_row` is -1.
  [[nodiscard]] const Entry& entry(int32_t vector_row) const {
    return vector_row < 0 ? entries.back() : entries[vector_row];
  }
  // The three rows of a word's class.
  [[nodiscard]] const int8_t* rows_of(int32_t vector_row) const {
    return rows + 3 * units * entry(vector_row).word_class;
  }

  size_t units = 0;
  std::vector<Entry> entries;
  const int8_t* rows = nullptr;  // the first three stand beyond the ends of a text
  const float* biases = nullptr;
  const float* gate_weights = nullptr;
  ScaledMatrix sum_weights, output_weights;
};

}  // namespace stsnn
