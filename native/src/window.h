// The window layer of a `ContextualVectors`, as in stsnn/tables/pooling.py.
#pragma once

#include <algorithm>
#include <vector>

#include "huge_pages.h"
#include "kernels.h"
#include "tensors.h"

namespace stsnn {

// An int8 matrix with a factor for each row, as a `PackedMatrix`.
class ScaledMatrix {
 public:
  ScaledMatrix() = default;
  ScaledMatrix(const Tensors& tensors, const std::string& name, size_t rows, size_t columns);
  [[nodiscard]] PackedMatrix packed() const { return {strips_.data(), rows_, columns_}; }
  [[nodiscard]] size_t stored_rows() const { return stored_rows_; }

 private:
  Aligned<float> strips_;
  size_t stored_rows_ = 0;
  size_t rows_ = 0;
  size_t columns_ = 0;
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
    return entries[std::min<size_t>(static_cast<uint32_t>(vector_row), entries.size() - 1)];
  }
  [[nodiscard]] WindowWord word(int32_t vector_row) const {
    return {&rows[3 * units * entry(vector_row).word_class], entry(vector_row).weight};
  }
  // What stands beyond the ends of a text.
  [[nodiscard]] WindowWord edge() const { return {rows.data(), 0}; }

  size_t units = 0;  // padded with ones that are always 0
  std::vector<Entry> entries;
  LargeTable<int8_t> rows;
  Aligned<float> biases, gate_weights;
  ScaledMatrix sum_weights, output_weights;
};

}  // namespace stsnn
