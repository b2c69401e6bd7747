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

// A copy, with zeros up to a whole block.
Aligned<float> padded(const Tensors& tensors, const std::string& name, size_t size) {
  const auto* values = tensors.floats(name, size).as<float>();
  Aligned<float> copy(round_up(size, BLOCK_COLUMNS));
  std::copy_n(values, size, copy.data());
  return copy;
}

}  // namespace

ScaledMatrix::ScaledMatrix(const Tensors& tensors, const std::string& name, size_t rows,
                           size_t columns) {
  const Tensor& stored = int8_matrix(tensors, name + "_weights", rows, columns);
  require(stored.rows <= MAX_UNITS, name + "_weights", "has too many rows");
  const auto* scales = tensors.floats(name + "_scales", stored.rows).as<float>();
  stored_rows_ = stored.rows;
  rows_ = round_up(stored.rows, BLOCK_COLUMNS);
  columns_ = round_up(columns, BLOCK_COLUMNS);
  strips_.resize(rows_ * columns_);
  for (size_t row = 0; row < stored.rows; ++row) {
    for (size_t column = 0; column < columns; ++column) {
      const size_t line = column / STRIP_COLUMNS * rows_ + row;
      strips_[line * STRIP_COLUMNS + column % STRIP_COLUMNS] =
          scales[row] * static_cast<float>(stored.as<int8_t>()[row * columns + column]);
    }
  }
}

Window::Window(const Tensors& tensors, const Tensor& vectors) {
  if (!tensors.has("vectors.window_rows")) return;
  const Tensor& stored = int8_matrix(tensors, "vectors.window_rows", ANY, ANY);
  const size_t width = stored.columns;
  require(width <= MAX_UNITS && stored.rows % 3 == 0, "vectors.window_rows", "has the wrong shape");
  const auto classes = tensors.integers("vectors.window_classes", 0,
                                        static_cast<int64_t>(stored.rows / 3), vectors.rows + 1);
  const Tensor& log_weights = tensors.floats("vectors.log_weights", classes.size());
  for (size_t row = 0; row < classes.size(); ++row)
    entries.push_back({classes[row], weight_of(log_weights, row)});
  biases = padded(tensors, "vectors.window_biases", width);
  gate_weights = padded(tensors, "vectors.gate_weights", width);
  sum_weights = ScaledMatrix(tensors, "vectors.sum", ANY, width);
  require(sum_weights.stored_rows() <= vectors.columns, "vectors.sum_weights", "has too many rows");
  output_weights = ScaledMatrix(tensors, "vectors.output", width, vectors.columns);
  units = biases.size();
  rows.resize(stored.rows * units);
  for (size_t row = 0; row < stored.rows; ++row)
    std::copy_n(stored.as<int8_t>() + row * width, width, &rows[row * units]);
}

}  // namespace stsnn
