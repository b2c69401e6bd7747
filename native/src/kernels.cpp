// Compiled once for each instruction set, so it must not use an inline function that another file
// might share: the linker could give that file this one's instructions.
#include "kernels.h"

#ifdef __SSE2__
#include <immintrin.h>  // its functions are always inlined
#endif

namespace stsnn {
namespace {

#if defined(__AVX512F__)
constexpr size_t LANES = 16;
#elif defined(__AVX2__)
constexpr size_t LANES = 8;
#else
constexpr size_t LANES = 4;  // SSE2 and NEON
#endif

using Floats = float __attribute__((vector_size(4 * LANES)));
using Integers = int32_t __attribute__((vector_size(4 * LANES)));

template <typename Vector, typename Element>
Vector load(const Element* from) {
  Vector vector;
  __builtin_memcpy(&vector, from, sizeof(vector));
  return vector;
}

template <typename Vector, typename Element>
void store(Element* to, Vector vector) {
  __builtin_memcpy(to, &vector, sizeof(vector));
}

template <typename Vector>
Vector larger(Vector first, Vector second) {
  return first > second ? first : second;
}

// Halves the vector until one lane is left, by shuffles that the compiler picks.
template <size_t COUNT, typename Element, typename Combine>
Element reduce(const Element* lanes, Combine combine) {
  if constexpr (COUNT == 1) {
    return lanes[0];
  } else {
    typedef Element Half __attribute__((vector_size(2 * COUNT)));  // NOLINT(modernize-use-using)
    Element halved[COUNT / 2];
    store(halved, combine(load<Half>(lanes), load<Half>(lanes + COUNT / 2)));
    return reduce<COUNT / 2>(halved, combine);
  }
}

template <typename Element, typename Vector>
Element largest_lane(Vector vector) {
  Element lanes[LANES];
  store(lanes, vector);
  return reduce<LANES>(lanes, [](auto first, auto second) { return larger(first, second); });
}

float sum_of_lanes(Floats vector) {
  float lanes[LANES];
  store(lanes, vector);
  return reduce<LANES>(lanes, [](auto first, auto second) { return first + second; });
}

// exp(-|x|), to about 2e-7: a power of two times a Taylor series.
Floats exp_of_minus_size(Floats x) {
  const Floats zero{};
  x = larger(-larger(x, -x), zero - 80.0F);
  const Integers power = __builtin_convertvector(x * 1.44269504F - 0.5F, Integers);
  const Floats rest = x - __builtin_convertvector(power, Floats) * 0.693147181F;
  Floats series = zero + 1.0F;
  for (int term = 6; term > 0; --term)
    series = 1.0F + series * rest * (1.0F / static_cast<float>(term));
  const Integers bits = (power + 127) << 23;
  return series * load<Floats>(&bits);
}

template <typename Element>
void add(float* __restrict sum, const Element* __restrict vector, float factor, size_t dimensions) {
  for (size_t at = 0; at < dimensions; ++at) sum[at] += factor * static_cast<float>(vector[at]);
}

float dot(const float* first, const float* second, size_t dimensions) {
  Floats sums{};
  size_t at = 0;
  for (; at + LANES <= dimensions; at += LANES)
    sums += load<Floats>(first + at) * load<Floats>(second + at);
  float sum = 0;
  for (; at < dimensions; ++at) sum += first[at] * second[at];
  return sum + sum_of_lanes(sums);
}

void widen(const MatchedWords& words, size_t count) {
  for (size_t word = 0; word < count; ++word) {
    const int8_t* __restrict narrow = words.vectors[word];
    int16_t* __restrict wide = words.widened + word * MATCH_DIMENSIONS;
    // NOLINTNEXTLINE(bugprone-signed-char-misuse,cert-str34-c): they are numbers
    for (size_t at = 0; at < MATCH_DIMENSIONS; ++at) wide[at] = narrow[at];
    words.is_own[word] = 1;
  }
}

int32_t dot_product(const int16_t* __restrict first, const int16_t* __restrict second) {
  int32_t sum = 0;
#pragma GCC unroll 1  // once unrolled, GCC no longer sees a dot product
  for (size_t at = 0; at < MATCH_DIMENSIONS; ++at) sum += first[at] * second[at];
  return sum;
}

Integers lane_numbers() {
  Integers numbers{};
  for (size_t lane = 0; lane < LANES; ++lane) numbers[lane] = static_cast<int32_t>(lane);
  return numbers;
}

void similarities(const Matrix& matrix, const MatchedWords& left, const MatchedWords& right) {
  widen(left, matrix.rows);
  widen(right, matrix.columns);
  const int16_t* __restrict theirs = right.widened;
  const uint64_t* __restrict keys = right.keys;
  uint8_t* __restrict is_own = right.is_own;
  for (size_t row = 0; row < matrix.rows; ++row) {
    float* __restrict cells = matrix.cells + row * matrix.stride;
    const int16_t* __restrict ours = left.widened + row * MATCH_DIMENSIONS;
    const size_t low = matrix.low[row];
    const size_t width = matrix.high[row] - low;
    const uint64_t key = left.keys[row];
    int32_t shared = 0;
    for (size_t at = 0; at < width; ++at) {
      const auto same = static_cast<int32_t>(keys[low + at] == key);
      shared |= same;
      is_own[low + at] &= same ^ 1;
      // Far above any dot product, so that the same word is clamped to 1
      const int32_t product = dot_product(ours, theirs + (low + at) * MATCH_DIMENSIONS);
      store(cells + at, product + same * (3 << 29));
    }
    left.is_own[row] = shared ^ 1;
  }
  // A pass of its own, as a wide load would wait for the narrow stores just before it.
  const Floats zero{};
  for (size_t row = 0; row < matrix.rows; ++row) {
    float* cells = matrix.cells + row * matrix.stride;
    for (int32_t column = matrix.low[row]; column < matrix.high[row];
         column += LANES, cells += LANES) {
      const auto dots = load<Integers>(cells);
      const Floats scales = load<Floats>(right.scales + column) * left.scales[row];
      const Floats cosines = larger(__builtin_convertvector(dots, Floats) * scales, zero);
      store(cells, ((cosines > 1.0F) | (dots >= 1 << 30)) ? zero + 1.0F : cosines);
    }
  }
}

Integers levels(const float* cells) {
  return __builtin_convertvector(load<Floats>(cells) * 255.0F, Integers);
}

// A rank holds the match and its two neighbours' matches, and then the position, the first highest.
void best_matches(const Matrix& matrix, const MatchedWords& left, const MatchedWords& right) {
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
    left.best[row] = largest_lane<float>(best);
    left.partners[row] = 8191 - largest_lane<int32_t>(partner) % 8192;
  }
  for (size_t column = 0; column < matrix.columns; column += LANES) {
    store(right.partners + column, 8191 - (load<Integers>(right.partners + column) & 8191));
  }
}

void link_strengths(const Matrix& matrix, const float* left_best, const float* right_best,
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
    const auto own = largest_lane<float>(strongest);
    partners[row] = largest_lane<int32_t>(strongest == own ? places : Integers{});
    leads[row] = 3 * own - sum_of_lanes(sums);
  }
}

template <size_t UNITS>
void add_units(const Network& network, size_t first, const float* inputs, size_t stride,
               Floats* outputs) {
  Floats hidden[UNITS];
  for (size_t unit = 0; unit < UNITS; ++unit)
    hidden[unit] = Floats{} + network.hidden_biases[first + unit];
  const float* weights = network.hidden_weights + first * network.inputs;
  for (size_t input = 0; input < network.inputs; ++input) {
    const auto values = load<Floats>(inputs + input * stride);
    for (size_t unit = 0; unit < UNITS; ++unit)
      hidden[unit] += values * weights[unit * network.inputs + input];
  }
  for (size_t unit = 0; unit < UNITS; ++unit) {
    const Floats active = larger(hidden[unit], Floats{});
    for (size_t output = 0; output < NETWORK_OUTPUTS; ++output) {
      outputs[output] += active * network.output_weights[output * network.units + first + unit];
    }
  }
}

void word_network(const Network& network, const float* inputs, float* outputs, size_t words,
                  size_t stride) {
  for (size_t word = 0; word < words; word += LANES) {
    Floats sums[NETWORK_OUTPUTS];
    for (size_t output = 0; output < NETWORK_OUTPUTS; ++output)
      sums[output] = Floats{} + network.output_biases[output];
    size_t unit = 0;
    // Eight sums at a time hide the latency of a multiply-add.
    for (; unit + 8 <= network.units; unit += 8)
      add_units<8>(network, unit, inputs + word, stride, sums);
    for (; unit < network.units; ++unit) add_units<1>(network, unit, inputs + word, stride, sums);
    for (size_t output = 0; output < NETWORK_OUTPUTS; ++output)
      store(outputs + output * stride + word, sums[output]);
    store(outputs + NETWORK_OUTPUTS * stride + word,
          1.0F + exp_of_minus_size(sums[NETWORK_OUTPUTS - 1]));
  }
}

void head_units(const float* features, size_t count, const float* slopes, const float* shifts,
                size_t units, float* hidden) {
  for (size_t unit = 0; unit < units; unit += LANES) {
    auto sums = load<Floats>(shifts + unit);
    for (size_t at = 0; at < count; ++at)
      sums += load<Floats>(slopes + at * units + unit) * features[at];
    const Floats small = exp_of_minus_size(2.0F * sums);
    const Floats size = (1.0F - small) / (1.0F + small);
    store(hidden + unit, sums < 0.0F ? -size : size);
  }
}

void window_units(float* __restrict hidden, const int8_t* __restrict first,
                  const int8_t* __restrict second, const int8_t* __restrict third,
                  const float* __restrict shared, size_t units) {
  for (size_t unit = 0; unit < units; ++unit) {
    const auto rows = static_cast<int16_t>(first[unit] + second[unit] + third[unit]);
    hidden[unit] = larger(shared[unit] + static_cast<float>(rows), 0.0F);
  }
}

// Each lane gets the dot product of two bytes with the two 16-bit halves of its `factors`.
Integers multiply_pairs(const int8_t* bytes, Integers factors) {
  // NOLINTBEGIN(portability-simd-intrinsics): vector types have no such operation
#if defined(__AVX512F__)
  const auto sums =
      _mm512_madd_epi16(_mm512_cvtepi8_epi16(load<__m256i>(bytes)), load<__m512i>(&factors));
#elif defined(__AVX2__)
  const auto sums =
      _mm256_madd_epi16(_mm256_cvtepi8_epi16(load<__m128i>(bytes)), load<__m256i>(&factors));
#elif defined(__SSE2__)
  const __m128i narrow = _mm_cvtsi64_si128(load<int64_t>(bytes));
  const auto sums =
      _mm_madd_epi16(_mm_srai_epi16(_mm_unpacklo_epi8(narrow, narrow), 8), load<__m128i>(&factors));
#else
  using Pairs = int16_t __attribute__((vector_size(2 * LANES)));
  const auto pairs = __builtin_convertvector(load<Pairs>(bytes), Integers);
  const Integers sums =
      (((pairs & 0xFF) ^ 0x80) - 0x80) * (((factors & 0xFFFF) ^ 0x8000) - 0x8000) +
      (pairs >> 8) * (factors >> 16);
#endif
  // NOLINTEND(portability-simd-intrinsics)
  return load<Integers>(&sums);
}

void add_product(float* sum, const float* vector, const float* scales, size_t rows,
                 const int8_t* matrix, size_t blocks) {
  float scaled[MAX_UNITS + MAX_LANES];
  for (size_t row = 0; row < rows; ++row) scaled[row] = vector[row] * scales[row];
  store(scaled + rows, Floats{});
  Floats most = Floats{} + 1e-30F;
  for (size_t row = 0; row < rows; row += LANES) {
    const auto values = load<Floats>(scaled + row);
    most = larger(larger(values, -values), most);
  }
  const float step = largest_lane<float>(most) / 32767;
  using Halves = int16_t __attribute__((vector_size(2 * LANES)));
  int16_t factors[MAX_UNITS + MAX_LANES];
  for (size_t row = 0; row < rows; row += LANES) {
    const Floats values = load<Floats>(scaled + row) * (1 / step);
    const Floats rounded = values < 0.0F ? values - 0.5F : values + 0.5F;
    store(factors + row,
          __builtin_convertvector(__builtin_convertvector(rounded, Integers), Halves));
  }

  constexpr size_t VECTORS = BLOCK_COLUMNS / LANES;
  for (size_t block = 0; block < blocks; ++block, sum += BLOCK_COLUMNS) {
    Integers sums[VECTORS] = {};
    for (size_t row = 0; row < rows; row += 2, matrix += 2 * BLOCK_COLUMNS) {
      const Integers both = Integers{} + load<int32_t>(factors + row);
#pragma GCC unroll 16
      for (size_t at = 0; at < VECTORS; ++at)
        sums[at] += multiply_pairs(matrix + 2 * LANES * at, both);
    }
#pragma GCC unroll 16
    for (size_t at = 0; at < VECTORS; ++at) {
      store(sum + at * LANES,
            load<Floats>(sum + at * LANES) + __builtin_convertvector(sums[at], Floats) * step);
    }
  }
}

}  // namespace

extern const Kernels STSNN_KERNELS;
const Kernels STSNN_KERNELS = {STSNN_KERNELS_NAME, add<int8_t>,  add<float>,     dot,
                               similarities,       best_matches, link_strengths, word_network,
                               head_units,         window_units, add_product};

}  // namespace stsnn
