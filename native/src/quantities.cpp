#include "quantities.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace stsnn {
namespace {

double value_of_digits(const char32_t* characters, size_t length, Hash hash) {
  const double opaque = static_cast<double>(hash & 0xFFFFFFFFFFFU) + 1e15;
  if (length > 15) return opaque;
  double whole = 0;
  double divisor = 1;
  int points = 0;
  bool met_letter = false;
  for (size_t at = 0; at < length; ++at) {
    const char32_t character = characters[at];
    if (character >= '0' && character <= '9') {
      if (met_letter) return opaque;
      whole = 10 * whole + (character - U'0');
      if (points > 0) divisor *= 10;
    } else if (character == '.' || character == ':') {
      if (++points > 1) return opaque;
    } else if (character > ':' || character == '\'') {
      met_letter = true;
    }
  }
  return (characters[0] == '-' ? -whole : whole) / divisor;
}

bool continues(Flags last_cues, double last, Flags cues, double value, bool follows_and) {
  const bool is_word = has(cues, cue::NUMBER_WORD) && value >= 1;  // a zero would leave no trace
  if (is_word && has(last_cues, cue::SCALE)) return true;
  const bool after_tens = has(last_cues, cue::NUMBER_WORD) && last >= 20 && value < 10;
  return !follows_and && (has(cues, cue::SCALE) || (is_word && after_tens));
}

// Takes a number's words one by one. A scale multiplies the words since the last thousands.
class Reader {
 public:
  Reader(Flags cues, double value) : cues_(cues), last_(value), pending_(value) {}

  void add(Flags cues, double value) {
    if (has(cues, cue::SCALE)) {
      pending_ = std::clamp(pending_ * value, -1e30, 1e30);
    } else if (has(cues_, cue::SCALE) && last_ >= 1000) {
      done_ += pending_;
      pending_ = value;
    } else {
      pending_ += value;
    }
    cues_ = cues;
    last_ = value;
  }

  [[nodiscard]] double total() const { return done_ + pending_; }

 private:
  Flags cues_;
  double last_;
  double pending_;
  double done_ = 0;
};

}  // namespace

void read_quantities(const Vocabulary& vocabulary, const Word* words, const char32_t* characters,
                     Token* tokens, size_t count, std::vector<Quantity>& quantities,
                     std::vector<NumberRun>& runs) {
  const auto is_number = [&](size_t at) { return at < count && has(words[at].cues, cue::NUMBER); };
  const auto value_at = [&](size_t at) {
    if (words[at].cues != cue::DIGITS) return vocabulary.values[words[at].cue_row];
    return value_of_digits(characters + tokens[at].start, tokens[at].length, words[at].hash);
  };
  const auto earlier = static_cast<ptrdiff_t>(quantities.size());
  // The next word of the number, or `count`.
  const auto after = [&](size_t at) {
    const bool follows_and =
        at + 1 < count && !is_number(at + 1) && has(words[at + 1].cues, cue::AND);
    const size_t next = at + (follows_and ? 2 : 1);
    const bool joins = is_number(next) && continues(words[at].cues, value_at(at), words[next].cues,
                                                    value_at(next), follows_and);
    return joins ? next : count;
  };
  // As the first hundred of "one hundred and two hundred" does. After a hundred the next scale
  // must be thousands or more, and after those a smaller one of them.
  const auto is_scale = [&](size_t at) { return has(words[at].cues, cue::SCALE); };
  const auto ends_number = [&](size_t at, size_t next) {
    if (!is_scale(at) || is_scale(next)) return false;
    const bool is_large = value_at(at) >= 1000;
    while (next < count && !(is_scale(next) && (!is_large || value_at(next) >= 1000)))
      next = after(next);
    return next < count && (is_large ? value_at(next) >= value_at(at) : value_at(next) < 1000);
  };
  runs.clear();
  for (size_t first = 0; first < count; ++first) {
    if (!is_number(first)) continue;
    Reader reader(words[first].cues, value_at(first));
    size_t last = first;
    while (true) {
      tokens[last].flags = (tokens[last].flags & ~spelling::UNKNOWN) | spelling::NUMBER;
      const size_t next = after(last);
      if (next == count || ends_number(last, next)) break;
      reader.add(words[next].cues, value_at(next));
      last = next;
    }
    quantities.push_back({reader.total(), words[first].hash});
    runs.push_back({first, last, reader.total()});
    first = last;
  }

  const auto fields = [](const Quantity& quantity) {
    return std::tie(quantity.value, quantity.first_word);
  };
  std::sort(quantities.begin() + earlier, quantities.end(),
            [&](const Quantity& a, const Quantity& b) { return fields(a) < fields(b); });
  quantities.erase(
      std::unique(quantities.begin() + earlier, quantities.end(),
                  [&](const Quantity& a, const Quantity& b) { return fields(a) == fields(b); }),
      quantities.end());
}

}  // namespace stsnn
