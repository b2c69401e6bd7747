#include "pooling.h"

#include <algorithm>
#include <cmath>

#include "scratch.h"

namespace stsnn {

void Pooling::pool(const Model& model, const Word* words, const size_t* starts, size_t texts,
                   const float* composed, float* directions) {
  const size_t width = model.dimensions();
  const size_t stride = round_up(width, BLOCK_COLUMNS);
  find_vectors(model, words, starts[texts], composed);
  if (stride != width) fill_zeros(sums_, texts * stride);
  float* sums = stride == width ? directions : sums_.data();
  if (model.window.units > 0) apply_window(model, words, starts, texts, sums);
  for (size_t text = 0; text < texts; ++text) {
    model.kernels.add_rows(sums + text * stride, vectors_.data() + starts[text],
                           starts[text + 1] - starts[text], width);
  }
  for (size_t text = 0; text < texts; ++text)
    model.kernels.normalise(directions + text * width, sums + text * stride, width, 1e-12F);
}

void Pooling::find_vectors(const Model& model, const Word* words, size_t count,
                           const float* composed) {
  const Tensor table = model.vocabulary.vectors;
  make_room(vectors_, count);
  for (size_t at = 0; at < count; ++at) {
    if (words[at].vector_row >= 0) {
      vectors_[at] = row_of(table, words[at].vector_row, words[at].vector_factor);
    } else {
      const float length = std::sqrt(model.kernels.dot(composed, composed, table.columns));
      vectors_[at] = {composed, model.vocabulary.unknown_weight / std::max(length, 1e-6F), false};
      composed += table.columns;
    }
  }
}

// Rescales the words' factors, and starts the sums with the layer's output.
void Pooling::apply_window(const Model& model, const Word* words, const size_t* starts,
                           size_t texts, float* sums) {
  const Kernels& kernels = model.kernels;
  const Window& window = model.window;
  const size_t units = window.units;
  const PackedMatrix sum_weights = window.sum_weights.packed();
  make_room(window_words_, starts[texts] + texts + WINDOW_LOOKAHEAD);
  make_room(upcoming_, starts[texts]);
  make_room(shared_, texts * units);
  fill_zeros(plain_, texts * sum_weights.rows);
  fill_zeros(pooled_, texts * units);

  WindowWord* next = window_words_.data();
  for (size_t text = 0; text < texts; ++text) {
    *next++ = window.edge();
    for (size_t at = starts[text]; at < starts[text + 1]; ++at, ++next) {
      *next = window.word(words[at].vector_row);
      upcoming_[at] = next->rows;
    }
    kernels.add_rows(plain_.data() + text * sum_weights.rows, vectors_.data() + starts[text],
                     starts[text + 1] - starts[text], window.sum_weights.stored_rows());
    std::copy_n(window.biases.data(), units, &shared_[text * units]);
  }
  std::fill_n(next, WINDOW_LOOKAHEAD, window.edge());
  for (size_t text = 0; text < texts; ++text) {
    float* plain = plain_.data() + text * sum_weights.rows;
    kernels.normalise(plain, plain, sum_weights.rows, 1e-6F);
  }
  const size_t count = starts[texts];
  kernels.add_products(sum_weights, plain_.data(), texts, shared_.data(),
                       {upcoming_.data(), count, 3 * units});

  for (size_t text = 0; text < texts; ++text) {
    kernels.window(&window_words_[starts[text] + text + 1], vectors_.data() + starts[text],
                   starts[text + 1] - starts[text], &shared_[text * units],
                   window.gate_weights.data(), units, &pooled_[text * units]);
  }
  for (size_t at = 0; at < count; ++at) upcoming_[at] = vectors_[at].values;
  kernels.add_products(window.output_weights.packed(), pooled_.data(), texts, sums,
                       {upcoming_.data(), count, model.dimensions()});
}

}  // namespace stsnn
