#include "comparer.h"

#include <algorithm>

namespace stsnn {

void Comparer::take(const Model& model, TextAt left, TextAt right) {
  model_ = &model;
  pair_.take(model, left, right);
}

void Comparer::take(const Model& model, std::string_view left, std::string_view right) {
  take_each(model, 1, [&](size_t /*row*/) { return TextPair{left, right}; }, [](size_t /*row*/) {});
}

void Comparer::add(const Model& model, const TextPair& texts) {
  static_assert(BATCH_TEXTS % 2 == 0, "a batch that is not full must have room for a pair");
  for (const size_t side : {0, 1}) {
    try {
      analyser_.add(model, texts[side]);
    } catch (const TextError& error) {
      throw TextError(std::string(side == 0 ? "the first text " : "the second text ") +
                      error.what());
    }
  }
}

float Comparer::score_by_rule() const {
  const auto& [left, right] = pair_.sides;
  if (left.text->is_blank || right.text->is_blank) return 0;
  if (left.text->identity == right.text->identity) return 5;
  const bool is_respelled = pair_.is_only_respelled() ||
                            (model_->settings.equivalence_version >= 2 && is_inverted_name(pair_));
  return is_respelled ? model_->settings.respelled_score : -1;
}

float Comparer::score() {
  if (const float ruled = score_by_rule(); ruled >= 0) return ruled;
  const Head& head = model_->head;
  values_.resize(1 + model_->feature_count);
  values_[0] = 1;  // the gate of a group that has none
  features_.compute(*model_, pair_, &values_[1]);
  const size_t count = model_->feature_count;
  float score = head.bias;
  const float* slopes = head.slopes.data();
  for (const HeadUnits& units : head.blocks) {
    if (const float gate = values_[units.gate]; gate != 0)
      score += gate * model_->kernels.head_units(units, slopes, &values_[1], count);
    slopes += count * MAX_LANES;
  }
  return std::min(std::max(0.0F, score), model_->settings.highest_score);
}

float Comparer::equivalence() {
  if (pair_.sides[0].text->is_blank || pair_.sides[1].text->is_blank) return 0;
  return equivalence_.compute(*model_, pair_);
}

void Comparer::head_inputs(float* values) {
  features_.compute(*model_, pair_, values);
  values += model_->feature_count;
  values[0] = static_cast<float>(pair_.sides[0].size + pair_.sides[1].size) / 2;
  values[1] = score_by_rule() < 0 ? 1 : 0;
}

}  // namespace stsnn
