#include "analysis.h"

#include <algorithm>
#include <cmath>

#include "quantities.h"

namespace stsnn {
namespace {

void add_row(const Kernels& kernels, const Tensor& table, size_t row, float factor, float* sum) {
  const size_t width = table.columns;
  if (table.type == Type::INT8) {
    kernels.add_int8(sum, table.as<int8_t>() + row * width, factor, width);
  } else {
    kernels.add_floats(sum, table.as<float>() + row * width, factor, width);
  }
}

void prefetch_row(const Tensor& table, size_t row) {
  const size_t bytes = table.columns * (table.type == Type::INT8 ? 1 : sizeof(float));
  for (size_t at = 0; at < bytes; at += 64) __builtin_prefetch(table.as<char>() + row * bytes + at);
}

// The bucket of each 3-, 4- and 5-gram of a word, with a space added at both ends.
template <typename Visit>
void for_each_piece(const char32_t* word, size_t length, size_t buckets, Visit visit) {
  const auto count = static_cast<int64_t>(buckets);
  for (size_t start = 0; start < length; ++start) {
    Hash hash = 0;
    for (size_t size = 0; size < 5 && start + size <= length + 1; ++size) {
      const size_t place = start + size;  // from 1, as 0 is the first space
      hash += (place == 0 || place > length ? U' ' : word[place - 1]) * quick_position_key(size);
      if (size < 2) continue;
      const int64_t rest = static_cast<int64_t>(scramble(hash)) % count;
      visit(static_cast<size_t>(rest < 0 ? rest + count : rest));
    }
  }
}

// The flags that depend on a word's neighbours and on how its text opens.
void set_context(Token* tokens, size_t count, size_t question_words) {
  using namespace spelling;  // NOLINT(google-build-using-namespace)
  constexpr Flags CODE = SIGN | NUMBER | LETTER;
  const bool asks = count > 0 && count <= question_words && has(tokens[0].flags, OPENER);
  for (size_t at = 0; at < count; ++at) {
    const Flags own = tokens[at].flags;
    const Flags before = at > 0 ? tokens[at - 1].flags : 0;
    const Flags after = at + 1 < count ? tokens[at + 1].flags : 0;
    const Flags beside = before | after;
    const bool is_plain = has(own, SOFT_SIGN) && !has(beside, CODE | SOFT_SIGN);
    const bool is_exact =
        (has(own, CODE) && !has(own, LOOSE_NUMBER)) || (has(own, SOFT_SIGN) && !is_plain) ||
        (has(beside, SIGN) && !has(own, QUESTION_MARK)) ||
        (has(before, NUMBER) && has(own, UNIT)) ||
        (has(own, ARTICLE) && (after == 0 || has(after, FUNCTION | PREPOSITION | OPENER)));
    tokens[at].flags |= (asks ? ASKS : 0U) | (is_plain ? SKIPPED : 0U) | (is_exact ? EXACT : 0U);
  }
}

}  // namespace

void Analysis::clear() {
  texts.clear();
  vectors.clear();
  tokens.clear();
  characters.clear();
  quantities.clear();
  composed_words.clear();
  composed_vectors.clear();
}

void Analysis::reserve(size_t count, size_t bytes, size_t dimensions) {
  texts.reserve(count);
  vectors.reserve(count * dimensions);
  tokens.reserve(bytes / 4);
  characters.reserve(bytes);
}

void Analyser::add(const Model& model, std::string_view text, Analysis& analysis) {
  model.tokenizer.split(text, split_);
  const size_t count = split_.word_count;
  Analysis::Text own{0,
                     analysis.tokens.size(),
                     analysis.characters.size(),
                     analysis.quantities.size(),
                     static_cast<uint16_t>(count),
                     0,
                     split_.is_blank};
  analysis.characters.insert(analysis.characters.end(), split_.characters.data(),
                             split_.characters.data() + split_.character_count);
  look_up(model, analysis);

  Token* tokens = analysis.tokens.data() + own.first_token;
  Flags cues = 0;
  for (size_t at = 0; at < count; ++at) {
    const Word& word = words_[at];
    const Hash marks = has(word.flags, spelling::ACCENTED) ? 0 : split_.words[at].marks;
    tokens[at].key = (word.key + marks) | 1U;
    tokens[at].flags = word.flags | (marks != 0 ? spelling::MARKED : 0U);
    own.identity += scramble(word.hash + marks) * quick_position_key(at);
    cues |= word.cues;
  }
  if (has(cues, cue::NUMBER)) {
    read_quantities(model.vocabulary, words_.data(), split_.characters.data(), tokens, count,
                    analysis.quantities);
  }
  own.quantities = static_cast<uint16_t>(analysis.quantities.size() - own.first_quantity);
  set_context(tokens, count, model.settings.question_words);

  analysis.vectors.resize(analysis.vectors.size() + model.dimensions());
  sum_vectors(model, &*(analysis.vectors.end() - static_cast<ptrdiff_t>(model.dimensions())));
  analysis.texts.push_back(own);
}

// Fills `words_`, and appends a token for each.
void Analyser::look_up(const Model& model, Analysis& analysis) {
  const Vocabulary& vocabulary = model.vocabulary;
  const size_t count = split_.word_count;
  if (words_.size() < count) words_.resize(count);
  for (size_t at = 0; at < count; ++at) vocabulary.prefetch(split_.words[at].hash);
  for (size_t at = 0; at < count; ++at) {
    const SplitWord& split = split_.words[at];
    const char32_t* characters = split_.characters.data() + split.start;
    int32_t found = vocabulary.find(split.hash);
    Word& word = words_[at];
    word = found < 0 ? vocabulary.unknown(split.hash, characters, split.length)
                     : vocabulary.words[found];
    if (word.vector_row >= 0) prefetch_row(vocabulary.vectors, word.vector_row);
    if (word.match_row < 0) {
      const Tensor& pieces = vocabulary.match_pieces;
      float sum[MATCH_DIMENSIONS] = {};
      for_each_piece(characters, split.length, pieces.rows,
                     [&](size_t bucket) { add_row(model.kernels, pieces, bucket, 1, sum); });
      word.match_scale =
          round_vector(sum, pieces.columns, analysis.composed_vectors.emplace_back());
      found = ~static_cast<int32_t>(analysis.composed_words.size());
      analysis.composed_words.push_back(word);
    }
    analysis.tokens.push_back(
        {0, found, 0, static_cast<uint16_t>(split.start), static_cast<uint16_t>(split.length)});
  }
}

void Analyser::sum_vectors(const Model& model, float* sum) {
  const Vocabulary& vocabulary = model.vocabulary;
  const Kernels& kernels = model.kernels;
  const size_t width = model.dimensions();
  for (size_t at = 0; at < split_.word_count; ++at) {
    if (const Word& word = words_[at]; word.vector_row >= 0) {
      add_row(kernels, vocabulary.vectors, word.vector_row, word.vector_factor, sum);
      continue;
    }
    const Tensor& pieces = vocabulary.piece_vectors;
    const char32_t* characters = split_.characters.data() + split_.words[at].start;
    composed_.assign(width, 0);
    for_each_piece(characters, split_.words[at].length, pieces.rows, [&](size_t bucket) {
      add_row(kernels, pieces, bucket, vocabulary.piece_weights[bucket], composed_.data());
    });
    const float length = std::sqrt(kernels.dot(composed_.data(), composed_.data(), width));
    kernels.add_floats(sum, composed_.data(), vocabulary.unknown_weight / std::max(length, 1e-6F),
                       width);
  }
  const float scale = 1 / std::max(std::sqrt(kernels.dot(sum, sum, width)), 1e-12F);
  for (size_t at = 0; at < width; ++at) sum[at] *= scale;
}

Hash number_hash(const Analysis& analysis, size_t text) {
  const Analysis::Text& own = analysis.texts[text];
  Hash hash = 0;
  for (size_t at = 0; at < own.tokens; ++at) {
    const Token& token = analysis.tokens[own.first_token + at];
    if (has(token.flags, spelling::NUMBER) && !has(token.flags, spelling::SKIPPED) &&
        token.key != number_key(1) && token.key != number_key(5) && token.key != number_key(10)) {
      hash += scramble(token.key);
    }
  }
  return hash;
}

}  // namespace stsnn
