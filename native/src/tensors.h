// Named arrays in memory that someone else owns, checked as they are taken.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "errors.h"

namespace stsnn {

enum class Type : uint32_t { UINT8, INT8, UINT16, INT16, INT32, INT64, FLOAT32, FLOAT64, COUNT };

size_t size_of(Type type);

// Row-major, and aligned for its type. One axis is `rows` by 1, and none 1 by 1.
struct Tensor {
  Type type = Type::UINT8;
  size_t rows = 0;
  size_t columns = 1;
  const void* data = nullptr;

  [[nodiscard]] size_t size() const { return rows * columns; }
  template <typename T>
  [[nodiscard]] const T* as() const {
    return static_cast<const T*>(data);
  }
};

constexpr size_t ANY = SIZE_MAX;  // in place of a size

class Tensors {
 public:
  std::map<std::string, Tensor> by_name;

  [[nodiscard]] bool has(const std::string& name) const { return by_name.count(name) > 0; }
  [[nodiscard]] const Tensor& shaped(const std::string& name, size_t rows, size_t columns) const;
  // float32, of a size that no sum of them can overflow.
  [[nodiscard]] const Tensor& floats(const std::string& name, size_t rows,
                                     size_t columns = 1) const;
  // int8, or float32 once training has moved them.
  [[nodiscard]] const Tensor& vectors(const std::string& name, size_t rows, size_t columns) const;
  // A copy, from any integer type. Each is from `low` to below `high`.
  [[nodiscard]] std::vector<int32_t> integers(const std::string& name, int64_t low, int64_t high,
                                              size_t rows = ANY, size_t columns = 1) const;
  [[nodiscard]] std::vector<double> doubles(const std::string& name, size_t rows) const;
  [[nodiscard]] double setting(const std::string& name, double low, double high) const;
  // UTF-8 with a word on each line.
  [[nodiscard]] std::vector<std::u32string> lines(const std::string& name) const;
};

}  // namespace stsnn
