// From a text's words to its sentence vector, as in stsnn/tables/pooling.py.
#pragma once

#include <vector>

#include "model.h"

namespace stsnn {

// Adds the first `count` values of a row, times `factor`, to `sum`.
inline void add_row(const Kernels& kernels, const Tensor& table, size_t row, float factor,
                    float* sum, size_t count) {
  if (table.type == Type::INT8) {
    kernels.add_int8(sum, table.as<int8_t>() + row * table.columns, factor, count);
  } else {
    kernels.add_floats(sum, table.as<float>() + row * table.columns, factor, count);
  }
}

// Holds only scratch memory, so each thread needs its own.
class Pooling {
 public:
  // Room for the vector of the next word that the table lacks, as zeros.
  float* add_composed(size_t dimensions);
  // Adds the unit sentence vector to `direction`, and forgets the composed vectors.
  void pool(const Model& model, const Word* words, size_t count, float* direction);

 private:
  void add_vectors(const Model& model, const Word* words, size_t count, size_t dimensions);
  void apply_window(const Model& model, const Word* words, size_t count);

  std::vector<float> composed_;  // (words that the table lacks, dimensions)
  std::vector<float> factors_;   // (words,): each one's weight over its vector's length
  std::vector<float> sum_;
};

}  // namespace stsnn
