// Vectors as wide as the instruction set's, for kernels.cpp alone. Every function is static, as the
// linker could otherwise give one set of kernels another's instructions.
#pragma once

#include <utility>

#include "kernels.h"

#ifdef __SSE2__
#include <immintrin.h>  // its functions are always inlined
#endif

namespace stsnn {

#if defined(__AVX512F__)
constexpr size_t LANES = 16;
#elif defined(__AVX2__)
constexpr size_t LANES = 8;
#else
constexpr size_t LANES = 4;  // SSE2 and NEON
#endif

using Floats = float __attribute__((vector_size(4 * LANES)));
using Integers = int32_t __attribute__((vector_size(4 * LANES)));
using Halves = int16_t __attribute__((vector_size(2 * LANES)));

template <typename Vector, typename Element>
static Vector load(const Element* from) {
  Vector vector;
  __builtin_memcpy(&vector, from, sizeof(vector));
  return vector;
}

template <typename Vector, typename Element>
static void store(Element* to, Vector vector) {
  __builtin_memcpy(to, &vector, sizeof(vector));
}

template <typename Vector>
static Vector larger(Vector first, Vector second) {
  return first > second ? first : second;
}

template <typename Vector>
static Vector smaller(Vector first, Vector second) {
  return first < second ? first : second;
}

static Floats as_floats(Integers vector) { return __builtin_convertvector(vector, Floats); }

// Halves the vector until one lane is left, by shuffles that the compiler picks.
template <size_t COUNT, typename Element, typename Combine>
static Element reduce(const Element* lanes, Combine combine) {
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
static Element largest_lane(Vector vector) {
  Element lanes[LANES];
  store(lanes, vector);
  return reduce<LANES>(lanes, [](auto first, auto second) { return larger(first, second); });
}

static float sum_of_lanes(Floats vector) {
  float lanes[LANES];
  store(lanes, vector);
  return reduce<LANES>(lanes, [](auto first, auto second) { return first + second; });
}

// exp(-|x|), to about 2e-7: a power of two times a Taylor series.
static Floats exp_of_minus_size(Floats x) {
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

static Integers lane_numbers() {
  Integers numbers{};
  for (size_t lane = 0; lane < LANES; ++lane) numbers[lane] = static_cast<int32_t>(lane);
  return numbers;
}

// Every second lane of two vectors end to end, from lane START on.
template <size_t START, typename Vector, size_t... LANE>
static Vector alternate_lanes(Vector first, Vector second, std::index_sequence<LANE...> /*lanes*/) {
#ifdef __clang__
  return __builtin_shufflevector(first, second, (2 * LANE + START)...);
#else
  return __builtin_shuffle(first, second, Integers{(2 * LANE + START)...});
#endif
}

template <size_t START, typename Vector>
static Vector alternate_lanes(Vector first, Vector second) {
  return alternate_lanes<START>(first, second, std::make_index_sequence<LANES>());
}

// Lane i gets the sum of the lanes of `vector_at(i)`, in far fewer steps than one sum at a time.
template <size_t COUNT = LANES, typename VectorAt>
[[gnu::always_inline]] static inline auto sums_of_lanes(VectorAt vector_at, size_t first = 0) {
  if constexpr (COUNT == 1) {
    return vector_at(first);
  } else {
    const auto low = sums_of_lanes<COUNT / 2>(vector_at, first);
    const auto high = sums_of_lanes<COUNT / 2>(vector_at, first + COUNT / 2);
    return alternate_lanes<0>(low, high) + alternate_lanes<1>(low, high);
  }
}

// NOLINTBEGIN(portability-simd-intrinsics): vector types lack these operations, or are slow at them

// Twice as many bytes as lanes, as 16-bit numbers: two in each lane.
static Integers load_byte_pairs(const int8_t* bytes) {
#if defined(__AVX512F__)
  const auto pairs = _mm512_cvtepi8_epi16(load<__m256i>(bytes));
#elif defined(__AVX2__)
  const auto pairs = _mm256_cvtepi8_epi16(load<__m128i>(bytes));
#else
  using Bytes = int8_t __attribute__((vector_size(2 * LANES)));
  using Pairs = int16_t __attribute__((vector_size(4 * LANES)));
  const auto pairs = __builtin_convertvector(load<Bytes>(bytes), Pairs);
#endif
  return load<Integers>(&pairs);
}

// A byte in each lane.
static Integers load_bytes(const int8_t* bytes) {
#if defined(__AVX512F__)
  const auto wide = _mm512_maskz_cvtepi8_epi32(0xFFFF, load<__m128i>(bytes));
#elif defined(__AVX2__)
  const auto wide = _mm256_cvtepi8_epi32(_mm_cvtsi64_si128(load<int64_t>(bytes)));
#elif defined(__SSE2__)
  const __m128i narrow = _mm_cvtsi32_si128(load<int32_t>(bytes));
  const __m128i doubled = _mm_unpacklo_epi8(narrow, narrow);
  const auto wide = _mm_srai_epi32(_mm_unpacklo_epi16(doubled, doubled), 24);
#else
  using Bytes = int8_t __attribute__((vector_size(LANES)));
  const auto wide =
      __builtin_convertvector(__builtin_convertvector(load<Bytes>(bytes), Halves), Integers);
#endif
  return load<Integers>(&wide);
}

// Each lane gets the dot product of its two 16-bit halves in `first` with those in `second`.
static Integers multiply_pairs(Integers first, Integers second) {
#if defined(__AVX512F__)
  const auto sums = _mm512_madd_epi16(load<__m512i>(&first), load<__m512i>(&second));
#elif defined(__AVX2__)
  const auto sums = _mm256_madd_epi16(load<__m256i>(&first), load<__m256i>(&second));
#elif defined(__SSE2__)
  const auto sums = _mm_madd_epi16(load<__m128i>(&first), load<__m128i>(&second));
#else
  const auto low = [](Integers pairs) {
    return __builtin_convertvector(__builtin_convertvector(pairs, Halves), Integers);
  };
  const Integers sums = low(first) * low(second) + (first >> 16) * (second >> 16);
#endif
  return load<Integers>(&sums);
}

// NOLINTEND(portability-simd-intrinsics)

}  // namespace stsnn
