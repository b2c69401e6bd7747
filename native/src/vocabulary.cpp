#include "vocabulary.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "utf8.h"

namespace stsnn {
namespace {

constexpr const char* TABLES[] = {"vectors", "matches", "network", "cues", "spellings"};

bool is_digit(char32_t character) { return character >= '0' && character <= '9'; }

uint32_t column_bit(int32_t column) { return 1U << (static_cast<uint32_t>(column) % 32); }

float inverse_length(const MatchVector& vector) {
  int32_t squares = 0;
  for (const int8_t value : vector) squares += value * value;
  return squares > 0 ? 1.0F / std::sqrt(static_cast<float>(squares)) : 0.0F;
}

template <typename Sum, typename Element>
float length_of(const Element* vector, size_t dimensions) {
  Sum squares = 0;
  for (size_t at = 0; at < dimensions; ++at) squares += vector[at] * vector[at];
  return std::sqrt(static_cast<float>(squares));
}

}  // namespace

float weight_of(const Tensor& log_weights, size_t row) {
  return std::exp(std::min(log_weights.as<float>()[row], 30.0F));
}

float round_vector(const float* vector, size_t dimensions, MatchVector& rounded) {
  float most = 1e-12F;
  for (size_t at = 0; at < dimensions; ++at) most = std::max(most, std::abs(vector[at]));
  rounded = {};
  constexpr float WHOLE = 12582912;  // 1.5 * 2^23: a sum with it is rounded, ties to even
  for (size_t at = 0; at < dimensions; ++at) {
    rounded[at] = static_cast<int8_t>(vector[at] / most * 127.0F + WHOLE - WHOLE);
  }
  return inverse_length(rounded);
}

WordPairs::WordPairs(const Tensors& tensors, const std::string& table, size_t words)
    : starts_(1),
      columns_(tensors.integers(table + ".columns", 0, static_cast<int64_t>(words))),
      levels_(tensors.integers(table + ".levels", 0, 256, columns_.size())) {
  const auto pairs = static_cast<int32_t>(columns_.size());
  for (const int32_t size : tensors.integers(table + ".row_sizes", 0, pairs + 1, words)) {
    require(size <= pairs - starts_.back(), table, "has rows that are longer than its columns");
    uint32_t& bits = column_bits_.emplace_back();
    for (int32_t at = 0; at < size; ++at) bits |= column_bit(columns_[starts_.back() + at]);
    starts_.push_back(starts_.back() + size);
  }
}

float WordPairs::level(int32_t first, int32_t second) const {
  const auto [row, column] = std::minmax(first, second);
  if (row < 0 || !has(column_bits_[row], column_bit(column))) return 0;
  const auto end = columns_.begin() + starts_[row + 1];
  const auto found = std::lower_bound(columns_.begin() + starts_[row], end, column);
  if (found == end || *found != column) return 0;
  return static_cast<float>(levels_[found - columns_.begin()]) / 255.0F;
}

Vocabulary::Vocabulary(const Tensors& tensors) {
  size_t lines = 0;
  for (const std::string table : TABLES) {
    const Tensor& spellings = tensors.shaped(table + ".spellings", ANY, 1);
    require(spellings.type == Type::UINT8, table + ".spellings", "is not uint8");
    lines += 1 + std::count(spellings.as<char>(), spellings.as<char>() + spellings.size(), '\n');
  }
  for (shift_ = 63; (size_t{1} << (64 - shift_)) <= lines + lines / 4;) --shift_;
  slots_.assign(size_t{1} << (64 - shift_), -1);
  words.reserve(lines);

  const Tensor& match_weights = tensors.floats("matches.log_weights", ANY);
  require(match_weights.rows > 0, "matches.log_weights", "is empty");
  unknown_match_weight_ = weight_of(match_weights, match_weights.rows - 1);
  add_vectors(tensors);  // first, so that the common words lie together
  add_matches(tensors);
  for (const int32_t word : add_words(tensors, "network")) {
    words[word].network_row = static_cast<int32_t>(network_words++);
  }
  add_cues(tensors);
  add_spellings(tensors);
}

Word Vocabulary::unknown(Hash hash, const char32_t* characters, size_t length) const {
  Word word;
  word.hash = word.key = hash;
  word.match_weight = unknown_match_weight_;
  if (length > 0) {
    const char32_t first = word.initial = characters[0];
    const bool is_signed = (first == '-' || first == '.') && length > 1;
    if (is_digit(first) || is_digit(characters[length - 1]) || is_signed) word.cues = cue::DIGITS;
  }
  return word;
}

// For each of the table's rows, its word's position in `words`.
std::vector<int32_t> Vocabulary::add_words(const Tensors& tensors, const std::string& table) {
  const Tensor& spellings = tensors.shaped(table + ".spellings", ANY, 1);
  std::vector<int32_t> found;
  const auto add = [&](const std::u32string& line) {
    const Hash hash = hash_word(line.data(), line.size());
    size_t slot = slot_of(hash);
    while (slots_[slot] >= 0 && words[slots_[slot]].hash != hash)
      slot = (slot + 1) & (slots_.size() - 1);
    if (slots_[slot] < 0) {
      slots_[slot] = static_cast<int32_t>(words.size());
      words.push_back(unknown(hash, line.data(), line.size()));
    }
    found.push_back(slots_[slot]);
  };
  require(for_each_line(spellings.as<uint8_t>(), spellings.size(), add), table + ".spellings",
          "is not UTF-8");
  return found;
}

void Vocabulary::add_vectors(const Tensors& tensors) {
  const auto rows = add_words(tensors, "vectors");
  vectors = tensors.vectors("vectors.vectors", rows.size(), ANY);
  const size_t width = vectors.columns;
  require(width <= 4096, "vectors.vectors", "is too wide");
  piece_vectors = tensors.vectors("vectors.piece_vectors", ANY, width);
  piece_weights = tensors.floats("vectors.piece_weights", piece_vectors.rows).as<float>();
  const Tensor& log_weights = tensors.floats("vectors.log_weights", rows.size() + 1);
  unknown_weight = weight_of(log_weights, rows.size());
  for (size_t row = 0; row < rows.size(); ++row) {
    const float length = vectors.type == Type::INT8
                             ? length_of<int32_t>(vectors.as<int8_t>() + row * width, width)
                             : length_of<float>(vectors.as<float>() + row * width, width);
    words[rows[row]].vector_row = static_cast<int32_t>(row);
    words[rows[row]].vector_factor = weight_of(log_weights, row) / std::max(length, 1e-6F);
  }
}

void Vocabulary::add_matches(const Tensors& tensors) {
  const auto rows = add_words(tensors, "matches");
  const Tensor& stored = tensors.vectors("matches.vectors", rows.size(), ANY);
  const size_t width = stored.columns;
  require(width <= MATCH_DIMENSIONS, "matches.vectors", "is too wide");
  match_pieces = tensors.vectors("matches.piece_vectors", ANY, width);
  const Tensor& log_weights = tensors.floats("matches.log_weights", rows.size() + 1);
  unknown_scale = tensors.floats("matches.unknown_scale", 1).as<float>()[0];
  match_vectors.resize(rows.size());
  for (size_t row = 0; row < rows.size(); ++row) {
    float vector[MATCH_DIMENSIONS];
    if (stored.type == Type::INT8) {
      std::copy_n(stored.as<int8_t>() + row * width, width, vector);
    } else {
      std::copy_n(stored.as<float>() + row * width, width, vector);
    }
    Word& word = words[rows[row]];
    word.match_row = static_cast<int32_t>(row);
    word.match_scale = round_vector(vector, width, match_vectors[row]);
    word.match_weight = weight_of(log_weights, row);
  }
}

void Vocabulary::add_cues(const Tensors& tensors) {
  const auto rows = add_words(tensors, "cues");
  const auto flags = tensors.integers("cues.flags", 0, INT16_MAX, rows.size());
  const auto is_number = [](int32_t bits) { return has(bits, cue::NUMBER); };
  const auto listed =
      tensors.doubles("cues.values", std::count_if(flags.begin(), flags.end(), is_number));
  auto value = listed.begin();
  for (size_t row = 0; row < rows.size(); ++row) {
    values.push_back(is_number(flags[row]) ? *value++ : 0.0);
    Word& word = words[rows[row]];
    word.cue_row = static_cast<int32_t>(row);
    if (word.cues != cue::DIGITS) word.cues = flags[row];
  }
  antonyms = WordPairs(tensors, "cues", rows.size());
}

void Vocabulary::add_spellings(const Tensors& tensors) {
  const auto rows = add_words(tensors, "spellings");
  const auto count = static_cast<int64_t>(rows.size());
  const auto classes_known =
      static_cast<int64_t>(tensors.floats("costs.class_vectors", ANY, ANY).rows);
  const auto flags = tensors.integers("spellings.flags", 0, int64_t{INT32_MAX} + 1, rows.size());
  const auto classes = tensors.integers("spellings.classes", 0,
                                        std::min<int64_t>(classes_known, INT16_MAX), rows.size());
  const auto standards = tensors.integers("spellings.standards", 0, count, rows.size());
  const auto lemmas = tensors.integers("spellings.lemmas", 0, count, rows.size());
  for (size_t row = 0; row < rows.size(); ++row) {
    Word& word = words[rows[row]];
    require(!has(flags[row], spelling::NOT_STORED), "spellings.flags",
            "has a value that is out of range");
    word.flags = flags[row];
    word.word_class = classes[row];
    word.key = words[rows[standards[row]]].hash;
    word.lemma = lemmas[row];
  }
  add_long_forms(tensors, rows);
  synonyms = WordPairs(tensors, "spellings", rows.size());
}

void Vocabulary::add_long_forms(const Tensors& tensors, const std::vector<int32_t>& rows) {
  const std::string name = "spellings.long_forms";
  const size_t width = tensors.shaped(name, ANY, ANY).columns;
  require(width >= 2 && width <= 1 + MAX_LONG_FORM_WORDS, name, "has the wrong shape");
  const auto listed = tensors.integers(name, -1, static_cast<int64_t>(rows.size()), ANY, width);
  for (size_t at = 0; at < listed.size(); at += width) {
    require(listed[at] >= 0 && listed[at + 1] >= 0, name, "lacks a word");
    LongForm form;
    form.initial = words[rows[listed[at + 1]]].initial;
    for (; form.size + 1 < width && listed[at + 1 + form.size] >= 0; ++form.size)
      form.keys[form.size] = words[rows[listed[at + 1 + form.size]]].key;
    Word& word = words[rows[listed[at]]];
    if (word.listing < 0) {
      word.flags |= spelling::LONG_FORM;
      word.listing = static_cast<int32_t>(listings.size());
      listings.emplace_back();
    }
    listings[word.listing].initial_bits |= initial_bit(form.initial);
    listings[word.listing].forms.push_back(form);
  }
  for (size_t at = 0; at < listed.size(); at += width) {  // only now that all have been read
    Word& word = words[rows[listed[at]]];
    word.initial = listings[word.listing].forms[0].initial;
  }
}

}  // namespace stsnn
