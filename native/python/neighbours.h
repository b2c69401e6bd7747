// Exact nearest neighbours, for `ExactNeighbours`. A scan of 8-bit codes finds the few vectors that
// may be among the nearest, and their float products decide.
#pragma once

#include <vector>

#include "kernels.h"

namespace stsnn {

// Writes a vector's `round_up(dimensions, BLOCK_COLUMNS)` bytes, and gives their scale.
float write_codes(const float* vector, size_t dimensions, uint8_t* bytes);

// Owns a `CodedQuery`.
class QueryCodes {
 public:
  void read(const float* vector, size_t dimensions);
  [[nodiscard]] CodedQuery coded() const { return {bytes_.data(), offset_, step_}; }

 private:
  std::vector<int8_t> bytes_;
  int32_t offset_ = 0;
  float step_ = 0;
};

struct HeldVectors {
  const float* vectors;  // (codes.rows, dimensions), none longer than 1
  size_t dimensions;
  const int64_t* rows;  // -1 for a removed vector
  Codes codes;
  float coarsest;  // the largest of their scales
};

// Fills (queries, count) `products`, highest first, and `rows`. Both are padded with -1. Of equal
// vectors, the earlier comes first.
void find_nearest(const Kernels& kernels, const HeldVectors& held, const float* queries,
                  size_t query_count, size_t count, float* products, int64_t* rows);

}  // namespace stsnn
