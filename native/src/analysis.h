// The first step: all that depends on one text alone.
#pragma once

#include <string_view>
#include <vector>

#include "model.h"
#include "numbers.h"
#include "pooling.h"

namespace stsnn {

struct Token {
  Hash key;      // words with equal keys are the same word
  int32_t word;  // in the vocabulary; or, if negative, its complement is among the composed words
  Flags flags;
  uint16_t start;  // among its text's characters
  uint16_t length;
};

struct Quantity {
  double value;
  Hash first_word;
};

// Analysed texts, end to end.
struct Analysis {
  struct Text {
    Hash identity;  // equal for the same words in the same order
    size_t first_token, first_character, first_quantity;
    uint16_t tokens, quantities;  // the quantities are distinct, and sorted by value
    bool is_blank;
  };

  void clear();
  void reserve(size_t count, size_t bytes, size_t dimensions);

  std::vector<Text> texts;
  std::vector<float> vectors;  // (texts, dimensions): unit sentence vectors, or zeros
  std::vector<Token> tokens;
  std::vector<char32_t> characters;
  std::vector<Quantity> quantities;
  std::vector<Word>
      composed_words;  // those without a match vector, and the one made of their pieces
  std::vector<MatchVector> composed_vectors;
};

// Analyses texts in batches. The tables are larger than a cache, so each step runs over the whole
// batch and prefetches what the next will read. Holds only scratch memory, so each thread needs its
// own.
class Analyser {
 public:
  // For a batch that is not full, or one text more if its size is odd. Throws a TextError.
  void add(const Model& model, std::string_view text);
  [[nodiscard]] bool is_full() const { return texts_ >= BATCH_TEXTS || bytes_ >= BATCH_BYTES; }
  // Appends the batch's texts, and starts a new batch.
  void finish(const Model& model, Analysis& analysis);

 private:
  static constexpr size_t BATCH_BYTES = 2048;  // more would not stay in cache from step to step

  void look_up(const Model& model, const SplitText& split, size_t first);
  void append(const Model& model, const SplitText& split, size_t first, Analysis& analysis);
  void compose_vector(const Model& model, const SplitText& split, size_t at);
  int32_t compose_match(const Model& model, const SplitText& split, size_t at, const Word& word,
                        Analysis& analysis);
  void compose(const Model& model, const SplitText& split, size_t at, const Tensor& pieces,
               const float* weights, float* sum);

  std::vector<SplitText> splits_;
  size_t texts_ = 0;
  size_t bytes_ = 0;
  std::vector<Word> words_;      // of all the batch's texts
  std::vector<int32_t> found_;   // each word's position in the vocabulary, or -1
  std::vector<float> composed_;  // (words without a vector in the table, dimensions)
  std::vector<Hash> composed_hashes_;
  std::vector<Row> pieces_;
  std::vector<NumberRun> runs_;
  std::vector<Numeral> numerals_;
  Pooling pooling_;
};

// Equal for texts with the same numbers, less those that a letter can stand for.
Hash number_hash(const Analysis& analysis, size_t text);

}  // namespace stsnn
