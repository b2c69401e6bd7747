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

// Holds only scratch memory, so each thread needs its own. The tables are larger than a cache, so
// each step asks for the memory that the next will read: run a step on several analysers in turn.
class Analyser {
 public:
  // Throws a TextError.
  void split(const Model& model, std::string_view text);
  void prefetch_words(const Model& model) const;
  void look_up(const Model& model);
  void append_to(const Model& model, Analysis& analysis);

 private:
  void compose(const Model& model, size_t at, const Tensor& pieces, const float* weights,
               float* sum);
  void sum_vectors(const Model& model, float* direction);

  SplitText split_;
  std::vector<Word> words_;
  std::vector<int32_t> found_;  // each word's position in the vocabulary, or -1
  std::vector<NumberRun> runs_;
  std::vector<Numeral> numerals_;
  std::vector<size_t> buckets_;
  Pooling pooling_;
};

// The steps after `split`.
void finish_analysing(const Model& model, Analyser* analysers, size_t count, Analysis& analysis);

// Equal for texts with the same numbers, less those that a letter can stand for.
Hash number_hash(const Analysis& analysis, size_t text);

}  // namespace stsnn
