#include "search.h"

#include <algorithm>
#include <cmath>

namespace stsnn {
namespace {

constexpr float kThreshold = 4.5F, kMinEquivalence = 0.5F;            // of agreement.py
constexpr float kTemperature = 6, kStep = 2e-5F, kSmoothing = 0.05F;  // of ranker.py
constexpr float kNoise = 1e-6F;                                       // of ties.py
constexpr float kOddsPower = 6;                                       // of rivals.py

float log_above_one(float value) { return value == 0 ? 0 : std::log(1 + value); }
float softplus(float x) { return std::max(x, 0.0F) + std::log(1 + std::exp(-std::abs(x))); }

void keep_distinct(std::vector<int64_t>& rows) {
  std::sort(rows.begin(), rows.end());
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
}

template <typename Vector>
[[gnu::always_inline]] inline void prefetch_start(const Vector& vector) {
  const size_t bytes = std::min<size_t>(vector.size() * sizeof(vector[0]), 1024);
  for (size_t at = 0; at < bytes; at += 64)
    __builtin_prefetch(reinterpret_cast<const char*>(vector.data()) + at);
}

// 0 for equal texts, and else 1 plus the characters that only one has
size_t distance_as_written(std::string_view first, std::string_view second) {
  if (first == second) return 0;
  std::u32string characters[2];
  append_characters(first, characters[0]);
  append_characters(second, characters[1]);
  int excess[128] = {};
  for (const size_t side : {0, 1}) {
    std::u32string& own = characters[side];
    for (const char32_t character : own) {
      if (character < 128) excess[character] += side == 0 ? 1 : -1;
    }
    own.erase(std::remove_if(own.begin(), own.end(), [](char32_t one) { return one < 128; }),
              own.end());
    std::sort(own.begin(), own.end());
  }
  std::u32string apart;
  std::set_symmetric_difference(characters[0].begin(), characters[0].end(), characters[1].begin(),
                                characters[1].end(), std::back_inserter(apart));
  size_t distance = 1 + apart.size();
  for (const int own : excess) distance += static_cast<size_t>(std::abs(own));
  return distance;
}

}  // namespace

Searcher::Searcher(const Model& model, const Ranker& ranker, const MatchRule& rule,
                   const Collection& collection, PreparedTexts& kept, Preparer& preparer)
    : model_(model),
      ranker_(ranker),
      collection_(collection),
      kept_(kept),
      preparer_(preparer),
      matcher_(collection.setting.counts, collection.setting.texts),
      judge_(model, rule, collection.setting) {}

float Searcher::search(const Prepared& query, int64_t place, const int64_t* near, size_t count,
                       size_t most, std::vector<Hit>& hits) {
  gather(query, near, count);
  compare(query);
  if (candidates_.empty()) return 0;
  const float share = function_share(query);
  rank(query, share);
  break_ties(query);
  choose_rivals();
  const float answered = judge_.judge(query, share, rivals_);
  for (size_t at = 0; at < std::min(most, candidates_.size()); ++at) {
    const Candidate& own = candidates_[at];
    const Rival& rival = rivals_[std::min(own.turn, kRivals - 1)];
    float probability = rival.probability;
    if (own.turn == kRivals)
      probability *= std::pow(own.relevance / std::max(rival.relevance, 1e-6F), kOddsPower);
    hits.push_back({place, own.row, own.score, own.relevance, probability, own.is_equivalent});
  }
  return answered;
}

void Searcher::gather(const Prepared& query, const int64_t* near, size_t count) {
  const Collection& all = collection_;
  rows_.clear();
  std::copy_if(near, near + count, std::back_inserter(rows_), [](int64_t row) { return row >= 0; });
  rare_terms_.add_best(all.postings, query.terms, all.by_terms, all.findable, all.rows, rows_);
  keep_distinct(rows_);
  respelled_.clear();
  if (!all.respellings.empty()) {
    add_respelled(all.respellings, fingerprints_of(model_, query.analysis, 0), query.text,
                  all.findable, respelled_);
    keep_distinct(respelled_);
  }
  unkept_.clear();
  candidates_.clear();
  texts_.clear();
  const auto add = [&](int64_t row, bool is_near) {
    __builtin_prefetch(texts_.emplace_back(all.text_at(row)).data());
    candidates_.push_back({row, nullptr, is_near, false, false, 0, 0, 0, 0});
  };
  for (const int64_t row : rows_) add(row, true);
  for (const int64_t row : respelled_) {
    if (!std::binary_search(rows_.begin(), rows_.end(), row)) add(row, false);
  }
  kept_.prefetch(texts_);
  for (size_t at = 0; at < texts_.size(); ++at) {
    const Prepared* text = candidates_[at].text = &kept_.get(texts_[at], preparer_, unkept_);
    __builtin_prefetch(text->analysis.texts.data());
    prefetch_start(text->analysis.tokens);
  }
}

void Searcher::compare(const Prepared& query) {
  for (Candidate& own : candidates_) {
    if (&own != &candidates_.back()) {
      const Analysis& next = (&own)[1].text->analysis;
      for (const Token& token : next.tokens)
        __builtin_prefetch(&model_.vocabulary.words[std::max(token.word, 0)]);
      prefetch_start(next.characters);
      prefetch_start(next.vectors);
    }
    if (own.text->identity() == query.identity()) {
      own.is_identical = own.is_equivalent = true;
      own.score = 5;
      continue;
    }
    comparer_.take(model_, TextAt{&query.analysis, 0}, TextAt{&own.text->analysis, 0});
    prefetch_start(own.text->terms);
    own.score = comparer_.score();
    own.is_equivalent = own.score >= kThreshold && comparer_.equivalence() >= kMinEquivalence;
  }
  const auto is_dropped = [](const Candidate& own) { return !own.is_near && !own.is_equivalent; };
  candidates_.erase(std::remove_if(candidates_.begin(), candidates_.end(), is_dropped),
                    candidates_.end());
}

float Searcher::function_share(const Prepared& query) const {
  const auto& listed = ranker_.function_words;
  float words = 0;
  float function_words = 0;
  for (const Term term : query.terms) {
    if (kind_of(term) != kind::WORD) continue;
    words += 1;
    function_words += std::binary_search(listed.begin(), listed.end(), term) ? 1 : 0;
  }
  return function_words / (words + 1);
}

Evidence Searcher::evidence(const Prepared& query, const Prepared& text, float score) const {
  Overlap overlap;
  matcher_.compare(text.terms, overlap);
  const auto& [shared, highest, asked, offered] = overlap;
  const auto product = [&](const float* other) {
    return model_.kernels.dot(text.vector(), other, model_.dimensions());
  };
  Evidence found{score / 5, product(query.vector()), -product(collection_.mean_vector)};
  constexpr size_t kCodes = kTermKinds - kind::NUMBER;
  for (size_t own = 0; own < kTermKinds; ++own) {
    float* cell = &found[3 + own];
    cell[0] = log_above_one(shared[own]);
    cell[kTermKinds] = highest[own];
    cell[2 * kTermKinds] = shared[own] / (asked[own] + kSmoothing);
    if (own < kind::NUMBER) continue;
    cell += 3 * kTermKinds - kind::NUMBER;
    cell[0] = shared[own] / (offered[own] + kSmoothing);
    cell[kCodes] = -log_above_one(std::min(asked[own], offered[own]) - shared[own]);
  }
  return found;
}

void Searcher::rank(const Prepared& query, float share) {
  matcher_.ask(query.terms);
  const Evidence ideal = evidence(query, query, 5);
  const auto& [constant, by_query, by_collection] = ranker_.gate;
  Evidence weights;
  for (size_t at = 0; at < kEvidence; ++at) {
    weights[at] = softplus(constant[at] + share * by_query[at] +
                           collection_.setting.mean_share * by_collection[at]);
  }
  float floor = 0;  // of an equivalent text
  for (Candidate& own : candidates_) {
    if (own.is_identical) continue;
    const Evidence found = evidence(query, *own.text, own.score);
    float shortfall = 0;
    for (size_t at = 0; at < kEvidence; ++at) shortfall += (ideal[at] - found[at]) * weights[at];
    own.relevance = std::min(0.9999F, std::exp(softplus(shortfall) / -kTemperature));
    if (!own.is_equivalent) floor = std::max(floor, own.relevance);
  }
  for (Candidate& own : candidates_) {
    if (own.is_equivalent)
      own.relevance = std::max(own.relevance, floor + kStep * (1 + own.relevance));
    if (own.is_identical) own.relevance = 1;
  }
  std::sort(candidates_.begin(), candidates_.end(), [](const auto& one, const auto& other) {
    return one.relevance > other.relevance ||
           (one.relevance == other.relevance && one.row < other.row);
  });
}

// The text that is closest as written comes first. Relevance stays in its falling order.
void Searcher::break_ties(const Prepared& query) {
  for (auto first = candidates_.begin(), end = first; first != candidates_.end(); first = end) {
    bool are_copies = true;
    for (++end; end != candidates_.end() && end[-1].relevance - end->relevance < kNoise; ++end)
      are_copies = are_copies && end->text == first->text;
    if (are_copies) continue;
    std::vector<float> relevance;
    for (auto own = first; own != end; ++own) {
      own->distance = distance_as_written(query.text, own->text->text);
      relevance.push_back(own->relevance);
    }
    std::stable_sort(first, end, [](const auto& one, const auto& other) {
      return one.distance < other.distance;
    });
    for (auto own = first; own != end; ++own) own->relevance = relevance[own - first];
  }
}

// The first distinct texts. A later copy of one stands for its first.
void Searcher::choose_rivals() {
  rivals_.clear();
  for (Candidate& own : candidates_) {
    while (own.turn < rivals_.size() && rivals_[own.turn].text->identity() != own.text->identity())
      ++own.turn;
    if (own.turn == kRivals) continue;
    if (own.turn == rivals_.size())
      rivals_.push_back({own.text, own.score, own.relevance, own.is_equivalent, 0, 0});
    ++rivals_[own.turn].copies;
  }
}

}  // namespace stsnn
