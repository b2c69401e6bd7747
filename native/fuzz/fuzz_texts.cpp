// The input is two texts, with a tab between them.
#include <algorithm>
#include <cmath>

#include "fuzzing.h"

namespace stsnn {
namespace {

void fuzz(const char* data, size_t size) {
  static const SeparateTensors pinned(pinned_file().data(), pinned_file().size());
  static const Model models[] = {{pinned.tensors, some_kernels(0)},
                                 {pinned.tensors, some_kernels(1)},
                                 {pinned.tensors, some_kernels(2)}};
  const char* tab = std::find(data, data + size, '\t');
  const std::vector<char> left(data, tab);  // a copy, so that a read past its end is seen
  const std::string_view first(left.data(), left.size());
  const std::string_view second =
      std::string_view(data, size).substr(std::min(left.size() + 1, size));

  Comparer comparer;
  Judgement forward{};
  try {
    forward = judge(comparer, models[size % 3], first, second);
  } catch (const TextError&) {
    return;
  }
  const Judgement same = judge(comparer, models[size % 3], first, first);
  expect((same.score == 5 && same.equivalence == 1) || (same.score == 0 && same.equivalence == 0),
         "a text equals itself, unless it is blank");
  // On other kernels, and with what the pairs before left in the scratch memory
  const Judgement backward = judge(comparer, models[(size + 1) % 3], second, first);
  expect(std::abs(forward.score - backward.score) < 1e-4F, "the score is symmetric");
  expect(std::abs(forward.equivalence - backward.equivalence) < 1e-4F, "equivalence is symmetric");
}

}  // namespace
}  // namespace stsnn

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  stsnn::fuzz(reinterpret_cast<const char*>(data), size);
  return 0;
}
