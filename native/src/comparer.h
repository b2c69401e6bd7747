// The second step: from two analysed texts to their score.
#pragma once

#include "equivalence.h"
#include "pair_features.h"

namespace stsnn {

// Holds only scratch memory, so each thread needs its own. The getters are about the last pair
// taken.
class Comparer {
 public:
  void take(const Model& model, TextAt left, TextAt right);
  // Both steps. A TextError says which text is at fault.
  void take(const Model& model, std::string_view left, std::string_view right);

  float score();
  float equivalence();
  // The features, the mean number of words, and 1 if the head decides the score.
  void head_inputs(float* values);

 private:
  // The score that a rule gives, or -1.
  [[nodiscard]] float score_by_rule() const;

  const Model* model_ = nullptr;
  Pair pair_;
  Features features_;
  Equivalence equivalence_;
  std::vector<float> values_, hidden_;
  Analyser analysers_[2];
  Analysis analysis_;
};

}  // namespace stsnn
