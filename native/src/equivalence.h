// The rules "equivalence-1" and "equivalence-2" and their network, as in stsnn/equivalence/.
#pragma once

#include <utility>

#include "pair.h"
#include "word_order.h"

namespace stsnn {

// The texts are one short name: `Hobbs, Walter` and `Walter Hobbs`.
bool is_inverted_name(const Pair& pair);

class Equivalence {
 public:
  // exp(-sum of the words' costs).
  float compute(const Model& model, const Pair& pair);

 private:
  // A position is -1 where there is no such word.
  struct Place {
    int32_t match = -1;
    int32_t partner = -1;  // its match; or, if it is left over, the closest word that is too
    int32_t before = -1;   // the counted word before, articles aside
    int32_t after = -1;
    bool is_inner = false;  // it counts, and lies between the shared opening and ending
    bool crosses_content = false;
    bool crosses_exact = false;
    // From version 2: see `Reading` in stsnn/equivalence/strict_rules.py.
    bool is_content = false;
    bool is_capitalised = false;
    bool ends_name = false;
    bool turns_back = false;
    Flags time = 0;

    [[nodiscard]] bool is_left_over() const { return is_inner && match < 0; }
    [[nodiscard]] bool is_linked() const { return is_inner && match >= 0; }
  };

  // How a word stands to its partner.
  struct Change {
    bool is_moved, is_mutual, same_lemma;
    int new_neighbours;  // how many of its two differ from its partner's
    float similarity, synonymy;
  };

  void align(const Pair& pair);
  void find_neighbours(const Pair& pair, size_t side);
  void find_partners(const Pair& pair);
  void find_crossings(const Pair& pair, size_t side);
  [[nodiscard]] bool is_replaced(const Model& model, const Pair& pair, size_t side,
                                 size_t word) const;
  float cost(const Model& model, const Pair& pair, size_t side, size_t word);

  // In strict_rules.cpp
  void read(const Model& model, const Pair& pair);
  void read_words(const Model& model, const Pair& pair, size_t side);
  [[nodiscard]] Flags unmatched_time(size_t side, const Place& place) const;
  [[nodiscard]] bool changes_tense(const Pair& pair, size_t side, size_t word,
                                   const Change& change) const;
  [[nodiscard]] bool changes_name(const Model& model, const Pair& pair, size_t side, size_t word,
                                  const Change& change) const;
  [[nodiscard]] bool trades_names(const Pair& pair, size_t side, size_t word) const;
  [[nodiscard]] bool is_added(const Pair& pair, size_t side, size_t word,
                              const Change& change) const;
  [[nodiscard]] bool is_gap_filled(const Pair& pair, size_t side, const Place& place) const;
  [[nodiscard]] bool adds_preposition(const Pair& pair, size_t side, size_t word) const;
  [[nodiscard]] bool changes_number(const Pair& pair, size_t side, size_t word,
                                    const Change& change) const;
  [[nodiscard]] int32_t match_of(size_t side, int32_t at) const;

  std::vector<Place> places_[2];
  Flags spare_times_[2] = {};   // of the words whose match has another
  size_t spare_words_[2] = {};  // how many are left over, filler aside
  bool is_inverted_ = false;    // the texts differ only as `Hobbs, Walter` and `Walter Hobbs` do
  std::vector<std::pair<Hash, int32_t>> counted_[2];
  std::vector<Flags> inner_cues_[2];
  std::vector<float> links_, hidden_;
  std::vector<float> closest_;  // by right word: its best similarity, or -1 if it is not left over
  std::vector<int32_t> matches_;
  WordOrder order_;
};

}  // namespace stsnn
