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

// `larger` than 0, by the bits: for floats GCC would compare and then blend.
static Floats rectified(Floats vector) { return Floats(larger(Integers(vector), Integers{})); }

static Floats as_floats(Integers vector) { return __builtin_convertvector(vector, Floats); }

// The lanes at these places of the two vectors end to end.
template <size_t... PLACE, typename Vector>
static Vector shuffled(Vector first, Vector second) {
#ifdef __clang__
  return __builtin_shufflevector(first, second, PLACE...);
#else
  return __builtin_shuffle(first, second, Integers{PLACE...});
#endif
}

using EachLane = std::make_index_sequence<LANES>;

// Combines each lane with the one STEP away, then half as far, until all lanes hold the result.
template <size_t STEP, typename Vector, typename Combine, size_t... LANE>
static auto reduce(Vector vector, Combine combine, std::index_sequence<LANE...> lanes) {
  if constexpr (STEP == 0) {
    return vector[0];
  } else {
    return reduce<STEP / 2>(combine(vector, shuffled<(LANE ^ STEP)...>(vector, vector)), combine,
                            lanes);
  }
}

template <typename Vector>
static auto largest_lane(Vector vector) {
  return reduce<LANES / 2>(
      vector, [](Vector first, Vector second) { return larger(first, second); }, EachLane());
}

static float sum_of_lanes(Floats vector) {
  return reduce<LANES / 2>(
      vector, [](Floats first, Floats second) { return first + second; }, EachLane());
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
  return shuffled<(2 * LANE + START)...>(first, second);
}

template <size_t START, typename Vector>
static Vector alternate_lanes(Vector first, Vector second) {
  return alternate_lanes<START>(first, second, EachLane());
}

// Of two vectors end to end, the lanes that `sums_of_lanes` adds where it has COUNT vectors. Up to
// four, each block of four lanes is interleaved by itself, which takes the quickest instructions.
template <size_t COUNT>
static constexpr size_t summed_place(size_t lane, size_t half) {
  const size_t block = lane / 4 * 4;
  const size_t within = lane % 4;
  if (COUNT == 2) return within % 2 * LANES + block + within / 2 + 2 * half;
  if (COUNT == 4) return within / 2 * LANES + block + within % 2 + 2 * half;
  return 2 * block + within + 4 * half;
}

template <size_t COUNT, typename Vector, size_t... LANE>
static Vector added_halves(Vector first, Vector second, std::index_sequence<LANE...> /*lanes*/) {
  return shuffled<summed_place<COUNT>(LANE, 0)...>(first, second) +
         shuffled<summed_place<COUNT>(LANE, 1)...>(first, second);
}

// Lane i gets the sum of the lanes of `vector_at(i)`, in far fewer steps than one sum at a time.
template <size_t COUNT = LANES, typename VectorAt>
[[gnu::always_inline]] static inline auto sums_of_lanes(VectorAt vector_at, size_t first = 0) {
  if constexpr (COUNT == 1) {
    return vector_at(first);
  } else {
    const auto low = sums_of_lanes<COUNT / 2>(vector_at, first);
    const auto high = sums_of_lanes<COUNT / 2>(vector_at, first + COUNT / 2);
    return added_halves<COUNT>(low, high, EachLane());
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

// Adds to each lane the dot product of its two 16-bit halves in `first` with those in `second`.
static Integers add_pair_products(Integers sums, Integers first, Integers second) {
#if defined(__AVX512F__)
  return Integers(_mm512_dpwssd_epi32(__m512i(sums), __m512i(first), __m512i(second)));
#elif defined(__AVX2__)
  return sums + Integers(_mm256_madd_epi16(__m256i(first), __m256i(second)));
#elif defined(__SSE2__)
  return sums + Integers(_mm_madd_epi16(__m128i(first), __m128i(second)));
#else
  const auto low = [](Integers pairs) {
    return __builtin_convertvector(__builtin_convertvector(pairs, Halves), Integers);
  };
  return sums + low(first) * low(second) + (first >> 16) * (second >> 16);
#endif
}

// Adds to each lane the dot product of its four unsigned bytes in `first` with the signed ones in
// `second`, which are within 63 of 0.
static Integers add_byte_products(Integers sums, Integers first, Integers second) {
#if defined(__AVX2__) && !defined(__AVX512F__)
  const auto pairs = Integers(_mm256_maddubs_epi16(__m256i(first), __m256i(second)));
  return add_pair_products(sums, pairs, Integers{} + 0x10001);
#else
  using Signed = int16_t __attribute__((vector_size(4 * LANES)));
  using Unsigned = uint16_t __attribute__((vector_size(4 * LANES)));
  const Signed low = Signed(Unsigned(first) & 255) * (Signed(Unsigned(second) << 8) >> 8);
  const Signed high = Signed(Unsigned(first) >> 8) * (Signed(second) >> 8);
  return add_pair_products(sums, Integers(low + high), Integers{} + 0x10001);
#endif
}

// NOLINTEND(portability-simd-intrinsics)

}  // namespace stsnn
