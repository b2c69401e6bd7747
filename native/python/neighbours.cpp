#include "neighbours.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>
#include <numeric>

namespace stsnn {
namespace {

constexpr size_t kRowsAtOnce = 64;  // their codes stay in the nearest cache from query to query
constexpr size_t kQueriesAtOnce = 32;
// Of a step. Rounding errors are uniform, so this is 7 deviations of a difference of two products.
constexpr float kMargin = 2.9F;

// Writes each value as `zero` plus a whole number of steps, up to `most`. Gives the step.
template <typename Byte>
float round_to_steps(const float* __restrict vector, size_t dimensions, float most, int zero,
                     Byte* __restrict bytes) {
  int32_t bits = 0;  // of the largest size: a loop over integers is vectorised
  for (size_t at = 0; at < dimensions; ++at) {
    int32_t own = 0;
    std::memcpy(&own, vector + at, sizeof(own));
    bits = std::max(bits, own & 0x7FFFFFFF);
  }
  float largest = 0;
  std::memcpy(&largest, &bits, sizeof(bits));
  largest = std::max(largest, 1e-20F);
  const float factor = most / largest;
  for (size_t at = 0; at < dimensions; ++at)
    bytes[at] = static_cast<Byte>(static_cast<int>(vector[at] * factor + 128.5F) + (zero - 128));
  return largest / most;
}

// One query's scan
class Scan {
 public:
  void start(const Kernels& kernels, const HeldVectors& held, const float* query) {
    codes_.read(query, held.dimensions);
    const float length = std::sqrt(kernels.dot(query, query, held.dimensions));
    margin_ = kMargin * std::hypot(codes_.coded().step, held.coarsest * length);
    least_ = -std::numeric_limits<float>::infinity();
    highest_.clear();
    close_.clear();
  }

  void read(const Kernels& kernels, const HeldVectors& held, size_t first, size_t count) {
    const Codes& all = held.codes;
    const Codes part{all.bytes + first * all.width, all.scales + first, nullptr,
                     std::min(kRowsAtOnce, all.rows - first), all.width};
    ScannedRow found[kRowsAtOnce];
    const size_t size = kernels.scan_codes(part, codes_.coded(), least_, found);
    for (size_t at = 0; at < size; ++at) {
      const float product = found[at].product;
      const auto place = static_cast<uint32_t>(first + found[at].row);
      if (product < least_ || held.rows[place] < 0) continue;
      close_.push_back({product, place});
      if (highest_.size() == count) {
        if (product <= highest_.front()) continue;
        std::pop_heap(highest_.begin(), highest_.end(), std::greater<>());
        highest_.pop_back();
      }
      highest_.push_back(product);
      std::push_heap(highest_.begin(), highest_.end(), std::greater<>());
      if (highest_.size() == count) least_ = highest_.front() - margin_;
    }
  }

  void finish(const Kernels& kernels, const HeldVectors& held, const float* query, size_t count,
              float* products, int64_t* rows) {
    const auto is_far = [&](ScannedRow own) { return own.product < least_; };
    close_.erase(std::remove_if(close_.begin(), close_.end(), is_far), close_.end());
    const auto vector = [&](size_t at) { return held.vectors + close_[at].row * held.dimensions; };
    for (size_t at = 0; at < close_.size(); ++at) {
      for (size_t cell = 0; at + 2 < close_.size() && cell < held.dimensions; cell += 16)
        __builtin_prefetch(vector(at + 2) + cell);
      close_[at].product = kernels.dot(query, vector(at), held.dimensions);
    }
    const size_t size = std::min(count, close_.size());
    std::partial_sort(close_.data(), close_.data() + size, close_.data() + close_.size(),
                      [](ScannedRow one, ScannedRow other) {
                        return one.product > other.product ||
                               (one.product == other.product && one.row < other.row);
                      });
    for (size_t at = 0; at < count; ++at) {
      products[at] = at < size ? close_[at].product : -1;
      rows[at] = at < size ? held.rows[close_[at].row] : -1;
    }
  }

 private:
  QueryCodes codes_;
  float margin_ = 0, least_ = 0;
  std::vector<float> highest_;  // a heap, with the lowest of them first
  std::vector<ScannedRow> close_;
};

}  // namespace

float write_codes(const float* vector, size_t dimensions, uint8_t* bytes) {
  std::fill_n(bytes, round_up(dimensions, BLOCK_COLUMNS), 128);
  return round_to_steps(vector, dimensions, 127, 128, bytes);
}

void QueryCodes::read(const float* vector, size_t dimensions) {
  bytes_.assign(round_up(dimensions, BLOCK_COLUMNS), 0);
  step_ = round_to_steps(vector, dimensions, 63, 0, bytes_.data());
  offset_ = 128 * std::accumulate(bytes_.begin(), bytes_.end(), 0);
}

void find_nearest(const Kernels& kernels, const HeldVectors& held, const float* queries,
                  size_t query_count, size_t count, float* products, int64_t* rows) {
  if (count == 0) return;
  std::vector<Scan> scans(std::min(query_count, kQueriesAtOnce));
  for (size_t first = 0; first < query_count; first += scans.size()) {
    const size_t size = std::min(scans.size(), query_count - first);
    const auto query = [&](size_t at) { return queries + (first + at) * held.dimensions; };
    for (size_t at = 0; at < size; ++at) scans[at].start(kernels, held, query(at));
    for (size_t row = 0; row < held.codes.rows; row += kRowsAtOnce) {
      for (size_t at = 0; at < size; ++at) scans[at].read(kernels, held, row, count);
    }
    for (size_t at = 0; at < size; ++at) {
      const size_t start = (first + at) * count;
      scans[at].finish(kernels, held, query(at), count, products + start, rows + start);
    }
  }
}

}  // namespace stsnn
