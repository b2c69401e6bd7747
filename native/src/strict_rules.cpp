// The hard rules that "equivalence-2" adds, as in stsnn/equivalence/strict_rules.py.
#include <algorithm>

#include "equivalence.h"

namespace stsnn {
namespace {

using namespace spelling;  // NOLINT(google-build-using-namespace)

// These give 0 beyond either end of the text.
Flags flags_at(const Side& side, int32_t at) {
  return at >= 0 && static_cast<size_t>(at) < side.size ? side.flags[at] : 0;
}
bool is_be(const Side& side, int32_t at) {
  return at >= 0 && has(side.cues[at], cue::BE) && !has(side.flags[at], LONG_FORM);
}

// A light word has both FILLER and NAME_PART in the table, and is filler before a preposition.
Flags stored_at(const Side& side, size_t at) {
  constexpr Flags LIGHT = FILLER | NAME_PART;
  const Flags stored = side.words[at]->flags;
  if ((stored & LIGHT) != LIGHT) return stored;
  return stored ^
         (has(flags_at(side, static_cast<int32_t>(at) + 1), PREPOSITION) ? NAME_PART : LIGHT);
}

// The lowest level among the synonyms marks a particle that adds nothing to its verb: cut up.
bool completes(const Model& model, const Side& side, int32_t at) {
  if (at == 0 || has(flags_at(side, at + 1), PREPOSITION)) return false;
  const float level =
      model.vocabulary.synonyms.level(side.words[at]->lemma, side.words[at - 1]->lemma);
  return level > 0 && level < 1.5F / 255;
}

Flags time_of(const Side& side, int32_t at) {
  const Flags stored = side.words[at]->flags;
  const bool is_auxiliary = has(stored, FILLER);
  if (has(stored, PAST)) {
    const bool is_governed = is_be(side, at - 1) || has(flags_at(side, at - 1), ARTICLE) ||
                             (is_be(side, at - 2) && has(side.cues[at - 1], cue::FUNCTION));
    const bool is_request = has(stored, FUTURE) && has(side.flags[at], ASKS);
    return (is_governed && !is_auxiliary) || is_request ? 0U : PAST;
  }
  const bool has_infinitive =
      has(flags_at(side, at + 1), PREPOSITION) && !has(flags_at(side, at + 2), ARTICLE | NAME);
  return is_auxiliary || has_infinitive ? stored & FUTURE : 0U;
}

}  // namespace

void Equivalence::read_words(const Model& model, const Pair& pair, size_t side) {
  const Side& own = pair.sides[side];
  const Flags passed = pair.passed_over();
  const auto size = static_cast<int32_t>(own.size);
  auto& places = places_[side];
  for (int32_t at = 0; at < size; ++at) {
    if (has(own.flags[at], passed)) continue;
    Place& place = places[at];
    const bool is_filler = (has(stored_at(own, at), FILLER) && !has(own.flags[at], AS_LETTERS)) ||
                           (place.is_left_over() && completes(model, own, at));
    place.time = time_of(own, at);
    place.is_content = !is_filler && place.time != FUTURE;
    place.is_capitalised = place.is_content && has(own.flags[at], CAPITAL);
    place.turns_back = place.is_linked() && place.after >= 0 && places[place.after].is_linked() &&
                       places[place.after].match < place.match;
  }
  if (size > 0 && (size == 1 || !places[1].is_capitalised)) places[0].is_capitalised = false;
  for (int32_t at = 1; at < size; ++at) {
    const Place& before = places[at - 1];
    const bool is_proper = before.is_capitalised || has(own.flags[at - 1], NAME | UNKNOWN);
    places[at].ends_name = has(stored_at(own, at), NAME_PART) && before.is_content &&
                           (is_proper || !has(flags_at(own, at - 2), ARTICLE));
  }
}

void Equivalence::read(const Model& model, const Pair& pair) {
  for (const size_t side : {0, 1}) read_words(model, pair, side);
  bool may_be_inverted = true;
  size_t commas = 0;
  for (const size_t side : {0, 1}) {
    size_t turns = 0;
    spare_times_[side] = 0;
    spare_words_[side] = 0;
    for (size_t at = 0; at < places_[side].size(); ++at) {
      const Place& place = places_[side][at];
      spare_times_[side] |= unmatched_time(side, place);
      spare_words_[side] += static_cast<size_t>(place.is_left_over() && place.is_content);
      turns += static_cast<size_t>(place.turns_back);
      commas +=
          static_cast<size_t>(place.turns_back && has(pair.sides[side].flags[at], BEFORE_COMMA));
      may_be_inverted = may_be_inverted && !place.is_left_over();
    }
    may_be_inverted = may_be_inverted && turns == 1;
  }
  is_inverted_ = may_be_inverted && commas == 1;
}

Flags Equivalence::unmatched_time(size_t side, const Place& place) const {
  return place.match >= 0 && places_[1 - side][place.match].time == place.time ? 0 : place.time;
}

bool Equivalence::changes_tense(const Pair& pair, size_t side, size_t word,
                                const Change& change) const {
  const Place& place = places_[side][word];
  if (place.time == 0) return false;
  if ((place.is_left_over() || change.is_moved) &&
      has(unmatched_time(side, place), ~spare_times_[1 - side]))
    return true;
  if (change.is_moved && change.new_neighbours == 2 && !place.is_content) return true;
  if (!change.same_lemma) return false;
  const Side& other = pair.sides[1 - side];
  Flags times = other.words[place.partner]->flags;
  for (int32_t at = std::max(place.partner - 2, 0); at < place.partner; ++at) {
    if (has(stored_at(other, at), FILLER)) times |= places_[1 - side][at].time;
  }
  return !has(times, place.time);
}

bool Equivalence::changes_number(const Pair& pair, size_t side, size_t word,
                                 const Change& change) const {
  if (!change.same_lemma) return false;
  const Side& own = pair.sides[side];
  const Side& other = pair.sides[1 - side];
  const int32_t partner = places_[side][word].partner;
  const auto key_before = [&](const Side& text, size_t at) {
    return at == 0 || has(text.flags[at - 1], pair.passed_over()) ? 0 : text.keys[at - 1];
  };
  return key_before(own, word) == key_before(other, partner) &&
         !has(stored_at(own, word) | stored_at(other, partner), PAST | FILLER) &&
         !has(own.flags[word] | other.flags[partner], ENDS_IN_ING);
}

bool Equivalence::changes_name(const Model& model, const Pair& pair, size_t side, size_t word,
                               const Change& change) const {
  const auto& places = places_[side];
  const Place& place = places[word];
  if (!place.is_left_over()) return false;
  if (word + 1 < places.size() && places[word + 1].ends_name) return true;
  if (place.partner < 0) return false;
  return (place.is_capitalised && places_[1 - side][place.partner].is_capitalised &&
          change.synonymy < model.settings.least_synonymy) ||
         (place.ends_name && has(stored_at(pair.sides[1 - side], place.partner), NAME_PART));
}

bool Equivalence::trades_names(const Pair& pair, size_t side, size_t word) const {
  const auto& places = places_[side];
  const Place& place = places[word];
  const auto is_name = [&](size_t at) {
    return places[at].is_content && has(pair.sides[side].flags[at], NAME | UNKNOWN | CAPITAL);
  };
  return !is_inverted_ && place.turns_back &&
         places[place.after].match == places_[1 - side][place.match].before && is_name(word) &&
         is_name(place.after);
}

int32_t Equivalence::match_of(size_t side, int32_t at) const {
  return at < 0 ? -1 : places_[side][at].match;
}

// Whether the other text has a word of its own in the same gap.
bool Equivalence::is_gap_filled(const Pair& pair, size_t side, const Place& place) const {
  const auto& others = places_[1 - side];
  const int32_t start = match_of(side, place.before);
  const int32_t end = match_of(side, place.after);
  const int32_t first = start < 0 ? -1 : others[start].after;
  const int32_t last = end < 0 ? -1 : others[end].before;
  const auto is_left_over = [&](int32_t at) { return at >= 0 && others[at].is_left_over(); };
  const auto may_replace = [&](int32_t at) { return is_left_over(at) && others[at].is_content; };
  if (first == last && is_left_over(first) &&
      (others[first].is_content || has(pair.sides[1 - side].flags[first], PREPOSITION)))
    return true;
  return spare_words_[side] <= spare_words_[1 - side] && (may_replace(first) || may_replace(last));
}

bool Equivalence::adds_preposition(const Pair& pair, size_t side, size_t word) const {
  const Side& own = pair.sides[side];
  const Place& place = places_[side][word];
  if (!place.is_left_over() || !has(own.flags[word], PREPOSITION)) return false;
  const int32_t start = match_of(side, place.before);
  const int32_t end = match_of(side, place.after);
  return start >= 0 && places_[1 - side][start].after == end && (end >= 0 || place.after < 0) &&
         !has(flags_at(own, place.after), NAME | DECISIVE);
}

bool Equivalence::is_added(const Pair& pair, size_t side, size_t word, const Change& change) const {
  const Place& place = places_[side][word];
  if (!place.is_left_over() || !place.is_content || is_gap_filled(pair, side, place)) return false;
  if (spare_words_[side] > spare_words_[1 - side] && !change.is_mutual) return true;
  if (place.partner < 0) return true;
  const bool is_alike = change.same_lemma || std::max(change.similarity, change.synonymy) >= 0.5F;
  const bool is_in_place =
      (places_[1 - side][place.partner].is_content && change.new_neighbours < 2) ||
      (has(pair.sides[1 - side].flags[place.partner], PREPOSITION) && change.new_neighbours == 0);
  return !is_alike && !is_in_place;
}

bool is_inverted_name(const Pair& pair) {
  constexpr size_t MAX_WORDS = 5;
  const auto& [left, right] = pair.sides;
  if (left.size != right.size || left.size > MAX_WORDS) return false;
  size_t commas = 0;
  size_t steps[2] = {};
  for (const size_t side : {0, 1}) {
    for (size_t at = 0; at < left.size; ++at) {
      const Flags flags = pair.sides[side].flags[at];
      if (!has(flags, CAPITAL | NAME | UNKNOWN) || has(flags, NUMBER)) return false;
      if (!has(flags, BEFORE_COMMA)) continue;
      ++commas;
      steps[side] = at + 1;
    }
  }
  for (size_t at = 0; at < left.size; ++at) {
    if (left.keys[(at + steps[0]) % left.size] != right.keys[(at + steps[1]) % left.size])
      return false;
  }
  return commas == 1;
}

}  // namespace stsnn
