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
  int16_t factors[MAX_UNITS];
  float step;
};

// Of `vector` times the matrix's scales.
static void round_scaled(const PackedMatrix& matrix, const float* vector, Rounded& rounded) {
  const auto scaled = [&](size_t row) {
    return load<Floats>(vector + row) * load<Floats>(matrix.scales + row);
  };
  Floats most = Floats{} + 1e-30F;
  for (size_t row = 0; row < matrix.rows; row += LANES)
    most = larger(larger(scaled(row), -scaled(row)), most);
  rounded.step = largest_lane(most) / 32767;
  const float inverse = 1 / rounded.step;
  for (size_t row = 0; row < matrix.rows; row += LANES) {
    const Floats values = scaled(row) * inverse;
    const auto whole =
        __builtin_convertvector(values < 0.0F ? values - 0.5F : values + 0.5F, Integers);
    store(rounded.factors + row, __builtin_convertvector(whole, Halves));
  }
}

constexpr size_t PRODUCT_VECTORS = 4;  // of columns, in a tile of a product

// One tile: each line of the matrix is loaded once for TEXTS vectors.
template <size_t TEXTS>
static void add_product_tile(const int8_t* lines, size_t rows, const Rounded* vectors, float* sums,
                             size_t stride) {
  Integers products[TEXTS][PRODUCT_VECTORS];
#pragma GCC unroll 16
  for (size_t at = 0; at < TEXTS * PRODUCT_VECTORS; ++at)
    products[at / PRODUCT_VECTORS][at % PRODUCT_VECTORS] = Integers{};
  for (size_t row = 0; row < rows; row += 2, lines += 2 * BLOCK_COLUMNS) {
#pragma GCC unroll 4
    for (size_t at = 0; at < PRODUCT_VECTORS; ++at) {
      const Integers pairs = load_byte_pairs(lines + 2 * LANES * at);
#pragma GCC unroll 4
      for (size_t text = 0; text < TEXTS; ++text) {
        products[text][at] = add_pair_products(
            products[text][at], pairs, Integers{} + load<int32_t>(vectors[text].factors + row));
      }
    }
  }
#pragma GCC unroll 4
  for (size_t text = 0; text < TEXTS; ++text) {
#pragma GCC unroll 4
    for (size_t at = 0; at < PRODUCT_VECTORS; ++at) {
      float* sum = sums + text * stride + at * LANES;
      store(sum, load<Floats>(sum) + as_floats(products[text][at]) * vectors[text].step);
    }
  }
}

// From vector `first` on, in tiles of TEXTS; then the vectors left over, in smaller tiles.
template <size_t TEXTS>
static void add_product_tiles(const int8_t* lines, size_t rows, const Rounded* vectors,
                              size_t first, size_t count, float* sums, size_t stride) {
  for (; first + TEXTS <= count; first += TEXTS)
    add_product_tile<TEXTS>(lines, rows, vectors + first, sums + first * stride, stride);
  if constexpr (TEXTS > 1)
    add_product_tiles<TEXTS / 2>(lines, rows, vectors, first, count, sums, stride);
}

static void add_products(const PackedMatrix& matrix, const float* vectors, size_t count,
                         float* sums) {
  Rounded rounded[BATCH_TEXTS];
  for (size_t text = 0; text < count; ++text)
    round_scaled(matrix, vectors + text * matrix.rows, rounded[text]);
  for (size_t column = 0; column < matrix.columns; column += PRODUCT_VECTORS * LANES) {
    const size_t within = column % BLOCK_COLUMNS;
    const int8_t* lines = matrix.blocks + (column - within) * matrix.rows + 2 * within;
    add_product_tiles<MOST_SUMS / PRODUCT_VECTORS>(lines, matrix.rows, rounded, 0, count,
                                                   sums + column, matrix.columns);
  }
}

}  // namespace stsnn
