// The loops that use vector instructions. kernels.cpp is compiled once for each instruction set.
#pragma once

#include <cstddef>
#include <cstdint>

namespace stsnn {

constexpr size_t MATCH_DIMENSIONS = 64;  // narrower vectors are padded with zeros
constexpr size_t MAX_LANES = 16;         // arrays that kernels touch have this much spare room
constexpr size_t NETWORK_OUTPUTS = 4;
constexpr size_t MAX_UNITS = 512;     // more rows could overflow the sums of `add_product`
constexpr size_t BLOCK_COLUMNS = 64;  // of a matrix for `add_product`

// Word similarities. Row i has columns low[i] to before high[i], at cells[i * stride]. It has
// zeros on both sides, as far as the neighbouring rows reach, and there is a row of zeros at each
// end.
struct Matrix {
  float* cells;
  size_t stride;
  size_t rows;
  size_t columns;
  const int32_t* low;  // valid from -1 to `rows`
  const int32_t* high;
};

// One text's words, as the matrix kernels see them.
struct MatchedWords {
  const int8_t* const* vectors;
  const float* scales;  // 1 over each vector's length
  const uint64_t* keys;
  int16_t* widened;  // room for the vectors
  uint8_t* is_own;   // set to whether no word in reach has its key
  float* best;
  int32_t* partners;
};

// One hidden layer of rectified units. The weights are (units, inputs) and (outputs, units).
struct Network {
  size_t inputs;
  size_t units;
  const float* hidden_weights;
  const float* hidden_biases;
  const float* output_weights;
  const float* output_biases;
};

struct Kernels {
  const char* name;
  void (*add_int8)(float* sum, const int8_t* vector, float factor, size_t dimensions);
  void (*add_floats)(float* sum, const float* vector, float factor, size_t dimensions);
  float (*dot)(const float* first, const float* second, size_t dimensions);
  // Fills the matrix, and `is_own`.
  void (*similarities)(const Matrix& matrix, const MatchedWords& left, const MatchedWords& right);
  // Fills `best` and `partners`.
  void (*best_matches)(const Matrix& matrix, const MatchedWords& left, const MatchedWords& right);
  // How far each similarity is above `least` and the two words' best, less `margin`. Gives each
  // row's partner, its strongest; three times that less the row's sum; and adds to each column's
  // sum.
  void (*link_strengths)(const Matrix& matrix, const float* left_best, const float* right_best,
                         float least, float margin, int32_t* partners, float* leads,
                         float* column_sums);
  // `inputs` and `outputs` are (inputs or outputs, stride), with a column for each word. The last
  // output's row is followed by one more: 1 + exp(-|that output|).
  void (*word_network)(const Network& network, const float* inputs, float* outputs, size_t words,
                       size_t stride);
  // tanh of `shifts` plus `features` times `slopes`, (features, units). `units` is in whole lanes.
  void (*head_units)(const float* features, size_t count, const float* slopes, const float* shifts,
                     size_t units, float* hidden);
  // The rectified sum of three rows and `shared`.
  void (*window_units)(float* hidden, const int8_t* first, const int8_t* second,
                       const int8_t* third, const float* shared, size_t units);
  // Adds `vector` times `scales`, rounded to 16 bits, times an int8 matrix. The matrix is (blocks,
  // pairs of rows, BLOCK_COLUMNS, 2), so that one instruction multiplies two rows.
  void (*add_product)(float* sum, const float* vector, const float* scales, size_t rows,
                      const int8_t* matrix, size_t blocks);
};

// The best that this processor has, or that of the name. Null if it lacks that one.
const Kernels* find_kernels(const char* name = nullptr);

}  // namespace stsnn
