// The kernel for nearest neighbours. See `Kernels` for what it does.
#pragma once

#include "kernels_lanes.h"

namespace stsnn {

// The products of LANES rows, whose bytes start at `row_at(lane)`.
template <typename RowAt>
[[gnu::always_inline]] static inline Floats code_products(RowAt row_at, size_t width,
                                                          CodedQuery query) {
  Integers sums[LANES];
#pragma GCC unroll 16
  for (Integers& sum : sums) sum = Integers{};
  for (size_t at = 0; at < width; at += 4 * LANES) {
    const auto asked = load<Integers>(query.bytes + at);
#pragma GCC unroll 16
    for (size_t lane = 0; lane < LANES; ++lane)
      sums[lane] = add_byte_products(sums[lane], load<Integers>(row_at(lane) + at), asked);
  }
  const Integers totals = sums_of_lanes([&](size_t lane) { return sums[lane]; });
  return as_floats(totals - query.offset) * query.step;
}

static size_t scan_codes(const Codes& codes, CodedQuery query, float least, ScannedRow* found) {
  const size_t width = codes.width;
  size_t count = 0;
  for (size_t first = 0; first < codes.rows; first += LANES) {
    const uint8_t* bytes = codes.bytes + first * width;
    const size_t size = smaller(codes.rows - first, LANES);
    Floats products;
    if (size == LANES) {
      products = code_products([&](size_t lane) { return bytes + lane * width; }, width, query);
      products *= load<Floats>(codes.scales + first);
      if (codes.penalties != nullptr) products -= load<Floats>(codes.penalties + first);
      if (largest_lane(products) < least) continue;
    } else {
      products = code_products([&](size_t lane) { return bytes + smaller(lane, size - 1) * width; },
                               width, query);
      for (size_t lane = 0; lane < size; ++lane) {
        products[lane] = products[lane] * codes.scales[first + lane] -
                         (codes.penalties != nullptr ? codes.penalties[first + lane] : 0);
      }
    }
    for (size_t lane = 0; lane < size; ++lane) {
      const float product = products[lane];
      found[count] = {product, static_cast<uint32_t>(first + lane)};
      count += product >= least ? 1 : 0;
    }
  }
  return count;
}

}  // namespace stsnn
