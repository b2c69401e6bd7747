#include "window.h"

#include "vocabulary.h"

namespace stsnn {
namespace {

const Tensor& int8_matrix(const Tensors& tensors, const std::string& name, size_t rows,
                          size_t columns) {
  const Tensor& found = tensors.shaped(name, rows, columns);
  require(found.type == Type::INT8, name, "is not int8");
  return found;
}

}  // namespace

ScaledMatrix::ScaledMatrix(const Tensors& tensors, const std::string& name, size_t rows,
                           size_t columns) {
  const Tensor& stored = int8_matrix(tensors, name + "_weights", rows, columns);
  require(stored.rows <= MAX_UNITS, name + "_weights", "has too many rows");
  const auto* scales = tensors.floats(name + "_scales", stored.rows).as<float>();
  scales_.assign(scales, scales + stored.rows);
  const size_t pairs = (stored.rows + 1) / 2;
  block_count_ = (columns + BLOCK_COLUMNS - 1) / BLOCK_COLUMNS;
  blocks_.resize(block_count_ * pairs * BLOCK_COLUMNS * 2);
  for (size_t row = 0; row < stored.rows; ++row) {
    for (size_t column = 0; column < columns; ++column) {
      const size_t line = column / BLOCK_COLUMNS * pairs + row / 2;
      blocks_[(line * BLOCK_COLUMNS + column % BLOCK_COLUMNS) * 2 + row % 2] =
          stored.as<int8_t>()[row * columns + column];
    }
  }
}

void ScaledMatrix::add_product(const Kernels& kernels, const float* vector, float* sum) const {
  kernels.add_product(sum, vector, scales_.data(), rows(), blocks_.data(), block_count_);
}

Window::Window(const Tensors& tensors, const Tensor& vectors) {
  if (!tensors.has("vectors.window_rows")) return;
  const Tensor& stored = int8_matrix(tensors, "vectors.window_rows", ANY, ANY);
  units = stored.columns;
  rows = stored.as<int8_t>();
  const auto classes = tensors.integers("vectors.window_classes", 0,
                                        static_cast<int64_t>(stored.rows / 3), vectors.rows + 1);
  const Tensor& log_weights = tensors.floats("vectors.log_weights", classes.size());
  for (size_t row = 0; row < classes.size(); ++row)
    entries.push_back({classes[row], weight_of(log_weights, row)});
  biases = tensors.floats("vectors.window_biases", units).as<float>();
  gate_weights = tensors.floats("vectors.gate_weights", units).as<float>();
  sum_weights = ScaledMatrix(tensors, "vectors.sum", ANY, units);
  require(sum_weights.rows() <= vectors.columns, "vectors.sum_weights", "has too many rows");
  output_weights = ScaledMatrix(tensors, "vectors.output", units, vectors.columns);
}

}  // namespace stsnn
