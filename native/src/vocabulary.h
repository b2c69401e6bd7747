// The words of all of a model's tables, merged so that a word takes one look-up.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "flags.h"
#include "hashing.h"
#include "huge_pages.h"
#include "kernels.h"
#include "tensors.h"

namespace stsnn {

// One cache line. A row is -1 where that table lacks the word.
struct alignas(64) Word {
  Hash hash = 0;
  Hash key = 0;  // the hash of its standard spelling
  int32_t vector_row = -1;
  int32_t match_row = -1;
  int32_t network_row = -1;
  int32_t cue_row = -1;
  int32_t lemma = -1;
  int32_t listing = -1;
  Flags flags = spelling::UNKNOWN | spelling::SHORT | spelling::INITIALS;
  char32_t initial = 0;     // of its first long form, if it has one
  float vector_factor = 0;  // its weight over its vector's length
  float match_weight = 0;
  float match_scale = 0;  // 1 over its match vector's length
  uint16_t cues = 0;
  uint16_t word_class = 0;
};

constexpr size_t MAX_LONG_FORM_WORDS = 8;

// Words that a listed word stands for.
struct LongForm {
  char32_t initial = 0;
  uint32_t size = 0;
  std::array<Hash, MAX_LONG_FORM_WORDS> keys{};
};

// Another for each of the letters a to z.
constexpr uint32_t initial_bit(char32_t character) { return 1U << (character % 31); }

// The long forms of one word.
struct Listing {
  uint32_t initial_bits = 0;
  std::vector<LongForm> forms;
};

using MatchVector = std::array<int8_t, MATCH_DIMENSIONS>;

// A sparse symmetric matrix, stored by row above its diagonal.
class WordPairs {
 public:
  WordPairs() = default;
  WordPairs(const Tensors& tensors, const std::string& table, size_t words);
  // From 0 to 1, and 0 for a row of -1.
  [[nodiscard]] float level(int32_t first, int32_t second) const;

 private:
  std::vector<int32_t> starts_, columns_, levels_;
  std::vector<uint32_t> column_bits_;  // by row, modulo 32: most pairs then need no search
};

class Vocabulary {
 public:
  explicit Vocabulary(const Tensors& tensors);

  // The word's position in `words`, or -1.
  [[nodiscard]] int32_t find(Hash hash) const {
    for (size_t slot = slot_of(hash);; slot = (slot + 1) & (slots_.size() - 1)) {
      const int32_t found = slots_[slot];
      if (found < 0 || words[found].hash == hash) return found;
    }
  }
  void prefetch_slot(Hash hash) const { __builtin_prefetch(&slots_[slot_of(hash)]); }
  void prefetch_word(Hash hash) const {
    __builtin_prefetch(&words[std::max(slots_[slot_of(hash)], 0)]);
  }

  // What a word that no table has starts from.
  [[nodiscard]] Word unknown(Hash hash, const char32_t* characters, size_t length) const;

  LargeTable<Word> words;
  Tensor vectors, piece_vectors, match_pieces;
  const float* piece_weights = nullptr;
  float unknown_weight = 0;
  float unknown_scale = 1;
  LargeTable<MatchVector> match_vectors;
  std::vector<double> values;  // by cue row
  std::vector<Listing> listings;
  WordPairs antonyms, synonyms;
  size_t network_words = 0;

 private:
  [[nodiscard]] size_t slot_of(Hash hash) const { return (hash * 0x9E3779B97F4A7C15U) >> shift_; }
  std::vector<int32_t> add_words(const Tensors& tensors, const std::string& table);
  void add_vectors(const Tensors& tensors);
  void add_matches(const Tensors& tensors);
  void add_cues(const Tensors& tensors);
  void add_spellings(const Tensors& tensors);
  void add_long_forms(const Tensors& tensors, const std::vector<int32_t>& rows);

  LargeTable<int32_t> slots_;
  unsigned shift_ = 0;
  float unknown_match_weight_ = 0;
};

float weight_of(const Tensor& log_weights, size_t row);

// Rounds to whole numbers up to 127, bit for bit as `IntegerVectors` does. Gives 1 over the length.
float round_vector(const float* vector, size_t dimensions, MatchVector& rounded);

}  // namespace stsnn
