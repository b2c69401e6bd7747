// Approximate nearest neighbours for deduplication. Each unit vector is in the list of its closest
// centroid, as 8-bit codes of its difference from that centroid.
#pragma once

#include <vector>

#include "kernels.h"

namespace stsnn {

// A query gets its `sure` nearest vectors, and up to `count` in all that have the `least` cosine.
struct Wanted {
  size_t count, sure;
  float least;
};

// Any number of threads may search at once, while none adds. A query's results do not depend on the
// other queries. A zero vector neither has neighbours nor is one.
class InvertedFile {
 public:
  InvertedFile(const Kernels& kernels, const float* centroids, size_t lists, size_t dimensions);

  [[nodiscard]] size_t lists() const { return lists_.size(); }
  [[nodiscard]] size_t dimensions() const { return centroids_.centre.size(); }

  // Fills (queries, probes) `closest` with lists, the closest first.
  void find_lists(const float* queries, size_t count, size_t probes, int64_t* closest) const;
  // Reads each query's `closest` lists, until it has met `most_scanned` vectors. Fills
  // (queries, wanted.count) `cosines`, highest first, and `rows`. Both are padded with -1.
  void search(const float* queries, size_t count, const int64_t* closest, size_t probes,
              size_t most_scanned, Wanted wanted, float* cosines, int64_t* rows) const;
  void add(const float* vector, int64_t row, size_t list);

 private:
  static constexpr size_t kBlockRows = 64;

  // Lists grow by blocks, so that no codes are ever moved.
  struct Block {
    std::vector<uint8_t> bytes;
    float scales[kBlockRows];
    float penalties[kBlockRows];  // half of each difference's squared length
    int64_t rows[kBlockRows];
  };

  struct List {
    std::vector<float> centre;
    std::vector<Block> blocks;
    size_t size = 0;
    float coarsest = 0, longest = 0;  // of its scales, and of its differences
  };

  // One query's reading of one list's first `size` vectors
  struct Visit {
    const List* list;
    size_t query, size;
  };

  class Reader;

  void append(List& list, const float* vector, int64_t row) const;
  void run(const std::vector<Visit>& visits, const float* queries, size_t count, Wanted wanted,
           float* cosines, int64_t* rows) const;

  const Kernels& kernels_;
  List centroids_;  // about their mean
  std::vector<List> lists_;
};

}  // namespace stsnn
