#include "words.h"

#include <algorithm>
#include <cmath>

namespace stsnn {
namespace {

using Letters = std::u32string_view;
using Lacks = std::array<float, kMostWords>;

constexpr size_t kLongest = 160;
constexpr float kAsFiller = 0.2F, kAsPart = 0.15F, kAsAcronym = 0.3F, kAsPrefix = 0.2F,
                kAsInitial = 0.5F;

bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }
bool is_letter(char byte) { return byte >= 'a' && byte <= 'z'; }
bool is_in_word(char byte) { return is_letter(byte) || is_digit(byte); }
bool is_space(char byte) { return (byte >= '\t' && byte <= '\r') || (byte >= 28 && byte <= ' '); }

// In lower case, with single spaces, and without apostrophes and the stops that follow no digit
std::string without_marks(std::string_view text) {
  std::string kept;
  kept.reserve(text.size());
  char last = ' ';
  for (char byte : text) {
    if (is_space(byte)) byte = ' ';
    if (byte >= 'A' && byte <= 'Z') byte = static_cast<char>(byte + ('a' - 'A'));
    if (byte != '\'' && (byte != '.' || is_digit(last)) && (byte != ' ' || last != ' '))
      kept.push_back(byte);
    last = byte;
  }
  return kept;
}

// The space in "j k"
bool parts_initials(std::string_view text, size_t at) {
  const auto goes_on = [&](size_t place) {
    return place < text.size() && (is_in_word(text[place]) || text[place] == '_');
  };
  return text[at] == ' ' && at > 0 && at + 1 < text.size() && is_letter(text[at - 1]) &&
         is_letter(text[at + 1]) && !goes_on(at - 2) && !goes_on(at + 2);
}

size_t common_prefix(Letters first, Letters second) {
  const auto ends = std::mismatch(first.begin(), first.end(), second.begin(), second.end());
  return static_cast<size_t>(ends.first - first.begin());
}

// The length of the longest common subsequence, by Hyyro's bit vectors: 64 letters at a time.
size_t common_letters(Letters first, Letters second) {
  std::string carries(first.size() > 64 ? second.size() : 0, 0);
  size_t common = 0;
  for (size_t start = 0; start < first.size(); start += 64) {
    const Letters part = first.substr(start, 64);
    uint64_t places[128];  // of each ASCII letter
    for (const char32_t letter : second) places[letter % 128] = 0;
    for (const char32_t letter : part) places[letter % 128] = 0;
    for (size_t at = 0; at < part.size(); ++at)
      places[part[at] % 128] |= uint64_t{part[at] < 128 ? 1U : 0U} << at;
    uint64_t open = ~uint64_t{0};
    for (size_t turn = 0; turn < second.size(); ++turn) {
      uint64_t equal = second[turn] < 128 ? places[second[turn]] : 0;
      for (size_t at = 0; second[turn] >= 128 && at < part.size(); ++at)
        equal |= uint64_t{part[at] == second[turn] ? 1U : 0U} << at;
      const uint64_t taken = open & equal;
      uint64_t sum = open + taken;
      if (!carries.empty()) {
        const bool overflows = sum < open;
        const bool is_carried = carries[turn] != 0;
        sum += is_carried ? 1 : 0;
        carries[turn] = overflows || (is_carried && sum == 0) ? 1 : 0;
      }
      open = sum | (open - taken);
    }
    common += static_cast<size_t>(__builtin_popcountll(~open));
  }
  return common;
}

float indel_similarity(Letters first, Letters second) {
  if (first == second) return 1;
  return static_cast<float>(2 * common_letters(first, second)) /
         static_cast<float>(first.size() + second.size());
}

// How much of a word is lacking where the other text has this one, as a typo or a short form
float lack_beside(Letters word, Letters other) {
  const size_t shorter = std::min(word.size(), other.size());
  const float as_short = shorter > 2 ? kAsPrefix : kAsInitial;
  const float as_typo = std::max(2.2F * (1 - indel_similarity(word, other)) - 0.1F, 0.05F);
  return std::min(as_typo, common_prefix(word, other) == shorter ? as_short : 1);
}

Lacking summarised(const Spelling& text, const Lacks& lacks) {
  enum Place : uint8_t { SHARE, COUNT, RAREST, IN_QUALIFIER, FIRST, LAST, NUMERAL, SHORT };
  Lacking found{};
  float weights = 0;
  bool is_first = true;
  for (size_t at = 0; at < text.count; ++at) {
    const Spelling::Word& word = text.words[at];
    const float lack = lacks[at] * (word.is_filler ? kAsFiller : 1);
    const float weight = word.is_filler ? 0 : word.weight;
    const auto raise = [&](Place place, float value) {
      found[place] = std::max(found[place], value);
    };
    weights += weight;
    found[SHARE] += weight * lack;
    found[COUNT] += lack;
    if (at >= text.named) {
      raise(IN_QUALIFIER, lack);
    } else if (!word.is_filler) {
      raise(RAREST, weight * lack);
      if (is_first) found[FIRST] = lack;
      found[LAST] = lack;
      is_first = false;
    }
    if (word.is_numeral) raise(NUMERAL, lack);
    if (!word.is_filler && word.letters.size() < 3) raise(SHORT, lack);
  }
  found[SHARE] /= weights + 0.05F;
  found[COUNT] = std::log(1 + found[COUNT]);
  return found;
}

}  // namespace

PlainWords plain_words_of_ascii(std::string_view text) {
  const std::string kept = without_marks(text.substr(0, kLongest));
  PlainWords plain;
  plain.spaced.reserve(kept.size() + 1);
  size_t count = 0;
  size_t start = 0;
  bool in_name = true;
  for (size_t at = 0; at <= kept.size() && count < kMostWords; ++at) {
    const char byte = at < kept.size() ? kept[at] : ' ';
    if (is_in_word(byte)) plain.spaced.push_back(byte);
    if (is_in_word(byte) || (at < kept.size() && parts_initials(kept, at))) continue;
    if (const auto word = std::string_view(plain.spaced).substr(start); !word.empty()) {
      if (std::any_of(word.begin(), word.end(), is_digit) ||
          word.find_first_not_of("ivx") == std::string_view::npos)
        plain.numerals |= 1U << count;
      ++count;
      plain.named += in_name ? 1 : 0;
      plain.spaced.push_back(' ');
      start = plain.spaced.size();
    }
    in_name = in_name && (at == 0 || (byte != '(' && byte != ','));
  }
  return plain;
}

void append_characters(std::string_view text, std::u32string& characters) {
  for (const char byte : text) {
    const auto code = static_cast<uint8_t>(byte);
    if (code < 0x80) {
      characters.push_back(code);
    } else if (code >= 0xC0) {
      characters.push_back(code & (code < 0xE0 ? 0x1FU : 0x0FU));
    } else if (!characters.empty()) {
      characters.back() = characters.back() << 6U | (code & 0x3FU);
    }
  }
}

void Spelling::read(const PlainWords& plain, const std::vector<Term>& fillers) {
  letters.clear();
  letters.reserve(plain.spaced.size());  // so that the words' views stay valid
  initials.clear();
  named = plain.named;
  name_length = 0;
  std::string_view rest = plain.spaced;
  for (count = 0; count < kMostWords && !rest.empty(); ++count) {
    const std::string_view word = rest.substr(0, rest.find(' '));
    rest.remove_prefix(std::min(rest.size(), word.size() + 1));
    const size_t start = letters.size();
    append_characters(word, letters);
    if (letters.size() == start) break;
    const Term own = term(kind::WORD, word);
    words[count] = {Letters(letters).substr(start), own, 0, (plain.numerals >> count & 1U) != 0,
                    std::binary_search(fillers.begin(), fillers.end(), own)};
    initials.push_back(letters[start]);
    if (count < named) name_length = letters.size();
  }
}

Likeness likeness(const Spelling& first, const Spelling& second) {
  const size_t shorter = std::max<size_t>(std::min(first.letters.size(), second.letters.size()), 1);
  const float whole = indel_similarity(first.letters, second.letters);
  const bool are_names =
      first.name_length == first.letters.size() && second.name_length == second.letters.size();
  return {whole, are_names ? whole : indel_similarity(first.name(), second.name()),
          first.name() == second.name() ? 1.0F : 0.0F,
          static_cast<float>(common_prefix(first.letters, second.letters)) /
              static_cast<float>(shorter)};
}

std::array<Lacking, 2> lacking_words(const Spelling& first, const Spelling& second) {
  const Spelling* texts[] = {&first, &second};
  Lacks lacks[2];  // a word that the other text has stays at 0
  for (Lacks& own : lacks) own.fill(1);
  for (size_t one = 0; one < first.count; ++one) {
    for (size_t other = 0; other < second.count; ++other) {
      if (first.words[one].term == second.words[other].term &&
          first.words[one].letters == second.words[other].letters)
        lacks[0][one] = lacks[1][other] = 0;
    }
  }
  const auto lower = [&](size_t side, size_t at, float most) {
    lacks[side][at] = std::min(lacks[side][at], most);
  };
  for (const size_t side : {0, 1}) {
    const Spelling& other = *texts[1 - side];
    for (size_t at = 0; at < texts[side]->count; ++at) {
      const Spelling::Word& word = texts[side]->words[at];
      const size_t length = word.letters.size();
      if (lacks[side][at] == 0) continue;
      if (length > 3 && !word.is_numeral && other.letters.find(word.letters) != Letters::npos)
        lower(side, at, kAsPart);
      const size_t start = length > 1 ? other.initials.find(word.letters) : Letters::npos;
      if (start == Letters::npos) continue;
      lower(side, at, kAsAcronym);
      for (size_t turn = 0; turn < length; ++turn) lower(1 - side, start + turn, kAsAcronym);
    }
  }
  for (size_t one = 0; one < first.count; ++one) {
    const Spelling::Word& ours = first.words[one];
    for (size_t other = 0; lacks[0][one] > 0 && other < second.count; ++other) {
      const Spelling::Word& theirs = second.words[other];
      // A typo seldom changes both a word's first letter and its last.
      if ((ours.letters.front() != theirs.letters.front() &&
           ours.letters.back() != theirs.letters.back()) ||
          lacks[1][other] == 0)
        continue;
      const float lack = lack_beside(ours.letters, theirs.letters);
      if (!ours.is_numeral) lower(0, one, lack);
      if (!theirs.is_numeral) lower(1, other, lack);
    }
  }
  return {summarised(first, lacks[0]), summarised(second, lacks[1])};
}

}  // namespace stsnn
