// What the fuzz targets share. scripts/check_native.sh builds and runs them.
#pragma once

#include <cstdlib>
#include <iostream>
#include <vector>

#include "comparer.h"
#include "model_file.h"

namespace stsnn {

inline void expect(bool holds, const char* promise) {
  if (holds) return;
  std::cerr << "Broken: " << promise << '\n';
  std::abort();
}

inline const MappedFile& pinned_file() {
  static const MappedFile file(PINNED_MODEL);
  return file;
}

// One of the sets that this processor has.
inline const Kernels& some_kernels(size_t choice) {
  const char* const names[] = {"portable", "avx2", "avx512"};
  const Kernels* kernels = find_kernels(names[choice % 3]);
  return kernels != nullptr ? *kernels : *find_kernels();
}

// Each tensor in an allocation of its own, so that AddressSanitizer sees a read past its end.
struct SeparateTensors {
  SeparateTensors(const uint8_t* bytes, size_t size) : tensors(read_model_file(bytes, size)) {
    for (auto& [name, tensor] : tensors.by_name) {
      const size_t skew = reinterpret_cast<uintptr_t>(tensor.data) % 8;  // it stays misaligned
      const auto* start = tensor.as<uint8_t>();
      copies.emplace_back(start - skew, start + tensor.size() * size_of(tensor.type));
      tensor.data = copies.back().data() + skew;
    }
  }

  Tensors tensors;
  std::vector<std::vector<uint8_t>> copies;
};

struct Judgement {
  float score, equivalence;
};

inline Judgement judge(Comparer& comparer, const Model& model, std::string_view first,
                       std::string_view second) {
  comparer.take(model, first, second);
  const Judgement found{comparer.score(), comparer.equivalence()};
  expect(found.score >= 0 && found.score <= 5, "a score is from 0 to 5");
  expect(found.equivalence >= 0 && found.equivalence <= 1, "equivalence is from 0 to 1");
  return found;
}

}  // namespace stsnn
