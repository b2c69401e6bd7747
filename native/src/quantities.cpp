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

// Takes a number's words one by one. A scale multiplies the words since the last thousands.
class Reader {
 public:
  Reader(Flags cues, double value) : cues_(cues), last_(value), pending_(value) {}

  [[nodiscard]] bool continues(Flags cues, double value, bool follows_and) const {
    const bool is_word = has(cues, cue::NUMBER_WORD);
    if (is_word && has(cues_, cue::SCALE)) return true;
    const bool after_tens = has(cues_, cue::NUMBER_WORD) && last_ >= 20 && value < 10;
    return !follows_and && (has(cues, cue::SCALE) || (is_word && after_tens));
  }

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

Hash number_key(double value) {
  return scramble(static_cast<Hash>(std::llrint(value * 1000) + 1)) | 1U;
}

void read_quantities(const Vocabulary& vocabulary, const Word* words, const char32_t* characters,
                     Token* tokens, size_t count, std::vector<Quantity>& quantities) {
  const auto is_number = [&](size_t at) { return at < count && has(words[at].cues, cue::NUMBER); };
  const auto value_at = [&](size_t at) {
    if (words[at].cues != cue::DIGITS) return vocabulary.values[words[at].cue_row];
    return value_of_digits(characters + tokens[at].start, tokens[at].length, words[at].hash);
  };
  const auto earlier = static_cast<ptrdiff_t>(quantities.size());
  for (size_t first = 0; first < count; ++first) {
    if (!is_number(first)) continue;
    Reader reader(words[first].cues, value_at(first));
    size_t last = first;
    while (last + 1 < count) {
      const bool follows_and = !is_number(last + 1) && has(words[last + 1].cues, cue::AND);
      const size_t next = last + (follows_and ? 2 : 1);
      if (!is_number(next) || !reader.continues(words[next].cues, value_at(next), follows_and))
        break;
      reader.add(words[next].cues, value_at(next));
      last = next;
    }
    const double value = reader.total();
    quantities.push_back({value, words[first].hash});

    // One word keeps its own key if its value would hide a difference: 3.10 and 3.1, 007 and 7.
    const bool has_zero = characters[tokens[first].start] == '0' && tokens[first].length > 1;
    const bool is_plain =
        std::abs(value) < 1e15 && (last > first || (value == std::floor(value) && !has_zero));
    for (size_t at = first; at <= last; ++at) {
      if (is_plain && at > first) tokens[at].flags |= spelling::SKIPPED;
      if (!is_number(at)) continue;
      tokens[at].flags = (tokens[at].flags & ~spelling::UNKNOWN) | spelling::NUMBER;
      if (is_plain) tokens[at].key = number_key(value);
    }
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
