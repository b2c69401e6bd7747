// All that a search reads of one text, and a store that keeps it for the next query.
#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "analysis.h"
#include "terms.h"
#include "words.h"

namespace stsnn {

struct Prepared {
  [[nodiscard]] bool is_blank() const { return analysis.texts[0].is_blank; }
  [[nodiscard]] Hash identity() const { return analysis.texts[0].identity | 1U; }
  [[nodiscard]] const float* vector() const { return analysis.vectors.data(); }
  // Those that a hit's probability reads
  [[nodiscard]] const std::vector<Term>& first_terms() const {
    return terms_of_start.empty() ? terms : terms_of_start;
  }

  std::string text;
  Analysis analysis;  // of this text alone
  std::vector<Term> terms;
  std::vector<Term> terms_of_start;  // of a long text
  PlainWords words;
};

bool is_ascii(std::string_view text);

// What takes Unicode's tables, for a text outside ASCII
struct Folded {
  std::string whole, start;
  PlainWords words;
};
using Fold = std::function<Folded(std::string_view)>;

// Holds only scratch memory, so each thread needs its own.
class Preparer {
 public:
  Preparer(const Model& model, Fold fold) : model_(model), fold_(std::move(fold)) {}
  std::unique_ptr<Prepared> prepare(std::string_view text);

 private:
  const Model& model_;
  Fold fold_;
  Analyser analyser_;
  Analysis analysis_;
  TermFinder finder_;
};

// Threads share it without a lock, which `fork` could leave held. So nothing is ever taken out: its
// owner replaces one that is full.
class PreparedTexts {
 public:
  PreparedTexts(size_t most_texts, size_t most_bytes);
  PreparedTexts(const PreparedTexts&) = delete;
  PreparedTexts& operator=(const PreparedTexts&) = delete;
  ~PreparedTexts();

  [[nodiscard]] bool is_full() const { return texts_ >= most_texts_ || bytes_ >= most_bytes_; }
  // Lets the cache misses of several `get`s overlap.
  void prefetch(const std::vector<std::string_view>& texts) const;
  // A text that there is no room for goes to `unkept`.
  const Prepared& get(std::string_view text, Preparer& preparer,
                      std::vector<std::unique_ptr<Prepared>>& unkept);

 private:
  std::vector<std::atomic<const Prepared*>> slots_;  // by open addressing, and at most half full
  size_t most_texts_, most_bytes_;
  std::atomic<size_t> texts_{0}, bytes_{0};
};

}  // namespace stsnn
