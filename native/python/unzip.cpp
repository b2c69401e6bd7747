#include "unzip.h"

#include <cstdint>
#include <cstring>
#include <vector>

namespace nb = nanobind;

namespace stsnn {
namespace {

bool is_plain_sequence(PyObject* object) {
  return PyList_CheckExact(object) || PyTuple_CheckExact(object);
}

// The other threads wait for this work, most of which is cache misses.
constexpr size_t kAhead = 16;

[[gnu::always_inline]] inline void prefetch_pairs(PyObject** rows) {
  __builtin_prefetch(rows[2 * kAhead]);
  if (!is_plain_sequence(rows[kAhead]) || PySequence_Fast_GET_SIZE(rows[kAhead]) != 2) return;
  for (const size_t side : {0, 1}) __builtin_prefetch(PySequence_Fast_ITEMS(rows[kAhead])[side]);
}

// Appends the text's UTF-8, unless it is no string or has a lone surrogate.
bool add_text(PyObject* text, std::vector<const char*>& starts, int64_t* offsets,
              std::vector<nb::object>& encoded) {
  if (!PyUnicode_Check(text)) return false;
  Py_ssize_t size = PyUnicode_GET_LENGTH(text);
  const auto* start = static_cast<const char*>(PyUnicode_DATA(text));
  if (!PyUnicode_IS_ASCII(text)) {  // `PyUnicode_AsUTF8` would leave a copy in the caller's string
    encoded.push_back(nb::steal(PyUnicode_AsUTF8String(text)));
    if (!encoded.back().is_valid()) {
      PyErr_Clear();
      return false;
    }
    start = PyBytes_AS_STRING(encoded.back().ptr());
    size = PyBytes_GET_SIZE(encoded.back().ptr());
  }
  offsets[starts.size() + 1] = offsets[starts.size()] + size;
  starts.push_back(start);
  return true;
}

template <typename T>
std::pair<nb::object, T*> new_bytes(size_t count) {
  nb::object bytes =
      nb::steal(PyBytes_FromStringAndSize(nullptr, static_cast<Py_ssize_t>(count * sizeof(T))));
  if (!bytes.is_valid()) throw nb::python_error();
  return {bytes, reinterpret_cast<T*>(PyBytes_AS_STRING(bytes.ptr()))};
}

}  // namespace

nb::object unzip(nb::handle pairs) {
  if (!is_plain_sequence(pairs.ptr())) return nb::none();
  const auto count = static_cast<size_t>(PySequence_Fast_GET_SIZE(pairs.ptr()));
  PyObject** rows = PySequence_Fast_ITEMS(pairs.ptr());
  const std::pair<nb::object, int64_t*> offsets[2] = {new_bytes<int64_t>(count + 1),
                                                      new_bytes<int64_t>(count + 1)};
  std::vector<const char*> starts[2];
  std::vector<nb::object> encoded;
  for (const size_t side : {0, 1}) {
    offsets[side].second[0] = 0;
    starts[side].reserve(count);
  }
  for (size_t row = 0; row < count; ++row) {
    if (row + 2 * kAhead < count) prefetch_pairs(rows + row);
    if (!is_plain_sequence(rows[row]) || PySequence_Fast_GET_SIZE(rows[row]) != 2)
      return nb::none();
    for (const size_t side : {0, 1}) {
      PyObject* text = PySequence_Fast_ITEMS(rows[row])[side];
      if (!add_text(text, starts[side], offsets[side].second, encoded)) return nb::none();
    }
  }
  nb::list buffers;
  for (const size_t side : {0, 1}) {
    const int64_t* places = offsets[side].second;
    const auto [bytes, data] = new_bytes<char>(places[count]);
    for (size_t row = 0; row < count; ++row) {
      if (row + kAhead < count) {
        __builtin_prefetch(starts[side][row + kAhead]);
        __builtin_prefetch(starts[side][row + kAhead] +
                           (places[row + kAhead + 1] - places[row + kAhead]));
      }
      std::memcpy(data + places[row], starts[side][row], places[row + 1] - places[row]);
    }
    buffers.append(offsets[side].first);
    buffers.append(bytes);
  }
  return std::move(buffers);
}

}  // namespace stsnn
