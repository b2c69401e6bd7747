#include "rivals.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace stsnn {
namespace {

constexpr size_t kMostUnits = 256;
constexpr size_t kHitFeatures[] = {73, 33};  // those of listings start with those of prose
constexpr size_t kRivalFeatures[] = {24, 10};
constexpr int64_t kLeastTexts = 30;
constexpr float kSmoothing = 0.05F, kPartWeight = 0.6F, kDecisive = 2;
constexpr float kProseShares[] = {0.14F, 0.22F};

std::array<SmallNetwork, 2> both(const MatchRule::Networks& networks, const size_t* inputs) {
  if (networks.size() != 2) throw std::invalid_argument("the match rule needs two networks a kind");
  return {SmallNetwork(networks[0], inputs[0]), SmallNetwork(networks[1], inputs[1])};
}

template <typename... Values>
float* put(float* next, Values... values) {
  ((*next++ = static_cast<float>(values)), ...);
  return next;
}

float log_above_one(float value) { return value > 0 ? std::log(1 + value) : 0; }

}  // namespace

SmallNetwork::SmallNetwork(const std::vector<Layer>& layers, size_t inputs) {
  const auto check = [](bool fits) {
    if (!fits) throw std::invalid_argument("a network of the match rule has the wrong shape");
  };
  for (const Layer& layer : layers) {
    check(layer.size() == inputs + 1 && layer[0].size() <= kMostUnits);
    Weights& own = layers_.emplace_back(Weights{inputs, layer[0].size(), {}});
    for (const auto& row : layer) {
      check(row.size() == own.outputs);
      own.values.insert(own.values.end(), row.begin(), row.end());
    }
    inputs = own.outputs;
  }
  check(inputs == 1);
}

float SmallNetwork::operator()(const Kernels& kernels, const float* inputs) const {
  float units[2][kMostUnits];
  Row rows[kMostUnits];
  for (size_t depth = 0; depth < layers_.size(); ++depth) {
    const Weights& layer = layers_[depth];
    float* sums = units[depth % 2];
    std::copy_n(layer.values.data() + layer.inputs * layer.outputs, layer.outputs, sums);
    if (layer.outputs == 1) {
      sums[0] += kernels.dot(inputs, layer.values.data(), layer.inputs);
    } else {
      for (size_t at = 0; at < layer.inputs; ++at)
        rows[at] = {layer.values.data() + at * layer.outputs, inputs[at], false};
      kernels.add_rows(sums, rows, layer.inputs, layer.outputs);
    }
    if (depth + 1 == layers_.size()) return sums[0];
    for (size_t at = 0; at < layer.outputs; ++at) sums[at] = std::max(sums[at], 0.0F);
    inputs = sums;
  }
  return 0;
}

MatchRule::MatchRule(const Networks& choices, const Networks& samenesses,
                     std::vector<Term> filler_terms)
    : choice(both(choices, kHitFeatures)),
      sameness(both(samenesses, kRivalFeatures)),
      fillers(std::move(filler_terms)) {
  std::sort(fillers.begin(), fillers.end());
}

float RivalJudge::judge(const Prepared& query, float share, std::vector<Rival>& rivals) {
  count_ = 1 + rivals.size();
  texts_[0] = &query;
  int64_t rest = setting_.texts;
  for (size_t hit = 1; hit < count_; ++hit) {
    texts_[hit] = rivals[hit - 1].text;
    rest -= rivals[hit - 1].copies;
  }
  share_ = share;
  size_ = std::log10(static_cast<float>(rest) + static_cast<float>(rivals.size())) / 4;
  weigh_terms(rivals, rest);
  compare_texts();
  const float mixed = 0.25F * share + 0.75F * setting_.mean_share;
  const float prose =
      std::clamp((mixed - kProseShares[0]) / (kProseShares[1] - kProseShares[0]), 0.0F, 1.0F);
  if (prose < 1) compare_spellings();

  float features[kHitFeatures[0]];
  const auto blended = [&](const std::array<SmallNetwork, 2>& networks) {
    return (prose < 1 ? (1 - prose) * networks[0](model_.kernels, features) : 0) +
           (prose > 0 ? prose * networks[1](model_.kernels, features) : 0);
  };
  float chosen[kTexts] = {};  // logits, and then probabilities. The query's place is for no match.
  for (size_t hit = 1; hit < count_; ++hit) {
    hit_features(hit, rivals, prose < 1, features);
    chosen[hit] = blended(rule_.choice);
  }
  const float highest = *std::max_element(chosen, chosen + count_);
  float total = 0;
  for (size_t at = 0; at < count_; ++at) total += chosen[at] = std::exp(chosen[at] - highest);
  float answered = 0;
  for (size_t hit = 1; hit < count_; ++hit) {
    float sum = chosen[hit];
    for (size_t other = 1; other < count_; ++other) {
      if (other == hit) continue;
      rival_features(hit, other, prose < 1, features);
      sum += chosen[other] / (1 + std::exp(-kDecisive * blended(rule_.sameness)));
    }
    rivals[hit - 1].probability = std::min(sum / total, 1.0F);
    answered += chosen[hit];
  }
  return std::min(answered / total, 1.0F);
}

// By their rarity among the `rest` of the texts, which are neither rivals nor their copies.
void RivalJudge::weigh_terms(const std::vector<Rival>& rivals, int64_t rest) {
  size_t size = 0;
  for (size_t text = 0; text < count_; ++text) size += texts_[text]->first_terms().size();
  terms_.reset(2 * size);
  for (size_t text = 0; text < count_; ++text) {
    const std::vector<Term>& own = texts_[text]->first_terms();
    for (size_t at = 0; at + 1 < own.size(); ++at) {
      setting_.counts.prefetch(own[at]);
      terms_[own[at]].holders |= 1U << text;
    }
  }
  int64_t copies[1U << kTexts] = {};  // for each set of texts
  for (size_t text = 1; text < count_; ++text) {
    for (size_t set = 0; set < 1U << text; ++set)
      copies[set | 1U << text] = copies[set] + rivals[text - 1].copies;
  }
  const Rarity rarity(rest + kLeastTexts);
  float sums[1U << kTexts][kTermKinds] = {};
  int words = 0;
  int new_words = 0;
  for (auto* slot : terms_.used()) {
    Held& held = slot->value;
    const int64_t count = setting_.counts.of(slot->key);
    if (kind_of(slot->key) == kind::WORD && (held.holders & 1U) != 0) {
      ++words;
      new_words += count == 0 ? 1 : 0;
    }
    held.weight = rarity.of(count - copies[held.holders] + 1);
    sums[held.holders][kind_of(slot->key)] += held.weight;
  }
  new_words_ = static_cast<float>(new_words) / static_cast<float>(words + 1);
  // Each set comes to hold the terms of every set that includes it.
  for (size_t bit = 1; bit < 1U << count_; bit *= 2) {
    for (size_t set = bit; set < 1U << count_; set = (set + 1) | bit) {
      for (size_t own = 0; own < kTermKinds; ++own) sums[set ^ bit][own] += sums[set][own];
    }
  }
  for (size_t one = 0; one < count_; ++one) {
    for (size_t other = 0; other < count_; ++other)
      std::copy_n(sums[1U << one | 1U << other], kTermKinds, shared_[one][other].data());
  }
}

void RivalJudge::compare_texts() {
  for (size_t one = 0; one < count_; ++one) {
    for (size_t other = 0; other < count_; ++other) {
      const auto& own = shared_[one][one];
      const auto& both = shared_[one][other];
      for (size_t at = 0; at < 2; ++at) {
        covered_[one][other][at] = both[at] / (own[at] + kSmoothing);
        lacking_[one][other][at] = log_above_one(own[kind::WORD + at] - both[kind::WORD + at]);
      }
    }
    for (size_t other = 0; other < one; ++other) {
      between_[one][other] = between_[other][one] = {
          std::sqrt(covered_[one][other][0] * covered_[other][one][0]),
          model_.kernels.dot(texts_[one]->vector(), texts_[other]->vector(), model_.dimensions())};
    }
  }
}

void RivalJudge::compare_spellings() {
  for (size_t one = 0; one < count_; ++one) {
    Spelling& own = spellings_[one];
    own.read(texts_[one]->words, rule_.fillers);
    for (size_t at = 0; at < own.count; ++at) {
      const Held& held = terms_.get(own.words[at].term);
      own.words[at].weight = held.holders != 0 ? held.weight : kPartWeight;
    }
    for (size_t other = 0; other < one; ++other) {
      letters_[one][other] = letters_[other][one] = likeness(own, spellings_[other]);
      const auto found = lacking_words(own, spellings_[other]);
      words_[one][other] = found[0];
      words_[other][one] = found[1];
    }
  }
}

// A hit's measures as they are, over the best rival's, and over the rivals' mean.
template <size_t COUNT, typename Measures>
float* RivalJudge::with_margins(float* next, size_t hit, Measures measures_of) const {
  const std::array<float, COUNT> own = measures_of(hit);
  std::array<float, COUNT> best{};
  std::array<float, COUNT> sums{};
  for (size_t other = 1; other < count_; ++other) {
    if (other == hit) continue;
    const std::array<float, COUNT> theirs = measures_of(other);
    for (size_t at = 0; at < COUNT; ++at) {
      best[at] = std::max(best[at], theirs[at]);
      sums[at] += theirs[at];
    }
  }
  for (size_t at = 0; at < COUNT; ++at) {
    next[at] = own[at];
    next[COUNT + at] = own[at] - best[at];
    next[2 * COUNT + at] = own[at] - sums[at] / (kRivals - 1);
  }
  return next + 3 * COUNT;
}

void RivalJudge::hit_features(size_t hit, const std::vector<Rival>& rivals, bool has_spelling,
                              float* next) const {
  next = with_margins<3>(next, hit, [&](size_t at) {
    return std::array<float, 3>{rivals[at - 1].score / 5, between_[0][at][0], between_[0][at][1]};
  });
  std::fill_n(next, 4, 0.0F);
  for (size_t other = 1; other < count_; ++other) {
    for (size_t at = 0; at < 2 && other != hit; ++at) {
      next[at] = std::max(next[at], between_[hit][other][at]);
      next[2 + at] += between_[hit][other][at] / (kRivals - 1);
    }
  }
  next += 4;
  for (const auto& two : {covered_[0][hit], covered_[hit][0], lacking_[0][hit], lacking_[hit][0]})
    next = put(next, two[0], two[1]);
  next = std::transform(shared_[0][hit].begin() + kind::WORD, shared_[0][hit].end(), next,
                        log_above_one);
  const Rival& rival = rivals[hit - 1];
  next = put(next, rival.relevance == 1, rival.is_equivalent, hit == 1, hit == 2, share_,
             setting_.mean_share, size_, new_words_);
  if (!has_spelling) return;

  next = with_margins<4>(next, hit, [&](size_t at) {
    return std::array<float, 4>{letters_[0][at][0], letters_[0][at][1], 1 - words_[0][at][0],
                                1 - words_[at][0][0]};
  });
  next = put(next, letters_[0][hit][2], letters_[0][hit][3]);
  for (const Spelling* own : {&spellings_[0], &spellings_[hit]}) {
    next = put(next, own->name_length != own->letters.size(),
               log_above_one(static_cast<float>(own->count)) / 2);
  }
  const Lacking& asked = words_[0][hit];
  const Lacking& offered = words_[hit][0];
  next = std::copy(asked.begin() + 1, asked.end(), next);
  next = std::copy(offered.begin() + 1, offered.end(), next);
  for (size_t at = 0; at < asked.size(); ++at) *next++ = std::min(asked[at], offered[at]);
}

void RivalJudge::rival_features(size_t one, size_t other, bool has_spelling, float* next) const {
  const auto& ours = lacking_[one][other];
  const auto& theirs = lacking_[other][one];
  next =
      put(next, between_[one][other][0], between_[one][other][1], std::min(ours[0], theirs[0]),
          std::min(ours[1], theirs[1]), std::max(ours[0], theirs[0]), std::max(ours[1], theirs[1]),
          std::min(covered_[one][other][1], covered_[other][one][1]), between_[0][one][1],
          between_[0][other][1], size_);
  if (!has_spelling) return;
  next = std::copy(letters_[one][other].begin(), letters_[one][other].end(), next);
  const Lacking& first = words_[one][other];
  const Lacking& second = words_[other][one];
  for (size_t at = 0; at < first.size(); ++at) *next++ = std::min(first[at], second[at]);
  put(next, std::max(first[0], second[0]), std::max(first[1], second[1]));
}

}  // namespace stsnn
