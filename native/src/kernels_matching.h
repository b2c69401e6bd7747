// The kernels for the matrix of word similarities. See `Kernels` for what each does.
#pragma once

#include "kernels_lanes.h"

namespace stsnn {

constexpr size_t MATCH_VECTORS = MATCH_DIMENSIONS / (2 * LANES);  // of 16-bit pairs, for a word

// -1 in the lanes of the keys that equal `key`.
static Integers equal_keys(const uint64_t* keys, const uint64_t* key) {
  const auto first = load<Integers>(keys);
  const auto second = load<Integers>(keys + LANES / 2);
  int32_t halves[2];
  __builtin_memcpy(halves, key, sizeof(halves));
  return ((alternate_lanes<0>(first, second) ^ halves[0]) |
          (alternate_lanes<1>(first, second) ^ halves[1])) == 0;
}

static void similarities(const Matrix& matrix, const MatchedWords& left,
                         const MatchedWords& right) {
  int16_t* const widened = right.widened;
  for (size_t column = 0; column < matrix.columns; ++column) {
    const int8_t* vector = right.vectors[column];
    for (size_t at = 0; at < MATCH_DIMENSIONS; at += 2 * LANES)
      store(widened + column * MATCH_DIMENSIONS + at, load_byte_pairs(vector + at));
  }
  for (size_t column = 0; column < matrix.columns; column += LANES)
    store(right.is_own + column, Integers{} + 1);

  const Floats zero{};
  for (size_t row = 0; row < matrix.rows; ++row) {
    Integers ours[MATCH_VECTORS];
    for (size_t at = 0; at < MATCH_VECTORS; ++at)
      ours[at] = load_byte_pairs(left.vectors[row] + 2 * LANES * at);
    float* cells = matrix.cells + row * matrix.stride;
    const int32_t high = matrix.high[row];
    Integers shared{};
    for (int32_t column = matrix.low[row]; column < high; column += LANES, cells += LANES) {
      const int16_t* theirs = widened + column * MATCH_DIMENSIONS;
      const Integers dots = sums_of_lanes([&](size_t lane) {
        Integers products{};
        for (size_t at = 0; at < MATCH_VECTORS; ++at) {
          products =
              add_pair_products(products, ours[at],
                                load<Integers>(theirs + lane * MATCH_DIMENSIONS + 2 * LANES * at));
        }
        return products;
      });
      const Integers in_reach = lane_numbers() + column < high;
      const Integers same = equal_keys(right.keys + column, left.keys + row) & in_reach;
      shared |= same;
      store(right.is_own + column, load<Integers>(right.is_own + column) & ~same);
      const Floats scales = load<Floats>(right.scales + column) * left.scales[row];
      const Floats cosines = smaller(larger(as_floats(dots) * scales, zero), zero + 1.0F);
      const Floats own = same != 0 ? zero + 1.0F : cosines;
      store(cells, in_reach != 0 ? own : zero);
    }
    left.is_own[row] = 1 - largest_lane(-shared);
  }
}

static Integers levels(const float* cells) {
  return __builtin_convertvector(load<Floats>(cells) * 255.0F, Integers);
}

// A rank holds the match and its two neighbours' matches, and then the position, the first highest.
static void best_matches(const Matrix& matrix, const MatchedWords& left,
                         const MatchedWords& right) {
  for (size_t column = 0; column < matrix.columns; column += LANES) {
    store(right.best + column, Floats{});
    store(right.partners + column, Integers{});
  }
  const Integers numbers = lane_numbers();
  for (size_t row = 0; row < matrix.rows; ++row) {
    const int32_t* low = matrix.low + row;
    const float* cells = matrix.cells + row * matrix.stride;
    const float* before = cells - matrix.stride + (low[0] - low[-1] - 1);
    const float* after = cells + matrix.stride + (low[0] - low[1] + 1);
    Floats best{};
    Integers partner{};
    for (int32_t at = 0, column = *low; column < matrix.high[row]; at += LANES, column += LANES) {
      const auto own = load<Floats>(cells + at);
      best = larger(best, own);
      store(right.best + column, larger(load<Floats>(right.best + column), own));
      const Integers columns = numbers + column;
      Integers ranks =
          (4 * levels(cells + at) + levels(before + at) + levels(after + at)) * 8192 + 8191;
      ranks = columns < matrix.high[row] ? ranks : Integers{} - 1;
      partner = larger(partner, ranks - columns);
      const auto theirs = load<Integers>(right.partners + column);
      store(right.partners + column, larger(theirs, ranks - static_cast<int32_t>(row)));
    }
    left.best[row] = largest_lane(best);
    left.partners[row] = 8191 - largest_lane(partner) % 8192;
  }
  for (size_t column = 0; column < matrix.columns; column += LANES) {
    store(right.partners + column, 8191 - (load<Integers>(right.partners + column) & 8191));
  }
}

static void link_strengths(const Matrix& matrix, const float* left_best, const float* right_best,
                           float least, float margin, int32_t* partners, float* leads,
                           float* column_sums) {
  const Floats zero{};
  const Integers numbers = lane_numbers();
  for (size_t row = 0; row < matrix.rows; ++row) {
    const Floats row_best = larger(zero + left_best[row], zero + least);
    const float* cells = matrix.cells + row * matrix.stride;
    Floats strongest{};
    Floats sums{};
    Integers places{};
    for (int32_t column = matrix.low[row]; column < matrix.high[row];
         column += LANES, cells += LANES) {
      const Floats floor = larger(row_best, load<Floats>(right_best + column)) - margin;
      const Floats strengths =
          numbers + column < matrix.high[row] ? larger(load<Floats>(cells) - floor, zero) : zero;
      store(column_sums + column, load<Floats>(column_sums + column) + strengths);
      places = strengths > strongest ? numbers + column : places;
      strongest = larger(strongest, strengths);
      sums += strengths;
    }
    const auto own = largest_lane(strongest);
    partners[row] = largest_lane(strongest == own ? places : Integers{});
    leads[row] = 3 * own - sum_of_lanes(sums);
  }
}

static MatchSums match_profile(const float* best, const float* weights, size_t words, size_t levels,
                               float* shares) {
  const Floats zero{};
  const auto weighted_sum = [&](auto value_of) {
    Floats sums{};
    for (size_t word = 0; word < words; word += LANES) {
      const Floats terms = load<Floats>(weights + word) * value_of(load<Floats>(best + word));
      sums += lane_numbers() < static_cast<int32_t>(words - word) ? terms : zero;
    }
    return sum_of_lanes(sums);
  };
  const float total = larger(weighted_sum([&](Floats /*match*/) { return zero + 1.0F; }), 1e-12F);
  for (size_t level = 0; level < levels; ++level) {
    const float above = weighted_sum([&](Floats match) {
      const Floats part = match * static_cast<float>(levels) - static_cast<float>(level);
      return smaller(larger(part, zero), zero + 1.0F);
    });
    shares[level] += smaller(above / total, 1.0F) / 2;
  }
  return {weighted_sum([](Floats match) { return match; }) / total,
          weighted_sum([](Floats match) { return 1.0F - match; })};
}

}  // namespace stsnn
