// The probability of each of a query's first hits, as in stsnn/search/rivals.py and probability.py.
#pragma once

#include <array>
#include <vector>

#include "prepared.h"

namespace stsnn {

constexpr size_t kRivals = 6;

// Linear layers, with a ReLU between each two, and one output.
class SmallNetwork {
 public:
  using Layer = std::vector<std::vector<float>>;  // (inputs + 1, outputs): the last is the bias

  // Throws an `invalid_argument` for layers that do not fit.
  SmallNetwork(const std::vector<Layer>& layers, size_t inputs);
  float operator()(const Kernels& kernels, const float* inputs) const;

 private:
  struct Weights {
    size_t inputs, outputs;
    std::vector<float> values;
  };

  std::vector<Weights> layers_;
};

struct MatchRule {
  using Networks = std::vector<std::vector<SmallNetwork::Layer>>;  // for listings, and for prose

  MatchRule(const Networks& choices, const Networks& samenesses, std::vector<Term> filler_terms);

  std::array<SmallNetwork, 2> choice, sameness;
  std::vector<Term> fillers;  // in rising order
};

struct Rival {
  const Prepared* text;
  float score, relevance;
  bool is_equivalent;
  int64_t copies;
  float probability;  // the result
};

// What a rule reads of the searched texts
struct Setting {
  TermCounts counts;
  int64_t texts;
  float mean_share;  // of function words
};

// Holds only scratch memory, so each thread needs its own.
class RivalJudge {
 public:
  RivalJudge(const Model& model, const MatchRule& rule, const Setting& setting)
      : model_(model), rule_(rule), setting_(setting) {}

  // Sets the probabilities of one to `kRivals` hits, and gives that of any being the match.
  float judge(const Prepared& query, float share, std::vector<Rival>& rivals);

 private:
  // On an axis of texts, the query comes first.
  static constexpr size_t kTexts = 1 + kRivals;
  template <typename Cell>
  using Square = Cell[kTexts][kTexts];

  struct Held {
    uint32_t holders;  // a bit for each text
    float weight;
  };

  void weigh_terms(const std::vector<Rival>& rivals, int64_t rest);
  void compare_texts();
  void compare_spellings();
  template <size_t COUNT, typename Measures>
  float* with_margins(float* next, size_t hit, Measures measures_of) const;
  void hit_features(size_t hit, const std::vector<Rival>& rivals, bool has_spelling,
                    float* next) const;
  void rival_features(size_t one, size_t other, bool has_spelling, float* next) const;

  const Model& model_;
  const MatchRule& rule_;
  Setting setting_;

  size_t count_ = 0;
  const Prepared* texts_[kTexts] = {};
  float share_ = 0, size_ = 0, new_words_ = 0;
  HashTable<Held> terms_;
  Square<std::array<float, kTermKinds>> shared_ = {};
  Square<std::array<float, 2>> covered_ = {}, lacking_ = {};  // grams and words; words and numbers
  Square<std::array<float, 2>> between_ = {};                 // by grams, and by vectors
  Spelling spellings_[kTexts];
  Square<Likeness> letters_ = {};
  Square<Lacking> words_ = {};
};

}  // namespace stsnn
