#include "notations.h"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <string>
#include <string_view>

#include "analysis.h"

namespace stsnn {
namespace {

// A letter for each class of number: a year, a month and a day of two digits, any day, an hour, a
// time on the 24-hour clock, a mantissa and an exponent. Other letters are those of listed words.
constexpr std::string_view NUMBER_CLASSES = "YmdDHCXn";
// Where two overlap, the earlier here holds.
constexpr std::string_view PATTERNS[] = {"Y-m-d", "Y/m/d", "DoMY", "MtDY", "DMY",
                                         "MDY",   "DoM",   "MtD",  "DM",   "MD",
                                         "HP",    "C",     "Xe-n", "Xe+n", "Xen"};

struct Listed {
  Hash hash;
  char name;  // of its class
  int amount;
};

template <typename Visit>
void for_each_word(std::u32string_view words, Visit visit) {
  for (size_t start = 0; start < words.size();) {
    const size_t end = std::min(words.find(' ', start), words.size());
    visit(words.substr(start, end - start));
    start = end + 1;
  }
}

std::vector<Listed> listed_words() {
  std::vector<Listed> listed;
  const auto add = [&listed](std::u32string_view words, char name, int amount = 0) {
    for_each_word(words, [&](std::u32string_view word) {
      listed.push_back({hash_word(word.data(), word.size()), name, amount});
    });
  };
  int month = 0;
  for (const auto* names : {U"january jan", U"february feb", U"march mar", U"april apr", U"may",
                            U"june jun", U"july jul", U"august aug", U"september sep sept",
                            U"october oct", U"november nov", U"december dec"})
    add(names, 'M', ++month);
  add(U"first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth "
      U"thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth "
      U"thirtieth",
      'O');
  for (const char own : {'-', '/', '+', 'e'}) add(std::u32string(1, own), own);
  add(U"am", 'P');
  add(U"pm", 'P', 720);
  add(U"of", 'o');
  add(U"the", 't');
  add(U"twice thrice", 'T');
  add(U"between", 'B');
  std::sort(listed.begin(), listed.end(), [](auto& a, auto& b) { return a.hash < b.hash; });
  return listed;
}

Listed look_up(Hash hash) {
  static const std::vector<Listed> listed = listed_words();
  // Most words are not listed, and this spares them the search.
  static const auto high_bits = [] {
    std::bitset<1024> bits;
    for (const Listed& own : listed) bits.set(own.hash >> 54U);
    return bits;
  }();
  if (!high_bits[hash >> 54U]) return {hash, ' ', 0};
  const auto found = std::lower_bound(listed.begin(), listed.end(), hash,
                                      [](const Listed& own, Hash key) { return own.hash < key; });
  return found != listed.end() && found->hash == hash ? *found : Listed{hash, ' ', 0};
}

// Each unit's hash, plus a bit for each capital.
std::vector<Hash> cased_units() {
  std::vector<Hash> units;
  for_each_word(
      U"Kb Mb Gb Tb Pb Kib Mib Gib Tib kBps KBps MBps GBps TBps Bps mW mWh mV mA mJ mN mHz mPa meV "
      U"m\u03a9 mS mM Mm nM Nm pA",
      [&units](std::u32string_view unit) {
        Hash sum = 0;
        for (size_t at = 0; at < unit.size(); ++at) {
          const bool is_capital = unit[at] < 'a' || unit[at] > 'z';
          sum += (unit[at] + (is_capital ? 32 : 0)) * position_key(at) + (Hash{is_capital} << at);
        }
        units.push_back(sum);
      });
  return units;
}

char32_t before(const SplitText& text, const Numeral& own, int steps) {
  return text.character_at(text.words[own.place].first_code - steps);
}

void combine(Token& token, Hash key) {
  token.key = key;
  token.flags = (token.flags & ~spelling::LOOSE_NUMBER) | spelling::COMBINED;
}

bool is_group(const SplitText& text, const Numeral& own) {
  const bool is_dotted =
      own.points == 2 && own.digits == 10 && own.decimals == 7 + 4 && before(text, own, -3) == '.';
  return own.is_unsigned() && own.colons == 0 && (own.points == 0 || is_dotted);
}

bool continues_phone(const SplitText& text, const Numeral& last, const Numeral& own) {
  const int gap = text.words[own.place].first_code - text.words[last.place].end_code;
  const char32_t mark = before(text, own, 1);
  const char32_t earlier = before(text, own, 2);
  const bool is_spaced = mark == ' ' || mark == '-';
  if (gap == 1) return is_spaced || mark == '(' || mark == ')';
  return gap == 2 &&
         ((earlier == ')' && is_spaced) || (mark == '(' && (earlier == ' ' || earlier == '-')));
}

// Groups of 3, 3 and 4 digits, perhaps after a 1; or any after a plus or a leading zero.
bool is_phone(const SplitText& text, const Numeral* first, const Numeral* end, int total) {
  if (total < 10 || total > 15) return false;
  if (end - first == 1) return true;
  if (std::all_of(first, end, [](const Numeral& own) { return own.whole % 10 == 0; })) return false;
  const bool ends_american =
      end - first >= 3 && end[-3].digits == 3 && end[-2].digits == 3 && end[-1].digits == 4;
  const char32_t earlier = before(text, *first, 2);
  const bool has_plus =
      before(text, *first, 1) == '+' && (earlier == ' ' || earlier == '(' || earlier == ':');
  return (ends_american && (total == 10 || (total == 11 && first->whole == 1))) ||
         (has_plus && first->digits <= 3) || (first->has_zero && total <= 11);
}

// What a pattern sees of a word.
struct Cell {
  [[nodiscard]] bool is(char wanted) const {
    const size_t bit = NUMBER_CLASSES.find(wanted);
    return bit == std::string_view::npos ? name == wanted : ((classes >> bit) & 1U) != 0;
  }

  char name = ' ';
  unsigned classes = 0;
  int64_t amount = 0;
  int64_t minutes = 0;
};

Cell cell_of(const SplitText& text, const Numeral& own, Flags flags) {
  Cell cell;
  if (!own.is_alone || own.is_odd || own.is_phone) return cell;
  const int digits = own.digits;
  const int marks = own.points + own.colons;
  const bool is_word = digits == 0 && own.value == std::floor(own.value);
  const int64_t amount = cell.amount = is_word ? std::llrint(std::clamp(own.value, 0.0, 9999.0))
                                               : std::min<int64_t>(own.whole, 9999);
  const bool is_whole = own.is_unsigned() && marks == 0;
  const bool is_short = is_whole && digits <= 2;
  const bool is_ordinal = own.is_ordinal && !own.is_negative && marks == 0;
  const bool is_day = amount >= 1 && amount <= 31;
  const bool names_day =
      is_word && !has(flags, spelling::LOOSE_NUMBER) && listed_class(text, own.place) != 'T';
  const bool is_clock = own.is_unsigned() && marks == 1 && own.decimals == 2 && digits >= 3 &&
                        digits <= 4 && amount % 100 < 60;
  const int64_t hours = is_clock ? amount / 100 : amount;
  cell.minutes = hours * 60 + (is_clock ? amount % 100 : 0);
  const char32_t mark = before(text, own, 1);
  const bool classes[] = {
      is_whole && digits == 4 && amount >= 1000 && amount < 3000,
      is_whole && digits == 2 && is_day && amount <= 12,
      is_whole && digits == 2 && is_day,
      (is_short || is_ordinal || names_day) && is_day,
      (is_short || is_clock || is_word) && hours >= 1 && hours <= 12,
      is_clock && digits == 4 && own.colons == 1 && hours < 24 && (hours < 10 || hours > 12),
      digits - own.decimals == 1 && own.colons == 0 && marks <= 1 && !own.is_ordinal &&
          !own.has_zero && own.whole > 0 &&
          text.character_at(text.words[own.place].end_code) == 'e',
      is_short && (mark == 'e' || mark == '-' || mark == '+'),
  };
  for (unsigned bit = 0; bit < std::size(classes); ++bit)
    cell.classes |= static_cast<unsigned>(classes[bit]) << bit;
  return cell;
}

struct Match {
  size_t rank;  // of its pattern
  size_t first;
  size_t own;  // the word that takes the key
  Hash key;    // or 0, for an exponent that is too large
};

Hash key_of(std::string_view pattern, const Cell* cells, size_t own, const Numeral& numeral) {
  int64_t sum = 0;
  for (size_t at = 0; at < pattern.size(); ++at) {
    const char name = pattern[at];
    const int weight = name == 'M' || name == 'm' ? 100 : name == 'H' || name == 'C' ? 0 : 1;
    if (name != 'X') sum += cells[at].amount * (name == 'Y' ? 10000 : weight);
  }
  if (pattern[own] == 'H') return (scramble(2 * (sum + cells[own].minutes % 720) + 1) | 1U) + 100;
  if (pattern[own] == 'C') return (scramble(2 * cells[own].minutes + 1) | 1U) + 100;
  if (pattern[own] != 'X') return (scramble(2 * sum) | 1U) + 100;
  const int64_t shift = (pattern[2] == '-' ? -sum : sum) - numeral.decimals;
  if (std::abs(shift) > 18) return 0;
  const double value = static_cast<double>(numeral.whole) *
                       static_cast<double>(power_of_ten(shift)) /
                       static_cast<double>(power_of_ten(-shift));
  return exact_key(numeral.is_negative ? -value : value);
}

}  // namespace

char listed_class(const SplitText& text, size_t word) {
  return look_up(text.words[word].hash).name;
}

Hash case_mark(const SplitText& text, size_t word) {
  static const std::vector<Hash> units = cased_units();
  const Hash cases = text.capitals_of(word);
  const bool is_listed =
      cases != 0 && std::count(units.begin(), units.end(), text.words[word].hash + cases) > 0;
  return is_listed ? 2 * cases : 0;
}

void read_phones(const SplitText& text, std::vector<Numeral>& numerals, Token* tokens) {
  Numeral* const all_end = numerals.data() + numerals.size();
  for (Numeral *first = numerals.data(), *end = nullptr; first != all_end; first = end) {
    end = first + 1;
    if (!is_group(text, *first)) continue;
    int total = first->digits;
    for (; end != all_end && is_group(text, *end) && continues_phone(text, end[-1], *end); ++end)
      total += end->digits;
    if (!is_phone(text, first, end, total)) continue;
    int64_t whole = 0;
    for (Numeral* own = first; own != end; ++own) {
      whole = whole * power_of_ten(own->digits) + own->whole;
      own->is_phone = true;
    }
    const bool in_brackets = end - first > 1 && first->place > 0 &&
                             before(text, *first, 1) == '(' &&
                             (before(text, first[1], 1) == ')' || before(text, first[1], 2) == ')');
    for (size_t at = first->place - (in_brackets ? 1 : 0); at < end[-1].place; ++at)
      tokens[at].flags |= spelling::SKIPPED;
    const Hash zeros = first->has_zero || first->whole == 0 ? total : 0;
    combine(tokens[end[-1].place], number_key(static_cast<double>(whole)) + 4 * zeros);
  }
}

void read_patterns(const SplitText& text, const std::vector<Numeral>& numerals, Token* tokens) {
  std::vector<Match> matches;
  for (size_t row = 0; row < numerals.size(); ++row) {
    const Numeral& own = numerals[row];
    Cell cells[8];  // from 3 words before it
    cells[3] = cell_of(text, own, tokens[own.place].flags);
    if (cells[3].classes == 0) continue;
    bool is_near_listed = false;
    for (size_t at = 3 - std::min<size_t>(3, own.place); at < 8; ++at) {
      if (at == 3 || own.place + at - 3 >= text.word_count) continue;
      const Listed listed = look_up(text.words[own.place + at - 3].hash);
      cells[at] = {listed.name, 0, listed.amount, 0};
      is_near_listed = is_near_listed || listed.name != ' ';
    }
    if (!is_near_listed && !cells[3].is('C')) continue;
    for (size_t near = row - std::min<size_t>(row, 3); near < numerals.size(); ++near) {
      const size_t place = numerals[near].place;
      if (place > own.place + 4) break;
      if (near != row && place + 3 >= own.place)
        cells[place + 3 - own.place] = cell_of(text, numerals[near], tokens[place].flags);
    }
    for (size_t rank = 0; rank < std::size(PATTERNS); ++rank) {
      const std::string_view pattern = PATTERNS[rank];
      const size_t year = pattern.find('Y');
      const size_t key_at = year < pattern.size() ? year : pattern.find_first_of("DHCX");
      const Cell* first = cells + 3 - key_at;
      if (std::equal(pattern.begin(), pattern.end(), first,
                     [](char name, const Cell& cell) { return cell.is(name); })) {
        matches.push_back(
            {rank, own.place - key_at, own.place, key_of(pattern, first, key_at, own)});
        break;
      }
    }
  }

  // A word goes to the first pattern that wants it, and then to the first in the text.
  const auto end_of = [](const Match& match) { return match.first + PATTERNS[match.rank].size(); };
  for (size_t row = 0; row < matches.size(); ++row) {
    const Match& own = matches[row];
    bool holds = own.key != 0;
    for (size_t near = row - std::min<size_t>(row, 7); near < std::min(row + 8, matches.size());
         ++near) {
      const Match& other = matches[near];
      const bool is_earlier = other.rank < own.rank || (other.rank == own.rank && near < row);
      holds = holds && !(is_earlier && other.first < end_of(own) && own.first < end_of(other));
    }
    if (!holds) continue;
    combine(tokens[own.own], own.key);
    for (size_t at = own.first; at < end_of(own); ++at)
      tokens[at].flags |= at == own.own ? 0U : spelling::SKIPPED;
  }
}

}  // namespace stsnn
