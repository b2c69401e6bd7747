#include "respelling.h"

#include <algorithm>
#include <string_view>

namespace stsnn {
namespace {

using Spelled = std::u32string_view;

constexpr size_t MAX_LETTERS = 24;
constexpr size_t MAX_INITIALLED_WORDS = 9;

Spelled spelled(const Side& side, size_t word) {
  return {side.spelled(word), side.tokens[word].length};
}

uint64_t opening_bit(char32_t opening) { return uint64_t{1} << (opening * 0x9E3779B9U >> 26U); }

size_t common_prefix(Spelled first, Spelled second) {
  return std::mismatch(first.begin(), first.end(), second.begin(), second.end()).first -
         first.begin();
}

// 2 or 3 if `word` is as many words run together, and otherwise 0.
size_t joined_words(Spelled word, const Side& other, size_t first) {
  size_t length = other.tokens[first].length;
  for (size_t count = 2; count <= 3 && first + count <= other.size; ++count) {
    length += other.tokens[first + count - 1].length;
    if (length == word.size()) return word == Spelled(other.spelled(first), length) ? count : 0;
  }
  return 0;
}

bool is_typo(Spelled typed, Spelled meant, bool is_name) {
  if (meant.size() < 4) return false;
  const size_t at = common_prefix(typed, meant);
  const auto agree = [&](size_t typed_skip, size_t meant_skip) {
    return typed.substr(std::min(at + typed_skip, typed.size())) ==
           meant.substr(std::min(at + meant_skip, meant.size()));
  };
  if (typed.size() != meant.size())
    return !is_name && (typed.size() > meant.size() ? agree(1, 0) : agree(0, 1));
  const bool swapped = at + 1 < typed.size() && typed[at] == meant[at + 1] &&
                       typed[at + 1] == meant[at] && agree(2, 2);
  return swapped || (!is_name && meant.size() >= 5 && agree(1, 1));
}

bool is_abbreviation(Spelled word, Spelled full) {
  if (word.find_first_of(U"aeiou", common_prefix(word, full)) != Spelled::npos) return false;
  size_t at = 0;
  for (size_t letter = 1; letter < word.size() && at != Spelled::npos; ++letter)
    at = full.find(word[letter], at + 1);
  return at != Spelled::npos;
}

size_t initialled_words(Spelled word, const Side& other, size_t first) {
  size_t used = 0;
  for (size_t at = first; at < std::min(other.size, first + MAX_INITIALLED_WORDS); ++at) {
    if (*other.spelled(at) == word[used]) {
      if (++used == word.size()) return other.is_own[at] != 0 ? at + 1 - first : 0;
    } else if (used == 0 || !has(other.flags[at], spelling::FUNCTION)) {
      break;
    }
  }
  return 0;
}

// The most words from `first` on that are a long form. One must be its text's own.
size_t listed_words(const Listing& listing, const Side& other, size_t first) {
  size_t most = 0;
  for (const LongForm& form : listing.forms) {
    bool fits = form.initial == *other.spelled(first) && first + form.size <= other.size;
    bool is_new = false;
    for (size_t at = 0; fits && at < form.size; ++at) {
      fits = other.words[first + at]->key == form.keys[at];
      is_new = is_new || other.is_own[first + at] != 0;
    }
    if (fits && is_new) most = std::max<size_t>(most, form.size);
  }
  return most;
}

// How many words from `first` on the word stands for, by their letters. Of several rules, the
// earliest here holds.
size_t guessed_words(const Side& own, size_t word, const Side& other, size_t first) {
  using namespace spelling;  // NOLINT(google-build-using-namespace)
  const Flags ours = own.flags[word];
  const Flags theirs = other.flags[first];
  if (has(ours | theirs, COMBINED)) return 0;
  const Spelled letters = spelled(own, word);
  const Spelled full = spelled(other, first);
  if (has(ours, NUMBER) || has(theirs, MARKED) || letters.size() > MAX_LETTERS) return 0;
  const bool is_brief = letters.size() >= 2 && letters.size() <= 6;
  if (is_brief && has(ours, INITIALS)) {
    if (const size_t count = initialled_words(letters, other, first); count > 0) return count;
  }
  if (has(ours, EXACT)) return 0;  // a path or a formula
  if (full.size() < letters.size() && !has(theirs, ARTICLE) && !has(ours, SOLID)) {
    if (const size_t count = joined_words(letters, other, first); count > 0) return count;
  }
  if (!has(ours, SHORT | UNKNOWN) || other.is_own[first] == 0 || full.size() > MAX_LETTERS ||
      !has(theirs, WORD) || has(theirs, EXACT))
    return 0;
  if (full.size() >= letters.size() + 2)
    return is_brief && has(ours, SHORT) && is_abbreviation(letters, full) ? 1 : 0;
  const bool may_be_typo = has(ours, UNKNOWN) && letters.size() <= full.size() + 1;
  return may_be_typo && is_typo(letters, full, has(theirs, NAME)) ? 1 : 0;
}

void find_listed(const Listing& listing, const Side& own, size_t word, const Side& other, Span span,
                 std::vector<Respelling>& found) {
  for (size_t first = span.low; first < static_cast<size_t>(span.high); ++first) {
    if (has(own.flags[word] | other.flags[first], spelling::COMBINED)) continue;
    const bool may_fit = has(listing.initial_bits, initial_bit(*other.spelled(first)));
    size_t count = may_fit ? listed_words(listing, other, first) : 0;
    if (count == 0 && other.initials[first] == own.initials[word])
      count = guessed_words(own, word, other, first);
    if (count > 0) found.push_back({word, first, count});
  }
}

// The short word of an address may be in both texts, if it stands where the long one does:
// St Mary St, St Mary Street.
void find_repeated(const Model& model, const Side& own, size_t word, const Side& other,
                   std::vector<Respelling>& found) {
  using namespace spelling;  // NOLINT(google-build-using-namespace)
  constexpr Flags CONVENTIONAL = WORD | DECISIVE | LONG_FORM;
  if ((own.flags[word] & (CONVENTIONAL | MARKED | COMBINED)) != CONVENTIONAL) return;
  const Span span = span_within(model.settings.respelling_reach, word, own.size, other.size);
  if (word < static_cast<size_t>(span.low) || word >= static_cast<size_t>(span.high) ||
      has(other.flags[word], COMBINED) || other.is_own[word] == 0)
    return;
  const Listing& listing = model.vocabulary.listings[own.words[word]->listing];
  if (const size_t count = listed_words(listing, other, word); count > 0)
    found.push_back({word, word, count});
}

// A name stands for itself without its accents.
void find_unaccented(const Side& own, size_t word, const Side& other, Span span,
                     std::vector<Respelling>& found) {
  for (size_t first = span.low; first < static_cast<size_t>(span.high); ++first) {
    if (other.words[first]->hash == own.words[word]->hash &&
        !has(other.flags[first], spelling::MARKED))
      found.push_back({word, first, 1});
  }
}

}  // namespace

void find_respellings(const Model& model, const Side& own, const Side& other,
                      std::vector<Respelling>& found) {
  found.clear();
  uint64_t their_openings = 0;  // a bit for each, which spares most words the scan below
  for (size_t at = 0; at < other.size; ++at) their_openings |= opening_bit(other.openings[at]);
  for (size_t word = 0; word < own.size; ++word) {
    if (own.is_own[word] == 0) {
      find_repeated(model, own, word, other, found);
      continue;
    }
    const Span span = span_within(model.settings.respelling_reach, word, own.size, other.size);
    if (has(own.flags[word], spelling::MARKED)) {
      if (has(own.flags[word], spelling::ACCENTED)) find_unaccented(own, word, other, span, found);
      continue;
    }
    if (has(own.flags[word], spelling::LONG_FORM)) {
      const Listing& listing = model.vocabulary.listings[own.words[word]->listing];
      find_listed(listing, own, word, other, span, found);
      continue;
    }
    // Most words can only be others run together, so their second character must match as well.
    const bool is_loose =
        has(own.flags[word], spelling::UNKNOWN | spelling::SHORT | spelling::INITIALS);
    if (!is_loose && (their_openings & opening_bit(own.openings[word])) == 0) continue;
    const char32_t* theirs = is_loose ? other.initials.data() : other.openings.data();
    const char32_t ours = is_loose ? own.initials[word] : own.openings[word];
    for (size_t first = span.low; first < static_cast<size_t>(span.high); ++first) {
      if (theirs[first] != ours || other.initials[first] != own.initials[word]) continue;
      if (const size_t count = guessed_words(own, word, other, first); count > 0) {
        found.push_back({word, first, count});
      }
    }
  }
}

}  // namespace stsnn
