// The loops that use vector instructions. kernels.cpp is compiled once for each instruction set.
#pragma once

#include <cstddef>
#include <cstdint>

namespace stsnn {

constexpr size_t MATCH_DIMENSIONS = 64;  // narrower vectors are padded with zeros
constexpr size_t MAX_LANES = 16;         // arrays that kernels touch have this much spare room
constexpr size_t NETWORK_SCALARS = 12;   // the word network's inputs, beside two narrow vectors
constexpr size_t NETWORK_OUTPUTS = 4;
constexpr size_t NETWORK_BLOCK = 2 * MAX_LANES;  // its units are padded to a multiple of this
constexpr size_t MAX_UNITS = 512;       // of a window layer, whose kernel keeps them on the stack
constexpr size_t BLOCK_COLUMNS = 64;    // the window layer is padded to multiples of this
constexpr size_t STRIP_COLUMNS = 32;    // of a matrix, which stay in the first cache together
constexpr size_t BATCH_TEXTS = 16;      // the most that are analysed together
constexpr size_t WINDOW_LOOKAHEAD = 6;  // `window` prefetches for the word so many places on

// A term of a weighted sum of vectors.
struct Row {
  const void* values;
  float factor;
  bool is_int8;  // or else float
};

struct WindowWord {
  const int8_t* rows;  // (3, units): for the word after it, for itself, and for the word before it
  float weight;
};

// Both sizes are multiples of BLOCK_COLUMNS.
struct PackedMatrix {
  const float* strips;  // (columns / STRIP_COLUMNS, rows, STRIP_COLUMNS)
  size_t rows;
  size_t columns;
};

// Table rows that are soon to be read
struct Upcoming {
  const void* const* rows;
  size_t count;
  size_t bytes;  // of each
};

// Word similarities. Row i has columns low[i] to before high[i], at cells[i * stride]. It has
// zeros on both sides, as far as the neighbouring rows reach, and there is a row of zeros at each
// end.
struct Matrix {
  float* cells;
  size_t stride;
  size_t rows;
  size_t columns;
  const int32_t* low;  // valid from -1 to `rows`
  const int32_t* high;
};

// One text's words, as the matrix kernels see them.
struct MatchedWords {
  const int8_t* const* vectors;
  const float* scales;  // 1 over each vector's length
  const uint64_t* keys;
  int16_t* widened;  // room for the vectors
  int32_t* is_own;   // set to whether no word in reach has its key
  float* best;
  int32_t* partners;
};

struct MatchSums {
  float mean;       // the weighted mean of the words' best matches
  float unmatched;  // the weighted sum of what they fall short of 1
};

// One hidden layer of rectified units. The weights are (inputs, units) and (outputs, units).
struct Network {
  size_t dimensions;  // of a narrow vector
  size_t units;
  const float* hidden_weights;
  const float* hidden_biases;
  const float* output_weights;
  const float* output_biases;
};

// The network's inputs for one word, and the word's weight.
struct NetworkWord {
  float scalars[NETWORK_SCALARS];
  const float* vector;
  const float* partner_vector;
  float weight;
};

// Units of the head that share a gate. Those beyond `count` are zeros.
struct alignas(64) HeadUnits {
  float shifts[MAX_LANES];
  float weights[MAX_LANES];
  float resting[MAX_LANES];  // tanh of the shifts
  size_t count;
  int32_t gate;  // 1 + a feature, or 0
};

// Vectors as a byte for each dimension, less 128, times a scale for each vector.
struct Codes {
  const uint8_t* bytes;
  const float* scales;
  const float* penalties;  // to take from each vector's product, or null
  size_t rows;
  size_t width;  // a multiple of BLOCK_COLUMNS
};

struct CodedQuery {
  const int8_t* bytes;  // within 63 of 0, or AVX2's sums of two products would saturate
  int32_t offset;       // 128 times their sum
  float step;
};

struct ScannedRow {
  float product;
  uint32_t row;
};

struct Kernels {
  const char* name;
  void (*add_floats)(float* sum, const float* vector, float factor, size_t dimensions);
  float (*dot)(const float* first, const float* second, size_t dimensions);
  // Divides by the vector's length, or by `least` if that is more. `to` may be `vector`.
  void (*normalise)(float* to, const float* vector, size_t dimensions, float least);
  // Adds the first `dimensions` of each row, times its factor.
  void (*add_rows)(float* sum, const Row* rows, size_t count, size_t dimensions);
  // The window layer over one text. It multiplies the factors of `vectors` by the words' gates, and
  // adds their weighted units to `pooled`. It reads `words` from -1 to WINDOW_LOOKAHEAD past the
  // last.
  void (*window)(const WindowWord* words, Row* vectors, size_t count, const float* shared,
                 const float* gate_weights, size_t units, float* pooled);
  // Adds (count, rows) `vectors` times the matrix to (count, columns) `sums`. It works in floats:
  // vectors rounded to 16 bits would move scores by 1e-4. The products leave the memory idle, so
  // `upcoming` is prefetched between their tiles.
  void (*add_products)(const PackedMatrix& matrix, const float* vectors, size_t count, float* sums,
                       Upcoming upcoming);
  // Fills the matrix, and `is_own`.
  void (*similarities)(const Matrix& matrix, const MatchedWords& left, const MatchedWords& right);
  // Fills `best` and `partners`.
  void (*best_matches)(const Matrix& matrix, const MatchedWords& left, const MatchedWords& right);
  // How far each similarity is above `least` and the two words' best, less `margin`. Gives each
  // row's partner, its strongest; three times that less the row's sum; and adds to each column's
  // sum.
  void (*link_strengths)(const Matrix& matrix, const float* left_best, const float* right_best,
                         float least, float margin, int32_t* partners, float* leads,
                         float* column_sums);
  // Adds half of the words' weighted share above each level to `shares`.
  MatchSums (*match_profile)(const float* best, const float* weights, size_t words, size_t levels,
                             float* shares);
  // Sums over the words: of each output but the last, weighted and without its bias; and of the
  // last one's softplus. Three words of weight 0 must follow them.
  void (*word_network)(const Network& network, const NetworkWord* words, size_t count,
                       float* outputs);
  // The weighted sum of the units' tanh, less their resting values. `slopes` is (count, MAX_LANES).
  float (*head_units)(const HeadUnits& units, const float* slopes, const float* features,
                      size_t count);
  // Writes the rows whose product with the query is `least` or more, and gives their number.
  size_t (*scan_codes)(const Codes& codes, CodedQuery query, float least, ScannedRow* found);
};

constexpr size_t round_up(size_t size, size_t step) { return (size + step - 1) / step * step; }

// The best that this processor has, or that of the name. Null if it lacks that one.
const Kernels* find_kernels(const char* name = nullptr);

}  // namespace stsnn
