// For tables that are read at random, where translating an address can cost as much as the read.
#pragma once

#include <cstddef>
#include <new>
#include <vector>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace stsnn {

template <typename T>
struct HugePageAllocator {
  using value_type = T;
  static constexpr size_t PAGE = size_t{1} << 21U;

  HugePageAllocator() = default;
  template <typename Other>
  explicit HugePageAllocator(const HugePageAllocator<Other>& /*other*/) {}

  static bool is_large(size_t count) { return count * sizeof(T) >= PAGE / 4; }
  static std::align_val_t alignment(size_t count) {
    return std::align_val_t{is_large(count) ? PAGE : 64};
  }

  T* allocate(size_t count) {
    const size_t bytes =
        is_large(count) ? (count * sizeof(T) + PAGE - 1) / PAGE * PAGE : count * sizeof(T);
    void* start = ::operator new(bytes, alignment(count));
#ifdef __linux__
    if (is_large(count)) madvise(start, bytes, MADV_HUGEPAGE);  // only a hint
#endif
    return static_cast<T*>(start);
  }
  void deallocate(T* start, size_t count) { ::operator delete(start, alignment(count)); }
  bool operator==(const HugePageAllocator& /*other*/) const { return true; }
  bool operator!=(const HugePageAllocator& /*other*/) const { return false; }
};

template <typename T>
using LargeTable = std::vector<T, HugePageAllocator<T>>;

// The same allocator starts a small array on a cache line, so that no vector load spans two.
template <typename T>
using Aligned = LargeTable<T>;

}  // namespace stsnn
