#include "word_order.h"

#include <algorithm>
#include <numeric>

#include "scratch.h"

namespace stsnn {
namespace {

bool has_agent(const Flags* cues, size_t size, size_t at) {
  return has(cues[at], cue::PARTICIPLE) && ((at + 1 < size && has(cues[at + 1], cue::BY)) ||
                                            (at + 2 < size && has(cues[at + 2], cue::BY)));
}

bool follows_be(const Flags* cues, size_t at) {
  return has(cues[at], cue::PARTICIPLE) &&
         ((at > 0 && has(cues[at - 1], cue::BE)) || (at > 1 && has(cues[at - 2], cue::BE)));
}

bool is_passive(const Flags* cues, size_t size) {
  for (size_t at = 1; at < size; ++at) {
    if (has(cues[at], cue::BY) && has(cues[at - 1] | cues[at > 1 ? at - 2 : 0], cue::PARTICIPLE))
      return true;
  }
  return false;
}

double in_unit_range(double first, double second) {
  return std::clamp(std::min(first, second), 0.0, 1.0);
}

}  // namespace

void WordOrder::find(const float* links, const int32_t* partners, const Flags* left,
                     size_t left_size, const Flags* right, size_t right_size) {
  fill_zeros(swaps, left_size);
  strongest_swap = crossed = 0;
  const bool one_is_passive = is_passive(left, left_size) != is_passive(right, right_size);
  int32_t last = -1;
  bool is_in_order = true;
  for (size_t at = 0; at < left_size; ++at) {
    is_in_order = is_in_order && (links[at] <= 0 || partners[at] > last);
    last = links[at] > 0 ? partners[at] : last;
  }
  if (is_in_order && !one_is_passive) return;

  fill_zeros(roles_, left_size);
  fill_zeros(further_left_, right_size + 1);
  for (size_t at = 0; at < left_size; ++at) {
    if (links[at] <= 0 || has(left[at] | right[partners[at]], cue::FUNCTION)) continue;
    further_left_[partners[at] + 1] += roles_[at] = links[at];
  }
  std::partial_sum(further_left_.data(), further_left_.data() + right_size + 1,
                   further_left_.data());
  const double total = further_left_[right_size];

  fill_zeros(earlier_, right_size + 1);  // a Fenwick tree of the roles so far, by partner
  double up = 0;
  double crossings = 0;
  for (size_t at = 0; at < left_size; ++at) {
    if (links[at] <= 0) continue;
    const size_t partner = partners[at];
    // The content links in each of the four quadrants around this one
    double up_left = 0;
    for (size_t node = partner + 1; node > 0; node &= node - 1) up_left += earlier_[node];
    const double up_right = up - up_left;
    const double down_left = further_left_[partner] - up_left;
    const double down_right = total - roles_[at] - up - down_left;
    const double around = in_unit_range(up_right, down_left);
    double swap = has(left[at] | right[partner], cue::SYMMETRIC) ? 0 : around;
    if (one_is_passive) {
      const bool is_ours = follows_be(left, at);
      const bool turned =
          is_ours != follows_be(right, partner) &&
          (is_ours ? has_agent(left, left_size, at) : has_agent(right, right_size, partner));
      swap = turned ? std::max(in_unit_range(up_left, down_right) - around, 0.0) : 0;
    }
    swaps[at] = links[at] * static_cast<float>(swap);
    strongest_swap = std::max(strongest_swap, swaps[at]);
    crossings += roles_[at] * up_right;
    up += roles_[at];
    for (size_t node = partner + 1; node <= right_size; node += node & (0 - node))
      earlier_[node] += roles_[at];
  }
  crossed =
      static_cast<float>(std::clamp(2 * crossings / std::max(total * (total - 1), 2.0), 0.0, 1.0));
}

}  // namespace stsnn
