// The kernels for sentence vectors. See `Kernels` for what each does.
#pragma once

#include "kernels_lanes.h"

namespace stsnn {

constexpr size_t MOST_SUMS = LANES == 16 ? 16 : 8;  // half of the vector registers

static void add_floats(float* __restrict sum, const float* __restrict vector, float factor,
                       size_t dimensions) {
  for (size_t at = 0; at < dimensions; ++at) sum[at] += factor * vector[at];
}

static float dot(const float* first, const float* second, size_t dimensions) {
  const auto term = [&](size_t at) { return load<Floats>(first + at) * load<Floats>(second + at); };
  Floats sums{};
  size_t at = 0;
  for (; at + 4 * LANES <= dimensions; at += 4 * LANES)  // a shorter chain
    sums += (term(at) + term(at + LANES)) + (term(at + 2 * LANES) + term(at + 3 * LANES));
  for (; at + LANES <= dimensions; at += LANES) sums += term(at);
  float sum = 0;
  for (; at < dimensions; ++at) sum += first[at] * second[at];
  return sum + sum_of_lanes(sums);
}

static void normalise(float* to, const float* vector, size_t dimensions, float least) {
  const float factor = 1 / larger(__builtin_sqrtf(dot(vector, vector, dimensions)), least);
  size_t at = 0;
  for (; at + LANES <= dimensions; at += LANES) store(to + at, load<Floats>(vector + at) * factor);
  for (; at < dimensions; ++at) to[at] = vector[at] * factor;
}

// From column `start` on, with VECTORS sums in registers; then the columns left over, with fewer.
template <size_t VECTORS>
static void add_columns(float* sum, const Row* rows, size_t count, size_t start, size_t end) {
  for (; start + VECTORS * LANES <= end; start += VECTORS * LANES) {
    Floats sums[VECTORS];
#pragma GCC unroll 16
    for (size_t at = 0; at < VECTORS; ++at) sums[at] = load<Floats>(sum + start + at * LANES);
    for (const Row* row = rows; row != rows + count; ++row) {
      if (row->is_int8) {
        const int8_t* values = static_cast<const int8_t*>(row->values) + start;
#pragma GCC unroll 16
        for (size_t at = 0; at < VECTORS; ++at)
          sums[at] += as_floats(load_bytes(values + at * LANES)) * row->factor;
      } else {
        const float* values = static_cast<const float*>(row->values) + start;
#pragma GCC unroll 16
        for (size_t at = 0; at < VECTORS; ++at)
          sums[at] += load<Floats>(values + at * LANES) * row->factor;
      }
    }
#pragma GCC unroll 16
    for (size_t at = 0; at < VECTORS; ++at) store(sum + start + at * LANES, sums[at]);
  }
  if constexpr (VECTORS > 1) {
    if (start < end) add_columns<(VECTORS > 4 ? VECTORS - 4 : 1)>(sum, rows, count, start, end);
  } else {
    for (; start < end; ++start) {
      for (const Row* row = rows; row != rows + count; ++row) {
        sum[start] +=
            row->factor * (row->is_int8
                               ? static_cast<float>(static_cast<const int8_t*>(row->values)[start])
                               : static_cast<const float*>(row->values)[start]);
      }
    }
  }
}

static void add_rows(float* sum, const Row* rows, size_t count, size_t dimensions) {
  add_columns<MOST_SUMS>(sum, rows, count, 0, dimensions);
}

// Writes a word's units. Gives their products with the gate's weights, still to be summed.
static Floats window_units(const WindowWord* word, const float* shared, const float* gate_weights,
                           size_t units, float* hidden) {
  const int8_t* first = word[-1].rows;
  const int8_t* second = word[0].rows + units;
  const int8_t* third = word[1].rows + 2 * units;
  const int8_t* later = word[WINDOW_LOOKAHEAD].rows;
  Floats products{};
  for (size_t block = 0; block < units; block += BLOCK_COLUMNS) {
    for (size_t row = 0; row < 3; ++row) __builtin_prefetch(later + row * units + block);
#pragma GCC unroll 16
    for (size_t at = 0; at < BLOCK_COLUMNS; at += LANES) {
      const size_t unit = block + at;
      const Integers rows =
          load_bytes(first + unit) + load_bytes(second + unit) + load_bytes(third + unit);
      const Floats active = rectified(load<Floats>(shared + unit) + as_floats(rows));
      store(hidden + unit, active);
      products += active * load<Floats>(gate_weights + unit);
    }
  }
  return products;
}

static void window(const WindowWord* words, Row* vectors, size_t count, const float* shared,
                   const float* gate_weights, size_t units, float* pooled) {
  alignas(Floats) float hidden[LANES * MAX_UNITS];
  for (size_t first = 0; first < count; first += LANES) {
    const size_t size = smaller(count - first, LANES);
    Floats products[LANES];
#pragma GCC unroll 16
    for (Floats& own : products) own = Floats{};
    for (size_t at = 0; at < size; ++at)
      products[at] =
          window_units(words + first + at, shared, gate_weights, units, hidden + at * units);
    const Floats logits = sums_of_lanes([&](size_t at) { return products[at]; });
    const Floats small = exp_of_minus_size(logits);
    const Floats gates = 2.0F * (logits < 0.0F ? small : Floats{} + 1.0F) / (1.0F + small);
    Row rows[LANES];
    for (size_t at = 0; at < size; ++at) {
      vectors[first + at].factor *= gates[at];
      rows[at] = {hidden + at * units, gates[at] * words[first + at].weight, false};
    }
    add_rows(pooled, rows, size, units);
  }
}

constexpr size_t PRODUCT_TEXTS = MOST_SUMS / 2;  // in a tile of a product

// Prefetches some rows, a few at each of a number of steps.
struct Prefetcher {
  [[gnu::always_inline]] void step() {
    for (const size_t end = smaller(done + each, upcoming.count); done < end; ++done) {
      const char* row = static_cast<const char*>(upcoming.rows[done]);
      for (size_t at = 0; at < upcoming.bytes; at += 64) __builtin_prefetch(row + at, 0, 2);
      __builtin_prefetch(row + upcoming.bytes - 1, 0, 2);  // a row need not start a cache line
    }
  }

  Upcoming upcoming;
  size_t each, done;
};

// One tile: each row of a strip is loaded once for TEXTS vectors.
template <size_t TEXTS>
static void add_product_tile(const PackedMatrix& matrix, const float* strip, const float* vectors,
                             float* sums) {
  constexpr size_t VECTORS = 2;  // of columns
  for (size_t column = 0; column < STRIP_COLUMNS; column += VECTORS * LANES) {
    Floats products[TEXTS][VECTORS];
    const auto sum = [&](size_t at) {
      return sums + at / VECTORS * matrix.columns + column + at % VECTORS * LANES;
    };
#pragma GCC unroll 16
    for (size_t at = 0; at < TEXTS * VECTORS; ++at)
      products[at / VECTORS][at % VECTORS] = load<Floats>(sum(at));
#pragma GCC unroll 2
    for (size_t row = 0; row < matrix.rows; ++row) {
#pragma GCC unroll 8
      for (size_t text = 0; text < TEXTS; ++text) {
        const float factor = vectors[text * matrix.rows + row];
#pragma GCC unroll 2
        for (size_t at = 0; at < VECTORS; ++at)
          products[text][at] +=
              load<Floats>(strip + row * STRIP_COLUMNS + column + at * LANES) * factor;
      }
    }
#pragma GCC unroll 16
    for (size_t at = 0; at < TEXTS * VECTORS; ++at)
      store(sum(at), products[at / VECTORS][at % VECTORS]);
  }
}

// In tiles of TEXTS vectors; then the vectors left over, in smaller tiles.
template <size_t TEXTS>
static void add_product_tiles(const PackedMatrix& matrix, const float* strip, const float* vectors,
                              size_t count, float* sums, Prefetcher& prefetcher) {
  for (; count >= TEXTS; count -= TEXTS) {
    prefetcher.step();
    add_product_tile<TEXTS>(matrix, strip, vectors, sums);
    vectors += TEXTS * matrix.rows;
    sums += TEXTS * matrix.columns;
  }
  if constexpr (TEXTS > 1)
    add_product_tiles<TEXTS / 2>(matrix, strip, vectors, count, sums, prefetcher);
}

static void add_products(const PackedMatrix& matrix, const float* vectors, size_t count,
                         float* sums, Upcoming upcoming) {
  const size_t tiles = count / PRODUCT_TEXTS * matrix.columns / STRIP_COLUMNS;
  Prefetcher prefetcher{upcoming, upcoming.count / larger(tiles, size_t{1}) + 1, 0};
  for (size_t column = 0; column < matrix.columns; column += STRIP_COLUMNS) {
    add_product_tiles<PRODUCT_TEXTS>(matrix, matrix.strips + column * matrix.rows, vectors, count,
                                     sums + column, prefetcher);
  }
}

}  // namespace stsnn
