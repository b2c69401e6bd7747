#include "fingerprints.h"

#include <algorithm>
#include <string_view>

namespace stsnn {
namespace {

// A hash of values in their order
struct Sequence {
  void add(Hash value) { hash += scramble(value) * quick_position_key(size++); }

  Hash hash = 0;
  size_t size = 0;
};

bool is_letter_or_digit(char32_t character) {
  return character > 127 || (character >= 'a' && character <= 'z') ||
         (character >= '0' && character <= '9');
}

Hash expanded_key(const Model& model, const Token& token, const Word& word, size_t reading) {
  if (!has(token.flags, spelling::LONG_FORM) || (has(token.flags, spelling::NUMBER) && reading < 2))
    return scramble(token.key);
  const auto& forms = model.vocabulary.listings[word.listing].forms;
  const LongForm& form = forms[std::min(reading, forms.size() - 1)];
  Hash sum = 0;
  for (size_t at = 0; at < form.size; ++at) sum += scramble(form.keys[at] | 1U);
  return sum;
}

}  // namespace

Fingerprints fingerprints_of(const Model& model, const Analysis& analysis, size_t text) {
  using namespace spelling;  // NOLINT(google-build-using-namespace)
  const Analysis::Text& own = analysis.texts[text];
  std::array<Hash, 3> keys{};
  Hash plain_keys = 0;
  Hash numbers = 0;
  Hash acronyms = 0;
  Hash short_keys = 0;
  Hash short_words = 0;
  Sequence letters;
  Sequence fronts;
  Sequence ends;
  Sequence initials;
  Sequence all_initials;
  Sequence content_initials;
  for (size_t at = 0; at < own.tokens; ++at) {
    const Token& token = analysis.tokens[own.first_token + at];
    const Flags flags = token.flags;
    const std::u32string_view spelled(&analysis.characters[own.first_character + token.start],
                                      token.length);
    for (const char32_t character : spelled) {
      if (is_letter_or_digit(character)) letters.add(character);
    }
    if (has(flags, SKIPPED) || (has(flags, SIGN | SOFT_SIGN | QUESTION_MARK) && !has(flags, UNIT)))
      continue;
    const Word& word =
        token.word < 0 ? analysis.composed_words[~token.word] : model.vocabulary.words[token.word];
    const bool is_number = has(flags, NUMBER);
    const Hash first = spelled.front();
    for (size_t reading = 0; reading < keys.size(); ++reading)
      keys[reading] += expanded_key(model, token, word, reading);
    plain_keys += scramble(word.key | 1U);
    numbers += is_number ? scramble(token.key) : 0;
    fronts.add(is_number ? token.key : first << 32U | spelled[spelled.size() > 1 ? 1 : 0]);
    ends.add(is_number ? token.key : first << 32U | spelled.back());
    initials.add(is_number ? token.key : word.initial);
    const Flags short_kinds = INITIALS | (has(flags, FUNCTION) ? 0U : SHORT | UNKNOWN | LONG_FORM);
    if (!is_number && has(flags, short_kinds)) {
      short_keys += scramble(token.key);
      ++short_words;
    }

    const bool is_acronym = !is_number && has(flags, INITIALS) && spelled.size() > 1 &&
                            spelled.size() <= (has(flags, UNKNOWN) ? 4U : 6U);
    acronyms += is_acronym ? 1 : 0;
    for (const char32_t character : spelled.substr(0, is_acronym ? spelled.size() : 1)) {
      const Hash value = is_number && first <= '9' ? token.key : character;
      all_initials.add(value);
      if (is_acronym || !has(flags, FUNCTION)) content_initials.add(value);
    }
  }
  return {keys[0],
          keys[1],
          keys[2],
          plain_keys,
          letters.hash,
          all_initials.hash,
          content_initials.hash,
          fronts.hash,
          ends.hash,
          initials.hash,
          numbers,
          acronyms,
          short_keys,
          short_words,
          letters.size};
}

}  // namespace stsnn
