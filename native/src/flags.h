// The meaning of the bits that tables store: stsnn/tables/cue_flags.py and spelling_flags.py.
#pragma once

#include <cstddef>
#include <cstdint>

namespace stsnn {

using Flags = uint32_t;

constexpr bool has(Flags flags, Flags any_of) { return (flags & any_of) != 0; }

namespace cue {
enum : Flags {
  NEGATOR = 1U << 0U,
  NEGATIVE = 1U << 1U,
  DIGITS = 1U << 2U,
  NUMBER_WORD = 1U << 3U,
  SCALE = 1U << 4U,
  AND = 1U << 5U,
  SYMMETRIC = 1U << 6U,
  FUNCTION = 1U << 7U,
  BE = 1U << 8U,
  BY = 1U << 9U,
  PARTICIPLE = 1U << 10U,
  HAS_ANTONYM = 1U << 11U,
  NUMBER = DIGITS | NUMBER_WORD | SCALE,
};
}  // namespace cue

namespace spelling {
enum : Flags {
  WORD = 1U << 0U,
  SHORT = 1U << 1U,
  INITIALS = 1U << 2U,
  NAME = 1U << 3U,
  UNIT = 1U << 4U,
  DECISIVE = 1U << 5U,
  PREPOSITION = 1U << 6U,
  ARTICLE = 1U << 7U,
  FUNCTION = 1U << 8U,
  OPENER = 1U << 9U,
  ACCENTED = 1U << 10U,
  SIGN = 1U << 11U,
  SOFT_SIGN = 1U << 12U,
  QUESTION_MARK = 1U << 13U,
  LETTER = 1U << 14U,
  LOOSE_NUMBER = 1U << 15U,
  UNKNOWN = 1U << 16U,
  NUMBER = 1U << 17U,
  MARKED = 1U << 18U,
  EXACT = 1U << 19U,
  SKIPPED = 1U << 20U,
  LONG_FORM = 1U << 21U,
  ASKS = 1U << 22U,
  SOLID = 1U << 23U,
  AFTER_NAME = 1U << 24U,
  LEAD_IN = 1U << 25U,
  // See stsnn/equivalence/word_flags.py. A word has the first four, and a token the others instead.
  PAST = 1U << 26U,
  FUTURE = 1U << 27U,
  FILLER = 1U << 28U,
  NAME_PART = 1U << 29U,
  CAPITAL = 1U << 26U,
  AS_LETTERS = 1U << 27U,
  BEFORE_COMMA = 1U << 28U,
  ENDS_IN_ING = 1U << 29U,
  COMBINED = 1U << 30U,
  NOT_STORED = COMBINED | UNKNOWN | NUMBER | MARKED | EXACT | SKIPPED | LONG_FORM | ASKS,
};
}  // namespace spelling

}  // namespace stsnn
