#include "inverted_file.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "neighbours.h"

namespace stsnn {
namespace {

constexpr size_t kVisitsAtOnce = 32;  // share each block while it is in the nearest cache
constexpr float kMargin = 1.2F;       // of a step: 4 deviations of a uniform rounding error
constexpr float kLeastGain = 1e-6F;   // so that equal vectors are not all measured closely
constexpr float kNoCosine = -9;

bool is_zero(const float* vector, size_t dimensions) {
  return std::all_of(vector, vector + dimensions, [](float value) { return value == 0; });
}

}  // namespace

// One visit. Products of codes pick out the few vectors that may be wanted. Their distances decide,
// since those tell apart vectors that are nearly equal. Among centroids, the products are enough.
class InvertedFile::Reader {
 public:
  void start(const Kernels& kernels, const List& list, const float* query, bool is_rough,
             float* cosines, int64_t* rows) {
    is_rough_ = is_rough;
    cosines_ = cosines;
    rows_ = rows;
    own_.resize(list.centre.size());
    apart_.resize(own_.size());
    std::transform(query, query + own_.size(), list.centre.data(), own_.data(), std::minus<>());
    codes_.read(own_.data(), own_.size());
    const float squares = kernels.dot(own_.data(), own_.data(), own_.size());
    const float error =
        std::hypot(list.longest * codes_.coded().step, list.coarsest * std::sqrt(squares));
    shift_ = 1 - squares / 2 + (is_rough ? 0 : kMargin * error - kLeastGain);
  }

  void read(const Kernels& kernels, const Block& block, size_t size, Wanted wanted) {
    const size_t width = block.bytes.size() / kBlockRows;
    ScannedRow found[kBlockRows];
    const size_t count =
        kernels.scan_codes({block.bytes.data(), block.scales, block.penalties, size, width},
                           codes_.coded(), floor(wanted) - shift_, found);
    for (size_t at = 0; at < count; ++at) {
      const size_t place = found[at].row;
      float cosine = found[at].product + shift_;
      if (!is_rough_ && cosine > floor(wanted)) {
        subtract(&block.bytes[place * width], block.scales[place], own_.data(), apart_.data(),
                 own_.size());
        cosine = 1 - kernels.dot(apart_.data(), apart_.data(), apart_.size()) / 2;
      }
      if (cosine <= floor(wanted)) continue;
      size_t turn = wanted.count - 1;
      for (; turn > 0 && cosines_[turn - 1] < cosine; --turn) {
        cosines_[turn] = cosines_[turn - 1];
        rows_[turn] = rows_[turn - 1];
      }
      cosines_[turn] = cosine;
      rows_[turn] = block.rows[place];
    }
  }

 private:
  static void subtract(const uint8_t* __restrict bytes, float scale, const float* __restrict from,
                       float* __restrict to, size_t size) {
    for (size_t at = 0; at < size; ++at)
      to[at] = from[at] - scale * static_cast<float>(bytes[at] - 128);
  }

  [[nodiscard]] float floor(Wanted wanted) const {
    const float least = wanted.sure > 0 ? cosines_[wanted.sure - 1] : wanted.least;
    return std::max(cosines_[wanted.count - 1], std::min(wanted.least, least));
  }

  std::vector<float> own_, apart_;  // the query less the centre, and less a vector
  QueryCodes codes_;
  bool is_rough_ = false;
  float shift_ = 0;  // from a scanned product to the highest cosine that it may stand for
  float* cosines_ = nullptr;
  int64_t* rows_ = nullptr;
};

InvertedFile::InvertedFile(const Kernels& kernels, const float* centroids, size_t lists,
                           size_t dimensions)
    : kernels_(kernels), lists_(lists) {
  centroids_.centre.resize(dimensions);
  for (size_t at = 0; at < lists; ++at) {
    const float* own = centroids + at * dimensions;
    lists_[at].centre.assign(own, own + dimensions);
    kernels.add_floats(centroids_.centre.data(), own, 1 / static_cast<float>(lists), dimensions);
  }
  for (size_t at = 0; at < lists; ++at)
    append(centroids_, lists_[at].centre.data(), static_cast<int64_t>(at));
}

void InvertedFile::find_lists(const float* queries, size_t count, size_t probes,
                              int64_t* closest) const {
  std::vector<Visit> visits(count);
  for (size_t query = 0; query < count; ++query) visits[query] = {&centroids_, query, lists()};
  std::vector<float> cosines(count * probes);
  run(visits, queries, count, {probes, probes, 1}, cosines.data(), closest);
}

void InvertedFile::search(const float* queries, size_t count, const int64_t* closest, size_t probes,
                          size_t most_scanned, Wanted wanted, float* cosines, int64_t* rows) const {
  std::vector<Visit> visits;
  for (size_t query = 0; query < count; ++query) {
    size_t room = is_zero(queries + query * dimensions(), dimensions()) ? 0 : most_scanned;
    for (size_t probe = 0; probe < probes; ++probe) {
      const List& list = lists_.at(static_cast<size_t>(closest[query * probes + probe]));
      const size_t size = std::min(room, list.size);
      if (size > 0) visits.push_back({&list, query, size});
      room -= size;
    }
  }
  std::sort(visits.begin(), visits.end(),
            [](const Visit& one, const Visit& other) { return one.list < other.list; });
  run(visits, queries, count, wanted, cosines, rows);
}

void InvertedFile::add(const float* vector, int64_t row, size_t list) {
  if (!is_zero(vector, dimensions())) append(lists_.at(list), vector, row);
}

void InvertedFile::append(List& list, const float* vector, int64_t row) const {
  const size_t size = dimensions();
  const size_t width = round_up(size, BLOCK_COLUMNS);
  const size_t place = list.size % kBlockRows;
  std::vector<float> apart(size);
  std::transform(vector, vector + size, list.centre.data(), apart.data(), std::minus<>());
  if (place == 0) list.blocks.push_back({std::vector<uint8_t>(kBlockRows * width), {}, {}, {}});
  Block& block = list.blocks.back();
  const float squares = kernels_.dot(apart.data(), apart.data(), size);
  block.scales[place] = write_codes(apart.data(), size, &block.bytes[place * width]);
  block.penalties[place] = squares / 2;
  block.rows[place] = row;
  list.coarsest = std::max(list.coarsest, block.scales[place]);
  list.longest = std::max(list.longest, std::sqrt(squares));
  ++list.size;
}

// The visits to one list stand together.
void InvertedFile::run(const std::vector<Visit>& visits, const float* queries, size_t count,
                       Wanted wanted, float* cosines, int64_t* rows) const {
  std::fill_n(cosines, count * wanted.count, kNoCosine);
  std::fill_n(rows, count * wanted.count, -1);
  std::vector<Reader> readers(kVisitsAtOnce);
  for (size_t first = 0, end = 0; first < visits.size(); first = end) {
    const List& list = *visits[first].list;
    for (; end < std::min(visits.size(), first + kVisitsAtOnce) && visits[end].list == &list;
         ++end) {
      const size_t query = visits[end].query;
      readers[end - first].start(kernels_, list, queries + query * dimensions(),
                                 &list == &centroids_, cosines + query * wanted.count,
                                 rows + query * wanted.count);
    }
    for (size_t row = 0; row < list.size; row += kBlockRows) {
      for (size_t at = first; at < end; ++at) {
        if (row >= visits[at].size) continue;
        readers[at - first].read(kernels_, list.blocks[row / kBlockRows],
                                 std::min(kBlockRows, visits[at].size - row), wanted);
      }
    }
  }
  for (size_t at = 0; at < count * wanted.count; ++at) {
    if (at % wanted.count >= wanted.sure && cosines[at] <= wanted.least) rows[at] = -1;
    if (rows[at] < 0) cosines[at] = -1;
  }
}

}  // namespace stsnn
