// How the links between two texts' words cross, as in stsnn/features/word_order.py.
#pragma once

#include <vector>

#include "flags.h"

namespace stsnn {

class WordOrder {
 public:
  // Each left word has a link, from 0 to 1, and where that is above 0 a partner on the right.
  void find(const float* links, const int32_t* partners, const Flags* left, size_t left_size,
            const Flags* right, size_t right_size);

  std::vector<float> swaps;  // by left word, then stale ones: roles trade places around it
  float strongest_swap = 0;
  float crossed = 0;  // the share of pairs of content links that cross

 private:
  std::vector<size_t> linked_;  // the left words that have a link
  std::vector<double> roles_, further_left_, earlier_;
};

}  // namespace stsnn
