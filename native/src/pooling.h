// From a text's words to its sentence vector, as in stsnn/tables/pooling.py.
#pragma once

#include <vector>

#include "model.h"

namespace stsnn {

inline Row row_of(const Tensor& table, size_t row, float factor) {
  const bool is_int8 = table.type == Type::INT8;
  return {table.as<char>() + row * table.columns * (is_int8 ? 1 : sizeof(float)), factor, is_int8};
}

// Takes up to BATCH_TEXTS texts at once, which then share each load of the window layer's matrices.
// Holds only scratch memory, so each thread needs its own.
class Pooling {
 public:
  // Text i has the words from `starts[i]` to before `starts[i + 1]`. `composed` has the vectors of
  // those that the table lacks, in turn. Turns (texts, dimensions) zeros into unit vectors.
  void pool(const Model& model, const Word* words, const size_t* starts, size_t texts,
            const float* composed, float* directions);

 private:
  void find_vectors(const Model& model, const Word* words, size_t count, const float* composed);
  void apply_window(const Model& model, const Word* words, const size_t* starts, size_t texts,
                    float* sums);

  std::vector<Row> vectors_;  // by word: the factor is its weight over its vector's length
  std::vector<WindowWord>
      window_words_;                   // with an edge before each text, and several after the last
  std::vector<const void*> upcoming_;  // by word
  Aligned<float> plain_, shared_, pooled_, sums_;  // a row of whole blocks for each text
};

}  // namespace stsnn
