// `default`'s features, each the twin of a class in stsnn/features/.
#pragma once

#include "pair.h"
#include "word_order.h"

namespace stsnn {

class Features {
 public:
  // Writes `model.feature_count` values, in the order of `default`'s config.
  void compute(const Model& model, const Pair& pair, float* values);

 private:
  float* word_network(const Model& model, const Pair& pair, float* values);
  float antonyms(const Model& model, const Pair& pair);
  float* word_order(const Model& model, const Pair& pair, float* values);

  std::vector<NetworkWord> inputs_;
  Aligned<float> links_, column_sums_;
  std::vector<int32_t> partners_, cue_rows_[2];
  WordOrder order_;
};

}  // namespace stsnn
