// The rules "equivalence-1" and their network, as in stsnn/equivalence/.
#pragma once

#include <utility>

#include "pair.h"
#include "word_order.h"

namespace stsnn {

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

    [[nodiscard]] bool is_left_over() const { return is_inner && match < 0; }
    [[nodiscard]] bool is_linked() const { return is_inner && match >= 0; }
  };

  void align(const Pair& pair);
  void find_neighbours(const Pair& pair, size_t side);
  void find_partners(const Pair& pair);
  void find_crossings(const Pair& pair, size_t side);
  [[nodiscard]] bool is_replaced(const Model& model, const Pair& pair, size_t side,
                                 size_t word) const;
  float cost(const Model& model, const Pair& pair, size_t side, size_t word);

  std::vector<Place> places_[2];
  std::vector<std::pair<Hash, int32_t>> counted_[2];
  std::vector<Flags> inner_cues_[2];
  std::vector<float> links_, hidden_;
  std::vector<float> closest_;  // by right word: its best similarity, or -1 if it is not left over
  std::vector<int32_t> matches_;
  WordOrder order_;
};

}  // namespace stsnn
