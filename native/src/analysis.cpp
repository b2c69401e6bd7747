#include "analysis.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "notations.h"
#include "quantities.h"
#include "scratch.h"

namespace stsnn {
namespace {

// An unknown word is often in both texts of a pair, so the last few are searched for it.
constexpr size_t RECENT_WORDS = 8;

// A mapped row need not start a cache line, so it may reach into one more.
// Inlined, as GCC drops a call to a function that only prefetches.
[[gnu::always_inline]] inline void prefetch_row(const Tensor& table, size_t row, size_t columns) {
  const size_t bytes = columns * (table.type == Type::INT8 ? 1 : sizeof(float));
  const auto* start = static_cast<const char*>(row_of(table, row, 1).values);
  for (size_t at = 0; at < bytes; at += 64) __builtin_prefetch(start + at);
  __builtin_prefetch(start + bytes - 1);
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

// How; Hi, is; Good morning, is; Hi Jo, how. DECISIVE marks a question word, or a time of day.
bool opens_question(const Token* tokens, size_t count) {
  using namespace spelling;  // NOLINT(google-build-using-namespace)
  const auto is = [&](size_t at, Flags kind) { return at < count && has(tokens[at].flags, kind); };
  if (is(0, OPENER)) return true;
  return is(0, LEAD_IN) && !is(0, DECISIVE) &&
         (is(1, OPENER) || (is(2, OPENER) && (is(1, LEAD_IN) || is(2, DECISIVE))));
}

// Only in the Latin script are names typed without their accents. Unknown words are SHORT, as are
// the rare ones that WordNet lacks.
bool is_latin_name(Flags flags, const SplitWord& word, char32_t first) {
  return first >= 'a' && first <= 'z' &&
         (has(flags, spelling::NAME) || (has(flags, spelling::SHORT) && word.opens_with_capital));
}

// The flags that depend on a word's neighbours and on how its text opens.
void set_context(Token* tokens, size_t count, size_t question_words) {
  using namespace spelling;  // NOLINT(google-build-using-namespace)
  constexpr Flags CODE = SIGN | NUMBER | LETTER;
  const bool asks = count <= question_words && opens_question(tokens, count);
  for (size_t at = 0; at < count; ++at) {
    const Flags own = tokens[at].flags;
    const Flags before = at > 0 ? tokens[at - 1].flags : 0;
    const Flags after = at + 1 < count ? tokens[at + 1].flags : 0;
    const Flags beside = before | after;
    const bool is_plain = has(own, SOFT_SIGN) && !has(beside, CODE | SOFT_SIGN);
    const bool is_number_sign =
        (own & (LEAD_IN | WORD)) == LEAD_IN && has(after, NUMBER) && !has(before, CODE | ARTICLE);
    const bool is_placed = has(own, DECISIVE)
                               ? has(before, PREPOSITION) || has(beside, NUMBER | DECISIVE)
                               : has(before, NAME | UNKNOWN | NUMBER);
    if (has(own, AFTER_NAME) && !is_placed) tokens[at].flags &= ~LONG_FORM;
    const bool is_exact =
        (has(own, AFTER_NAME) && is_placed && after == 0) ||
        (has(own, CODE) && !has(own, LOOSE_NUMBER)) || (has(own, SOFT_SIGN) && !is_plain) ||
        (has(beside, SIGN) && !has(own, QUESTION_MARK)) ||
        (has(before, NUMBER) && has(own, UNIT)) ||
        (has(own, ARTICLE) && (after == 0 || has(after, FUNCTION | PREPOSITION | OPENER)));
    tokens[at].flags |=
        (asks ? ASKS : 0U) | (is_plain || is_number_sign ? SKIPPED : 0U) | (is_exact ? EXACT : 0U);
  }
}

// How a word is written takes the place of the flags that equivalence reads from the table.
Flags with_writing(Flags flags, const SplitWord& word, const char32_t* letters, bool is_first) {
  using namespace spelling;  // NOLINT(google-build-using-namespace)
  const bool is_letters = word.opens_with_capital &&
                          (word.length == 2 ? word.ends_with_capital
                                            : word.length == 1 && !is_first && has(flags, ARTICLE));
  const bool ends_in_ing =
      word.length >= 3 && std::equal(letters + word.length - 3, letters + word.length, U"ing");
  return (flags & ~(PAST | FUTURE | FILLER | NAME_PART)) |
         (word.opens_with_capital ? CAPITAL : 0U) | (is_letters ? AS_LETTERS : 0U) |
         (word.is_before_comma ? BEFORE_COMMA : 0U) | (ends_in_ing ? ENDS_IN_ING : 0U);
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

void Analyser::add(const Model& model, std::string_view text) {
  make_room(splits_, texts_ + 1);
  SplitText& split = splits_[texts_];
  model.tokenizer.split(text, split);
  for (size_t at = 0; at < split.word_count; ++at)
    model.vocabulary.prefetch_slot(split.words[at].hash);
  ++texts_;
  bytes_ += text.size();
}

void Analyser::finish(const Model& model, Analysis& analysis) {
  const size_t texts = std::exchange(texts_, 0);
  bytes_ = 0;
  size_t starts[BATCH_TEXTS + 1] = {};
  for (size_t text = 0; text < texts; ++text) {
    const SplitText& split = splits_[text];
    starts[text + 1] = starts[text] + split.word_count;
    for (size_t at = 0; at < split.word_count; ++at)
      model.vocabulary.prefetch_word(split.words[at].hash);
  }
  make_room(words_, starts[texts]);
  make_room(found_, starts[texts]);
  for (size_t text = 0; text < texts; ++text) look_up(model, splits_[text], starts[text]);
  composed_.clear();
  composed_hashes_.clear();
  analysis.tokens.resize(analysis.tokens.size() + starts[texts]);
  for (size_t text = 0; text < texts; ++text) append(model, splits_[text], starts[text], analysis);

  const size_t used = analysis.vectors.size();
  analysis.vectors.resize(used + texts * model.dimensions());
  pooling_.pool(model, words_.data(), starts, texts, composed_.data(),
                analysis.vectors.data() + used);
}

// The text's words are the batch's from `first` on.
void Analyser::look_up(const Model& model, const SplitText& split, size_t first) {
  const Vocabulary& vocabulary = model.vocabulary;
  for (size_t at = 0; at < split.word_count; ++at) {
    const SplitWord& own = split.words[at];
    const int32_t found = found_[first + at] = vocabulary.find(own.hash);
    Word& word = words_[first + at];
    if (found >= 0) {
      word = vocabulary.words[found];
    } else {
      word = vocabulary.unknown(own.hash, &split.characters[own.start], own.length);
    }
    if (model.window.units > 0) __builtin_prefetch(&model.window.entry(word.vector_row));
    __builtin_prefetch(row_of(model.narrow_vectors, std::max(word.network_row, 0), 1).values);
    __builtin_prefetch(&vocabulary.match_vectors[std::max(word.match_row, 0)]);
  }
}

// All but the sentence vector. The tokens already have their room.
void Analyser::append(const Model& model, const SplitText& split, size_t first,
                      Analysis& analysis) {
  const Vocabulary& vocabulary = model.vocabulary;
  const size_t count = split.word_count;
  const Word* words = words_.data() + first;
  const size_t first_token =
      analysis.texts.empty() ? 0 : analysis.texts.back().first_token + analysis.texts.back().tokens;
  Analysis::Text own{0,
                     first_token,
                     analysis.characters.size(),
                     analysis.quantities.size(),
                     static_cast<uint16_t>(count),
                     0,
                     split.is_blank};
  analysis.characters.insert(analysis.characters.end(), split.characters.data(),
                             split.characters.data() + split.character_count);

  Token* tokens = analysis.tokens.data() + own.first_token;
  // A window layer starts with these columns, and fetches the rest while it works.
  const size_t first_read =
      model.window.units > 0 ? model.window.sum_weights.stored_rows() : model.dimensions();
  Flags cues = 0;
  for (size_t at = 0; at < count; ++at) {
    const Word& word = words[at];
    if (word.vector_row >= 0) {
      prefetch_row(vocabulary.vectors, word.vector_row, first_read);
    } else {
      compose_vector(model, split, at);
    }
    tokens[at].word =
        word.match_row >= 0 ? found_[first + at] : ~compose_match(model, split, at, word, analysis);
    tokens[at].start = split.words[at].start;
    tokens[at].length = split.words[at].length;
    Hash marks = has(word.flags, spelling::ACCENTED) ? 0 : split.words[at].marks;
    const bool has_accents = marks != 0;
    if (at > 0 && has(words[at - 1].cues, cue::NUMBER) && model.settings.spelling_version > 1)
      marks += case_mark(split, at);
    tokens[at].key = (word.key + marks) | 1U;
    tokens[at].flags =
        with_writing(word.flags, split.words[at], &split.characters[tokens[at].start], at == 0) |
        (marks != 0 ? spelling::MARKED : 0U);
    if (split.words[at].is_dotted && has(word.flags, spelling::ARTICLE | spelling::PREPOSITION)) {
      tokens[at].key = (word.hash + marks) | 1U;  // initials: A.N.
      tokens[at].flags |= spelling::EXACT;
    }
    if (has_accents && model.settings.spelling_version >= 2 &&
        is_latin_name(word.flags, split.words[at], split.characters[tokens[at].start]))
      tokens[at].flags |= spelling::ACCENTED;
    own.identity += scramble(word.hash + marks) * quick_position_key(at);
    cues |= word.cues;
  }
  if (has(cues, cue::NUMBER)) {
    read_quantities(vocabulary, words, split.characters.data(), tokens, count, analysis.quantities,
                    runs_);
    read_numbers(model.settings.spelling_version, split, runs_, tokens, numerals_);
  }
  own.quantities = static_cast<uint16_t>(analysis.quantities.size() - own.first_quantity);
  set_context(tokens, count, model.settings.question_words);
  analysis.texts.push_back(own);
}

// Appends the word's vector to `composed_`.
void Analyser::compose_vector(const Model& model, const SplitText& split, size_t at) {
  const size_t width = model.dimensions();
  const size_t count = composed_hashes_.size();
  const Hash hash = composed_hashes_.emplace_back(split.words[at].hash);
  composed_.resize((count + 1) * width);
  float* vector = &composed_[count * width];
  for (size_t earlier = count - std::min(count, RECENT_WORDS); earlier < count; ++earlier) {
    if (composed_hashes_[earlier] != hash) continue;
    std::copy_n(&composed_[earlier * width], width, vector);
    return;
  }
  compose(model, split, at, model.vocabulary.piece_vectors, model.vocabulary.piece_weights, vector);
}

// The word's position among the analysis's composed words.
int32_t Analyser::compose_match(const Model& model, const SplitText& split, size_t at,
                                const Word& word, Analysis& analysis) {
  const size_t count = analysis.composed_words.size();
  for (size_t earlier = count - std::min(count, RECENT_WORDS); earlier < count; ++earlier) {
    if (analysis.composed_words[earlier].hash == word.hash) return static_cast<int32_t>(earlier);
  }
  const Tensor& pieces = model.vocabulary.match_pieces;
  float sum[MATCH_DIMENSIONS] = {};
  compose(model, split, at, pieces, nullptr, sum);
  const float scale = round_vector(sum, pieces.columns, analysis.composed_vectors.emplace_back());
  analysis.composed_words.emplace_back(word).match_scale = scale * model.vocabulary.unknown_scale;
  return static_cast<int32_t>(count);
}

// Adds the vectors of a word's pieces to `sum`. Without `weights`, each counts 1.
void Analyser::compose(const Model& model, const SplitText& split, size_t at, const Tensor& pieces,
                       const float* weights, float* sum) {
  const SplitWord& word = split.words[at];
  make_room(pieces_, 3 * word.length);
  size_t count = 0;
  for_each_piece(&split.characters[word.start], word.length, pieces.rows, [&](size_t bucket) {
    prefetch_row(pieces, bucket, pieces.columns);
    pieces_[count++] = row_of(pieces, bucket, weights != nullptr ? weights[bucket] : 1);
  });
  model.kernels.add_rows(sum, pieces_.data(), count, pieces.columns);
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
