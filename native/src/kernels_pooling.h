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

// A vector as 16-bit multiples of a step.
struct Rounded {
  int32_t pairs[MAX_UNITS / 2];  // in the order of a `PackedMatrix`
  float step;
};

// Of `vector` times the matrix's scales.
static void round_scaled(const PackedMatrix& matrix, const float* vector, Rounded& rounded) {
  const auto scaled = [&](size_t row) {
    return load<Floats>(vector + row) * load<Floats>(matrix.scales + row);
  };
  Integers most = Integers(Floats{} + 1e-30F);  // sizes compare as their bits do
  for (size_t row = 0; row < matrix.rows; row += LANES)
    most = larger(Integers(scaled(row)) & 0x7FFFFFFF, most);
  rounded.step = largest_lane(Floats(most)) / 32767;
  const float inverse = 1 / rounded.step;
  using Bits = uint32_t __attribute__((vector_size(4 * LANES)));
  // A sum with 1.5 * 2^23 has the nearest whole number in its low bits.
  const auto whole = [&](size_t row) { return Bits(scaled(row) * inverse + 12582912.0F); };
  const size_t half = matrix.rows / 2;
  for (size_t row = 0; row < half; row += LANES)
    store(rounded.pairs + row, (whole(row) & 0xFFFF) | whole(half + row) << 16);
}

constexpr size_t PRODUCT_TEXTS = 4;  // in a tile of a product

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

// One tile: each line of the matrix is loaded once for TEXTS vectors.
template <size_t TEXTS, size_t VECTORS>
static void add_product_tile(const int16_t* lines, size_t rows, const Rounded* vectors, float* sums,
                             size_t stride) {
  Integers products[TEXTS][VECTORS];
#pragma GCC unroll 16
  for (size_t at = 0; at < TEXTS * VECTORS; ++at) products[at / VECTORS][at % VECTORS] = Integers{};
  for (size_t row = 0; row < rows / 2; ++row, lines += 2 * BLOCK_COLUMNS) {
#pragma GCC unroll 4
    for (size_t at = 0; at < VECTORS; ++at) {
      const auto pairs = load<Integers>(lines + 2 * LANES * at);
#pragma GCC unroll 4
      for (size_t text = 0; text < TEXTS; ++text) {
        products[text][at] =
            add_pair_products(products[text][at], pairs, Integers{} + vectors[text].pairs[row]);
      }
    }
  }
#pragma GCC unroll 4
  for (size_t text = 0; text < TEXTS; ++text) {
#pragma GCC unroll 4
    for (size_t at = 0; at < VECTORS; ++at) {
      float* sum = sums + text * stride + at * LANES;
      store(sum, load<Floats>(sum) + as_floats(products[text][at]) * vectors[text].step);
    }
  }
}

// From vector `first` on, in tiles of TEXTS; then the vectors left over, in smaller tiles.
template <size_t TEXTS>
static void add_product_tiles(const PackedMatrix& matrix, const Rounded* vectors, size_t first,
                              size_t count, float* sums, Prefetcher& prefetcher) {
  constexpr size_t VECTORS = MOST_SUMS / TEXTS < 4 ? MOST_SUMS / TEXTS : 4;  // of columns
  const size_t end = count - (count - first) % TEXTS;
  for (size_t column = 0; first < end && column < matrix.columns; column += VECTORS * LANES) {
    const size_t within = column % BLOCK_COLUMNS;
    const int16_t* lines = matrix.blocks + (column - within) * matrix.rows + 2 * within;
    for (size_t text = first; text < end; text += TEXTS) {
      prefetcher.step();
      add_product_tile<TEXTS, VECTORS>(lines, matrix.rows, vectors + text,
                                       sums + text * matrix.columns + column, matrix.columns);
    }
  }
  if constexpr (TEXTS > 1)
    add_product_tiles<TEXTS / 2>(matrix, vectors, end, count, sums, prefetcher);
}

static void add_products(const PackedMatrix& matrix, const float* vectors, size_t count,
                         float* sums, Upcoming upcoming) {
  Rounded rounded[BATCH_TEXTS];
  for (size_t text = 0; text < count; ++text)
    round_scaled(matrix, vectors + text * matrix.rows, rounded[text]);
  const size_t tiles = count * matrix.columns / (MOST_SUMS * LANES);
  Prefetcher prefetcher{upcoming, upcoming.count / larger(tiles, size_t{1}) + 1, 0};
  add_product_tiles<PRODUCT_TEXTS>(matrix, rounded, 0, count, sums, prefetcher);
}

}  // namespace stsnn
