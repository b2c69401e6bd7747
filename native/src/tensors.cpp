#include "tensors.h"

#include <algorithm>
#include <cmath>

#include "utf8.h"

namespace stsnn {
namespace {

template <typename T>
bool copy_within(const Tensor& tensor, int64_t low, int64_t high, std::vector<int32_t>& copy) {
  const T* values = tensor.as<T>();
  copy.assign(values, values + tensor.size());
  return std::all_of(values, values + tensor.size(),
                     [&](T value) { return value >= low && value < high; });
}

}  // namespace

size_t size_of(Type type) {
  constexpr size_t SIZES[] = {1, 1, 2, 2, 4, 8, 4, 8};
  return SIZES[static_cast<size_t>(type)];
}

const Tensor& Tensors::shaped(const std::string& name, size_t rows, size_t columns) const {
  const auto found = by_name.find(name);
  require(found != by_name.end(), name, "is missing");
  const Tensor& tensor = found->second;
  require((rows == ANY || tensor.rows == rows) && (columns == ANY || tensor.columns == columns) &&
              tensor.columns > 0 && tensor.size() < (1U << 30U),
          name, "has the wrong shape");
  require(reinterpret_cast<uintptr_t>(tensor.data) % size_of(tensor.type) == 0, name,
          "is not aligned");
  return tensor;
}

const Tensor& Tensors::floats(const std::string& name, size_t rows, size_t columns) const {
  const Tensor& tensor = shaped(name, rows, columns);
  require(tensor.type == Type::FLOAT32, name, "is not float32");
  const auto* values = tensor.as<float>();
  require(std::all_of(values, values + tensor.size(), [](float x) { return std::abs(x) < 1e6F; }),
          name, "has a value that is out of range");
  return tensor;
}

const Tensor& Tensors::vectors(const std::string& name, size_t rows, size_t columns) const {
  const Tensor& tensor = shaped(name, rows, columns);
  require(tensor.rows > 0, name, "is empty");
  return tensor.type == Type::INT8 ? tensor : floats(name, rows, columns);
}

std::vector<int32_t> Tensors::integers(const std::string& name, int64_t low, int64_t high,
                                       size_t rows, size_t columns) const {
  const Tensor& tensor = shaped(name, rows, columns);
  std::vector<int32_t> copy;
  bool fits = false;
  switch (tensor.type) {
    case Type::UINT8: fits = copy_within<uint8_t>(tensor, low, high, copy); break;
    case Type::UINT16: fits = copy_within<uint16_t>(tensor, low, high, copy); break;
    case Type::INT16: fits = copy_within<int16_t>(tensor, low, high, copy); break;
    case Type::INT32: fits = copy_within<int32_t>(tensor, low, high, copy); break;
    case Type::INT64: fits = copy_within<int64_t>(tensor, low, high, copy); break;
    default: require(false, name, "is not of an integer type");
  }
  require(fits, name, "has a value that is out of range");
  return copy;
}

std::vector<double> Tensors::doubles(const std::string& name, size_t rows) const {
  const Tensor& tensor = shaped(name, rows, 1);
  require(tensor.type == Type::FLOAT64, name, "is not float64");
  std::vector<double> values(tensor.as<double>(), tensor.as<double>() + tensor.size());
  require(std::all_of(values.begin(), values.end(), [](double x) { return std::abs(x) < 1e30; }),
          name, "has a value that is out of range");
  return values;
}

double Tensors::setting(const std::string& name, double low, double high) const {
  const double value = doubles(name, 1)[0];
  require(value >= low && value <= high, name, "is out of range");
  return value;
}

std::vector<std::u32string> Tensors::lines(const std::string& name) const {
  std::vector<std::u32string> found;
  const Tensor& tensor = shaped(name, ANY, 1);
  require(tensor.type == Type::UINT8, name, "is not uint8");
  require(for_each_line(tensor.as<uint8_t>(), tensor.size(),
                        [&](const std::u32string& line) { found.push_back(line); }),
          name, "is not UTF-8");
  return found;
}

}  // namespace stsnn
