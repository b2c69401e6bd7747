// Scratch memory only grows, so that a thread soon allocates nothing.
#pragma once

#include <algorithm>
#include <cstddef>

namespace stsnn {

template <typename Vector>
void make_room(Vector& vector, size_t size) {
  if (vector.size() < size) vector.resize(size);
}

// The first `size` items become 0.
template <typename Vector>
void fill_zeros(Vector& vector, size_t size) {
  make_room(vector, size);
  std::fill_n(vector.data(), size, typename Vector::value_type{});
}

}  // namespace stsnn
