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
  // of views. The next pair is split early, so that its words are in cache by the time they are
  // read.
  template <typename TextsOf, typename Visit>
  void take_each(const Model& model, size_t count, TextsOf texts_of, Visit visit) {
    if (count > 0) split(model, texts_of(0), analysers_[0]);
    for (size_t row = 0; row < count; ++row) {
      auto& own = analysers_[row % 2];
      auto& next = analysers_[1 - row % 2];
      for (Analyser& analyser : own) analyser.look_up(model);
      std::exception_ptr next_error;  // it waits, so that this row still gets its result
      try {
        if (row + 1 < count) split(model, texts_of(row + 1), next);
      } catch (const TextError&) {
        next_error = std::current_exception();
      }
      analysis_.clear();
      for (Analyser& analyser : own) analyser.append_to(model, analysis_);
      if (row + 1 < count && !next_error) {
        for (const Analyser& analyser : next) analyser.prefetch_words(model);
      }
      take(model, TextAt{&analysis_, 0}, TextAt{&analysis_, 1});
      visit(row);
      if (next_error) std::rethrow_exception(next_error);
    }
  }

  float score();
  float equivalence();
  // The features, the mean number of words, and 1 if the head decides the score.
  void head_inputs(float* values);

 private:
  static void split(const Model& model, const TextPair& texts, Analyser (&analysers)[2]);
  // The score that a rule gives, or -1.
  [[nodiscard]] float score_by_rule() const;

  const Model* model_ = nullptr;
  Pair pair_;
  Features features_;
  Equivalence equivalence_;
  std::vector<float> values_, hidden_;
  Analyser analysers_[2][2];
  Analysis analysis_;
};

}  // namespace stsnn
