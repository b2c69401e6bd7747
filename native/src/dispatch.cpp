// Choosing kernels as the program runs, so that one build suits every processor of its family.
#include <cstring>

#include "kernels.h"

namespace stsnn {

extern const Kernels portable_kernels;
#ifdef STSNN_X86
extern const Kernels avx2_kernels;
extern const Kernels avx512_kernels;
#endif

const Kernels* find_kernels(const char* name) {
  const auto suits = [name](const Kernels& kernels) {
    return name == nullptr || std::strcmp(name, kernels.name) == 0;
  };
#ifdef STSNN_X86
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  const bool has_avx512 = has_avx2 && __builtin_cpu_supports("avx512bw") &&
                          __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  if (has_avx512 && suits(avx512_kernels)) return &avx512_kernels;
  if (has_avx2 && suits(avx2_kernels)) return &avx2_kernels;
#endif
  return suits(portable_kernels) ? &portable_kernels : nullptr;
}

}  // namespace stsnn
