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
  return std::max(0.0, std::min(1.0, std::min(first, second)));
}

}  // namespace

void WordOrder::find(const float* links, const int32_t* partners, const Flags* left,
                     size_t left_size, const Flags* right, size_t right_size) {
  fill_zeros(swaps, left_size);
  strongest_swap = crossed = 0;
  const bool one_is_passive = is_passive(left, left_size) != is_passive(right, right_size);
  make_room(linked_, left_size);
  size_t count = 0;
  for (size_t at = 0; at < left_size; ++at) {
    linked_[count] = at;
    count += static_cast<size_t>(links[at] > 0);
  }
  size_t in_order = 1;
  while (in_order < count && partners[linked_[in_order]] > partners[linked_[in_order - 1]])
    ++in_order;
  if (in_order >= count && !one_is_passive) return;

  make_room(roles_, left_size);
  fill_zeros(further_left_, right_size + 1);
  for (size_t link = 0; link < count; ++link) {
    const size_t at = linked_[link];
    const auto is_content = static_cast<int>(!has(left[at] | right[partners[at]], cue::FUNCTION));
    further_left_[partners[at] + 1] += roles_[at] = links[at] * static_cast<float>(is_content);
  }
  std::partial_sum(further_left_.data(), further_left_.data() + right_size + 1,
                   further_left_.data());
  const double total = further_left_[right_size];

  // A Fenwick tree of the roles so far, by partner. Each walk takes the same number of steps, so
  // that its end is predicted; spare steps read node 0, which stays 0, or write one past the last.
  fill_zeros(earlier_, right_size + 2);
  double up = 0;
  double crossings = 0;
  for (size_t link = 0; link < count; ++link) {
    const size_t at = linked_[link];
    const size_t partner = partners[at];
    // The content links in each of the four quadrants around this one
    double up_left = 0;
    for (size_t node = partner + 1, steps = right_size; steps > 0; steps /= 2, node &= node - 1)
      up_left += earlier_[node];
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
    for (size_t node = partner + 1, steps = right_size; steps > 0; steps /= 2) {
      earlier_[node] += roles_[at];
      node = std::min(node + (node & (0 - node)), right_size + 1);
    }
  }
  crossed =
      static_cast<float>(std::clamp(2 * crossings / std::max(total * (total - 1), 2.0), 0.0, 1.0));
}

}  // namespace stsnn
