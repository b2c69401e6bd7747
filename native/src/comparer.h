// The second step: from two analysed texts to their score.
#pragma once

#include <exception>

#include "equivalence.h"
#include "pair_features.h"

namespace stsnn {

using TextPair = std::array<std::string_view, 2>;

// Holds only scratch memory, so each thread needs its own. The getters are about the last pair
// taken.
class Comparer {
 public:
  void take(const Model& model, TextAt left, TextAt right);
  // Both steps. A TextError says which text is at fault.
  void take(const Model& model, std::string_view left, std::string_view right);

  // As that `take`, and then `visit(row)`, for each of `count` pairs. `texts_of(row)` gives a pair
  // of views. The texts are analysed in batches, so it is called ahead of `visit`.
  template <typename TextsOf, typename Visit>
  void take_each(const Model& model, size_t count, TextsOf texts_of, Visit visit) {
    for (size_t first = 0, end = 0; first < count; first = end) {
      std::exception_ptr error;  // it waits, so that the rows before it still get their results
      try {
        for (; end < count && !analyser_.is_full(); ++end) add(model, texts_of(end));
      } catch (...) {
        error = std::current_exception();
      }
      analysis_.clear();
      analyser_.finish(model, analysis_);
      for (size_t row = first; row < end; ++row) {
        const size_t left = 2 * (row - first);
        take(model, TextAt{&analysis_, left}, TextAt{&analysis_, left + 1});
        visit(row);
      }
      if (error) std::rethrow_exception(error);
    }
  }

  float score();
  float equivalence();
  // The features, the mean number of words, and 1 if the head decides the score.
  void head_inputs(float* values);

 private:
  void add(const Model& model, const TextPair& texts);
  // The score that a rule gives, or -1.
  [[nodiscard]] float score_by_rule() const;

  const Model* model_ = nullptr;
  Pair pair_;
  Features features_;
  Equivalence equivalence_;
  std::vector<float> values_;
  Analyser analyser_;
  Analysis analysis_;
};

}  // namespace stsnn
