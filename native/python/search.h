// A query's whole path through one namespace of an index: candidates, the full model, relevance and
// probability. stsnn/search/searcher.py defines the results.
#pragma once

#include <array>
#include <vector>

#include "comparer.h"
#include "postings.h"
#include "rivals.h"

namespace stsnn {

constexpr size_t kEvidence = 24;
using Evidence = std::array<float, kEvidence>;

struct Ranker {
  std::array<Evidence, 3> gate;      // a constant, and slopes by two shares of function words
  std::vector<Term> function_words;  // in rising order
};

struct Collection {
  std::function<std::string_view(int64_t)> text_at;
  Findable findable;
  Setting setting;
  const float* mean_vector;
  std::vector<Run> postings, respellings;  // none where every text is a candidate
  size_t by_terms;                         // candidates
  size_t rows;                             // among which a term is rare
};

struct Hit {
  int64_t query, row;
  float score, relevance, probability;
  bool is_equivalent;
};

// Holds only scratch memory, so each thread needs its own.
class Searcher {
 public:
  Searcher(const Model& model, const Ranker& ranker, const MatchRule& rule,
           const Collection& collection, PreparedTexts& kept, Preparer& preparer);

  // Appends up to `most` hits of a query that is not blank, and gives the probability that any
  // candidate is its match. `near` has `count` rows by their vectors, padded with -1.
  float search(const Prepared& query, int64_t place, const int64_t* near, size_t count, size_t most,
               std::vector<Hit>& hits);

 private:
  struct Candidate {
    int64_t row;
    const Prepared* text;
    bool is_near;  // one that only a fingerprint proposes stays only if it is equivalent
    bool is_identical, is_equivalent;
    float score, relevance;
    size_t distance;  // as written, in a tie
    size_t turn;      // among the distinct texts, up to `kRivals`
  };

  void gather(const Prepared& query, const int64_t* near, size_t count);
  void compare(const Prepared& query);
  [[nodiscard]] float function_share(const Prepared& query) const;
  [[nodiscard]] Evidence evidence(const Prepared& query, const Prepared& text, float score) const;
  void rank(const Prepared& query, float share);
  void break_ties(const Prepared& query);
  void choose_rivals();

  const Model& model_;
  const Ranker& ranker_;
  const Collection& collection_;
  PreparedTexts& kept_;
  Preparer& preparer_;

  Comparer comparer_;
  TermMatcher matcher_;
  RareTerms rare_terms_;
  RivalJudge judge_;
  std::vector<int64_t> rows_, respelled_;
  std::vector<Candidate> candidates_;
  std::vector<std::string_view> texts_;  // theirs
  std::vector<Rival> rivals_;
  std::vector<std::unique_ptr<Prepared>> unkept_;
};

}  // namespace stsnn
