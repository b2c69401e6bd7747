#include "tokenizer.h"

#include <algorithm>
#include <cstring>

#include "utf8.h"

namespace stsnn {
namespace {

constexpr Code CODE_POINT = (1U << 21U) - 1;
constexpr Code SPACE = 1U << 21U;
constexpr Code PUNCTUATION = 2U << 21U;
constexpr Code SYMBOL = 3U << 21U;
constexpr Code DIGIT = 4U << 21U;
constexpr Code LETTER = 5U << 21U;
constexpr Code CAPITAL = 6U << 21U;
constexpr size_t MARGIN = 8;  // spaces on both sides, so that no rule needs to check for the ends

enum Role : uint8_t {
  KEPT = 1,     // a mark that is a character of its word
  DROPPED = 2,  // a mark inside a word that its spelling leaves out
  SIGN = 4,     // a mark that is a word
  BREAK = 8,    // a new word starts here
  NOT = 16,     // the apostrophe of n't, which is read as an o
  MINUS = 32,   // a hyphen that ends a word, which is read as a minus sign
};

constexpr Code mark(char32_t character) { return PUNCTUATION | character; }
constexpr bool is_wordy(Code code) { return code >= DIGIT; }
constexpr bool is_letter(Code code) { return code >= LETTER; }
constexpr bool is_digit(Code code) { return code >= DIGIT && code < LETTER; }

bool spells(const Code* codes, std::u32string_view ending) {
  for (const char32_t letter : ending) {
    if (*codes++ != (LETTER | letter)) return false;
  }
  return !is_wordy(*codes);
}

Code unpacked(int32_t stored, char32_t code_point) {
  auto code = static_cast<Code>(stored);
  if (code != 0 && (code & CODE_POINT) == 0) code += code_point;
  return code;
}

// For a hyphen between a letter and a digit: 1e-5, UTC-5, x-10, k-1; not F-16.
bool is_minus(const Code* code) {
  const auto is = [code](int at, char32_t letter) { return code[at] == (LETTER | letter); };
  const auto is_variable = [&is](int at) { return is(at, 'n') || is(at, 'x') || is(at, 'y'); };
  if (!is_digit(code[1])) return is_digit(code[-1]) && is_variable(1) && !is_wordy(code[2]);
  static constexpr const char* ZONES[] = {"utc", "gmt", "est", "edt", "cst", "cdt",
                                          "mst", "mdt", "pst", "pdt", "cet"};
  const bool is_zone = std::any_of(std::begin(ZONES), std::end(ZONES), [&is](const char* zone) {
    return is(-3, zone[0]) && is(-2, zone[1]) && is(-1, zone[2]);
  });
  return (is_zone && !is_letter(code[-4])) || (is_digit(code[-2]) && is(-1, 'e')) ||
         (is_variable(-1) && !is_letter(code[-2])) ||
         (is_letter(code[-1]) && !is_wordy(code[-2]) && !is_wordy(code[2]));
}

bool is_sign(const Code* code) {
  const Code before = code[-1];
  const Code after = code[1];
  const bool in_formula = is_digit(before) || after == mark('(');
  switch (*code) {
    case mark(','): return false;
    case mark('-'):
      return !is_wordy(before) || !is_wordy(after) || (is_digit(before) && is_digit(after)) ||
             (is_letter(before) && is_letter(after) && !is_wordy(code[-2]) && !is_wordy(code[2])) ||
             is_minus(code);
    case mark('.'):
      return (is_wordy(after) && before != mark('.')) || (is_digit(code[-2]) && is_digit(after)) ||
             code[after == mark('.') ? 2 : 1] == mark('/');
    case mark('!'): return in_formula || is_wordy(after) || after == (SYMBOL | U'=');
    case mark('\''): return in_formula;
    case mark('"'):
      return is_digit(before) &&
             std::any_of(code + 1, code + 5, [](Code later) { return later >= PUNCTUATION; });
    default: return *code > mark(0x1F);
  }
}

void break_at_digit(const Code* code, uint8_t* role) {
  if (is_letter(code[-1])) role[0] |= BREAK;
  if (!is_letter(code[1])) return;
  for (const auto* ordinal : {U"st", U"nd", U"rd", U"th"}) {
    if (spells(code + 1, ordinal)) return;
  }
  role[1] |= BREAK;
}

// Copies and hashes the letters and digits that no rule has touched, which is all of most words.
size_t copy_plain(const Code* codes, const uint8_t* roles, char32_t* characters, Hash& hash) {
  Hash sum = 0;
  size_t at = 0;
  for (; at < 32 && is_wordy(codes[at]) && roles[at] == 0; ++at) {
    characters[at] = codes[at] & CODE_POINT;
    sum += characters[at] * quick_position_key(at);
  }
  hash = sum;
  return at;
}

// Without `by_rules`, each mark is a word: that is for a text that has no others.
void collect_words(const Code* codes, const uint8_t* roles, size_t count, bool by_rules,
                   SplitText& result) {
  char32_t* characters = result.characters.data();
  SplitWord* word = result.words.data();
  uint32_t used = 0;
  auto accent = result.marks.cbegin();
  for (size_t at = 0; at < count;) {
    const bool joins = is_wordy(codes[at]) || (roles[at] & KEPT) != 0;
    if (!joins && codes[at] < (by_rules ? SYMBOL : PUNCTUATION) && (roles[at] & SIGN) == 0) {
      ++at;
      continue;
    }
    const uint32_t start = used;
    const size_t first_code = at;
    const bool is_dotted = codes[at + 1] == mark('.');
    const bool opens_with_capital = result.capitals[at] != 0;
    Hash hash = 0;
    Hash marks = 0;
    if (accent == result.marks.cend()) {
      const size_t length = copy_plain(codes + at, roles + at, characters + used, hash);
      at += length;
      used += length;
    }
    while (at == first_code || (joins && (roles[at] & BREAK) == 0 &&
                                (is_wordy(codes[at]) || (roles[at] & (KEPT | DROPPED)) != 0))) {
      if ((roles[at] & DROPPED) == 0) {
        char32_t character = codes[at] & CODE_POINT;
        if (roles[at] >= NOT) character = (roles[at] & NOT) != 0 ? U'o' : U'\u2212';
        hash += character * quick_position_key(used - start);
        for (; accent != result.marks.cend() && accent->code <= at; ++accent) {
          if (accent->code == at) marks += accent->key * quick_position_key((used - start) & 63U);
        }
        characters[used++] = character;
      }
      ++at;
    }
    *word++ = {hash,
               marks,
               static_cast<uint16_t>(start),
               static_cast<uint16_t>(used - start),
               static_cast<uint16_t>(first_code),
               static_cast<uint16_t>(at),
               opens_with_capital,
               result.capitals[at - 1] != 0,
               codes[at] == mark(','),
               is_dotted};
  }
  result.character_count = used;
  result.word_count = word - result.words.data();
}

}  // namespace

char32_t SplitText::character_at(ptrdiff_t place) const {
  const Code code = (codes.data() + MARGIN)[place];
  return code < PUNCTUATION ? U' ' : code & CODE_POINT;
}

unsigned SplitText::capitals_of(size_t word) const {
  unsigned bits = 0;
  for (size_t at = words[word].first_code, letter = 0; at < words[word].end_code && letter < 4;
       ++at) {
    if ((roles[MARGIN + at] & DROPPED) == 0)
      bits |= static_cast<unsigned>(capitals[at]) << letter++;
  }
  return bits;
}

Tokenizer::Tokenizer(const Tensors& tensors)
    : range_starts_(tensors.integers("text.range_starts", 0, 0x110000)),
      range_codes_(
          tensors.integers("text.range_codes", 0, CAPITAL + SPACE, range_starts_.size(), 4)),
      range_marks_(tensors.integers("text.range_marks", 0, INT32_MAX)),
      clitics_(tensors.lines("text.clitics")) {
  require(!range_starts_.empty() && range_starts_[0] == 0 &&
              std::is_sorted(range_starts_.begin(), range_starts_.end()),
          "text.range_starts", "does not rise from 0");
  if (range_marks_.empty()) range_marks_.resize(range_starts_.size());
  require(range_marks_.size() == range_starts_.size(), "text.range_marks", "has the wrong shape");
  clitics_.erase(std::remove(clitics_.begin(), clitics_.end(), U""), clitics_.end());
  for (const auto& clitic : clitics_) require(clitic.size() <= 3, "a clitic", "is too long");
  for (char32_t byte = 0; byte < ascii_codes_.size(); ++byte) {
    ascii_codes_[byte] = unpacked(range_codes_[4 * range_of(byte)], byte);
  }

  auto names = tensors.lines("text.joiners");
  const auto take = [&names](const char32_t* name) {
    const size_t before = names.size();
    names.erase(std::remove(names.begin(), names.end(), name), names.end());
    return names.size() < before;
  };
  rules_ = {take(U"decimal_point"), take(U"minus"),    take(U"clock"),
            take(U"thousands"),     take(U"initials"), take(U"apostrophe"),
            take(U"negation"),      take(U"signs"),    take(U"digit_breaks")};
  take(U"");
  require(names.empty(), "text.joiners", "names a rule that is too new; upgrade stsnn");
}

size_t Tokenizer::range_of(char32_t code_point) const {
  const auto wanted = static_cast<int32_t>(code_point);
  return std::upper_bound(range_starts_.begin(), range_starts_.end(), wanted) -
         range_starts_.begin() - 1;
}

size_t Tokenizer::fold(std::string_view text, Code* codes, SplitText& result) const {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  uint8_t* capitals = result.capitals.data();
  size_t count = 0;
  const auto add = [&](Code code) {
    if (code == 0) return;
    capitals[count] = static_cast<uint8_t>(code >= CAPITAL);
    codes[count++] = code >= CAPITAL ? code - (CAPITAL - LETTER) : code;
  };
  for (size_t at = 0; at < text.size();) {
    if (bytes[at] < 0x80) {
      add(ascii_codes_[bytes[at++]]);
      continue;
    }
    char32_t code_point = 0;
    const size_t size = decode(bytes + at, text.size() - at, code_point);
    if (size == 0) throw TextError("is not UTF-8");
    const size_t range = range_of(code_point);
    for (size_t slot = 0; slot < size; ++slot) {
      add(unpacked(range_codes_[4 * range + slot], code_point));
    }
    if (range_marks_[range] != 0 && count > 0) {
      result.marks.push_back({count - 1, static_cast<Hash>(range_marks_[range])});
    }
    at += size;
  }
  return count;
}

// For a mark before a digit or a letter.
void Tokenizer::join(const Code* code, uint8_t* role) const {
  const Code before = code[-1];
  const bool in_number = is_digit(before) && is_digit(code[1]);
  const bool opens_number = is_digit(code[1]) && (before < PUNCTUATION || before == mark('('));
  bool kept = false;
  bool dropped = false;
  switch (*code) {
    case mark('.'):
      kept = rules_.decimal_point && (in_number || opens_number);
      dropped = rules_.initials && !is_wordy(code[-2]) && is_letter(before) && is_letter(code[1]) &&
                !is_wordy(code[2]);
      break;
    case mark('-'): kept = rules_.minus && opens_number; break;
    case mark(':'): kept = rules_.clock && in_number; break;
    case mark(','):
      dropped = rules_.thousands && in_number && is_digit(code[2]) && is_digit(code[3]) &&
                !is_digit(code[4]);
      break;
    case mark('\''):
      if (!is_letter(code[1])) break;
      kept = rules_.apostrophe && is_wordy(before);
      if (rules_.negation && before == (LETTER | U'n') && spells(code + 1, U"t")) {
        role[-1] |= BREAK;
        role[0] |= NOT | KEPT;
      }
      for (const auto& clitic : clitics_) {
        if (spells(code + 1, clitic)) role[0] |= BREAK | KEPT;
      }
      break;
    default: break;
  }
  if (kept) role[0] |= KEPT;
  if (dropped) role[0] |= DROPPED;
}

void Tokenizer::split(std::string_view text, SplitText& result) const {
  if (text.size() > MAX_TEXT_BYTES) {
    throw TextError("has " + std::to_string(text.size()) + " bytes, over the limit of " +
                    std::to_string(MAX_TEXT_BYTES));
  }
  if (const size_t room = text.size() + 2 * MARGIN; result.codes.size() < room) {
    result.codes.assign(2 * room, SPACE);
    result.roles.resize(2 * room);
    result.capitals.resize(2 * room);
    result.characters.resize(2 * room);
    result.words.resize(2 * room);
  }
  result.marks.clear();
  Code* codes = result.codes.data() + MARGIN;
  uint8_t* roles = result.roles.data() + MARGIN;
  const size_t count = fold(text, codes, result);
  std::fill_n(codes + count, MARGIN, SPACE);
  std::memset(roles, 0, count + MARGIN);

  for (size_t at = 0; at < count; ++at) {
    const Code code = codes[at];
    if (code - PUNCTUATION >= LETTER - PUNCTUATION) continue;  // a space or a letter, in one test
    if (is_digit(code)) {
      if (rules_.digit_breaks) break_at_digit(codes + at, roles + at);
    } else if (code < SYMBOL) {
      if (is_wordy(codes[at + 1])) join(codes + at, roles + at);
      const bool is_joined = (roles[at] & (KEPT | DROPPED)) != 0;
      if (rules_.signs && !is_joined && is_sign(codes + at)) {
        const bool ends_word =
            code == mark('-') && is_wordy((codes + at)[-1]) && !is_wordy(codes[at + 1]);
        roles[at] |= ends_word ? SIGN | MINUS : SIGN;
      }
    }
  }
  collect_words(codes, roles, count, true, result);
  if (result.word_count == 0) collect_words(codes, roles, count, false, result);
  // A silent character, such as a lone accent, is no white space.
  result.is_blank = result.word_count == 0 && count == text.size();
}

}  // namespace stsnn
