#include "numbers.h"

#include <algorithm>
#include <cmath>

#include "analysis.h"
#include "notations.h"

namespace stsnn {
namespace {

// The words keep their keys if the value would hide a difference: 3.10 and 3.1, 007 and 7, 2:0 and
// 2, or the two ends of "between five hundred and one thousand".
bool is_plain(int version, const SplitText& text, const NumberRun& run, const Numeral* first,
              const Numeral* end) {
  const bool has_and = static_cast<size_t>(end - first) <= run.last - run.first;
  const bool is_hidden = std::any_of(first, end, [&](const Numeral& own) {
    const bool is_time = version == 1 && own.is_alone && own.decimals == 2;
    return own.is_odd || (own.colons > 0 && !is_time) ||
           (has_and && own.place > 0 && listed_class(text, own.place - 1) == 'B') ||
           (version > 1 && own.digits == 0 && listed_class(text, own.place) == 'T');
  });
  const double thousandths = run.value * 1000;
  const bool is_exact = first->is_alone ? run.value == std::floor(run.value) && !first->has_zero
                                        : std::abs(thousandths - std::nearbyint(thousandths)) <=
                                              1e-15 * std::abs(thousandths);
  return std::abs(run.value) < 1e15 && is_exact && !is_hidden;
}

bool is_decimal(const Numeral& own) {
  return own.is_alone && own.points == 1 && own.colons == 0 && !own.is_odd && !own.is_ordinal &&
         own.whole % 10 != 0 && (own.digits - own.decimals == 1 || !own.has_zero);
}

}  // namespace

Numeral::Numeral(const SplitText& text, size_t word, const NumberRun& run)
    : place(word), value(run.value), is_alone(run.first == run.last) {
  const char32_t* characters = &text.characters[text.words[word].start];
  const size_t length = text.words[word].length;
  size_t others = 0;
  for (size_t at = 0; at < std::min<size_t>(length, 15); ++at) {
    const char32_t character = characters[at];
    if (character >= '0' && character <= '9') {
      whole = 10 * whole + (character - U'0');
      decimals += points + colons;
      ++digits;
    }
    points += character == '.' ? 1 : 0;
    colons += character == ':' ? 1 : 0;
    others += character > ':' || character == '\'' ? 1 : 0;
  }
  const auto is_letter = [](char32_t character) { return character >= 'a' && character <= 'z'; };
  is_negative = characters[0] == '-';
  const char32_t opening = characters[is_negative && length > 1 ? 1 : 0];
  has_zero = (opening == '0' || opening == '.') && length > 1;
  is_ordinal = digits > 0 && others == 2 && is_letter(characters[length - 2]) &&
               is_letter(characters[length - 1]);
  is_odd = length > 15 || (others > 0 && others < length && !is_ordinal);
}

Hash number_key(double value) {
  return scramble(static_cast<Hash>(std::llrint(value * 1000) + 1)) | 1U;
}

Hash exact_key(double value) {
  if (value == std::floor(value) && std::abs(value) < 1e15) return number_key(value);
  int exponent = 0;
  const int64_t mantissa = std::llrint(std::frexp(value, &exponent) * 0x1p53);
  return scramble(static_cast<Hash>(mantissa) + (static_cast<Hash>(exponent) << 54U)) | 1U;
}

void read_numbers(int version, const SplitText& text, const std::vector<NumberRun>& runs,
                  Token* tokens, std::vector<Numeral>& numerals) {
  numerals.clear();
  for (const NumberRun& run : runs) {
    const size_t earlier = numerals.size();
    for (size_t at = run.first; at <= run.last; ++at) {
      if (has(tokens[at].flags, spelling::NUMBER)) numerals.emplace_back(text, at, run);
    }
    const Numeral* first = numerals.data() + earlier;
    const Numeral* end = numerals.data() + numerals.size();
    const bool has_value = is_plain(version, text, run, first, end);
    const bool is_ordinal =
        version > 1 && std::any_of(first, end, [&text](const Numeral& own) {
          return own.is_ordinal || (own.digits == 0 && listed_class(text, own.place) == 'O');
        });
    for (const Numeral* own = first; own != end; ++own) {
      Token& token = tokens[own->place];
      if (!own->is_alone) token.flags &= ~spelling::LOOSE_NUMBER;
      if (has_value) token.key = number_key(run.value) + (is_ordinal ? 2 : 0);
      if (has_value && !own->is_alone && own->digits > 0) token.flags |= spelling::COMBINED;
      if (version > 1 && is_decimal(*own)) token.key = exact_key(run.value);
    }
    for (size_t at = run.first + 1; has_value && at <= run.last; ++at)
      tokens[at].flags |= spelling::SKIPPED;
  }
  if (version > 1) {
    read_phones(text, numerals, tokens);
    read_patterns(text, numerals, tokens);
  }
}

}  // namespace stsnn
