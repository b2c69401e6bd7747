// Choosing kernels as the program runs, so that one build suits every processor of its family.
#include <cstring>

#include "kernels.h"

#ifdef STSNN_X86
#include <cpuid.h>
#endif

namespace stsnn {

extern const Kernels portable_kernels;
#ifdef STSNN_X86
extern const Kernels avx2_kernels;
extern const Kernels avx512_kernels;

namespace {

enum class Level : uint8_t { PORTABLE, AVX2, AVX512 };

bool has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

// `__builtin_cpu_supports` needs a runtime library that Clang does not link on Windows.
Level processor_level() {
  unsigned a = 0;
  unsigned b = 0;
  unsigned c = 0;
  unsigned d = 0;
  if (__get_cpuid(1, &a, &b, &c, &d) == 0 || !has_all(c, bit_OSXSAVE | bit_AVX | bit_FMA) ||
      __get_cpuid_count(7, 0, &a, &b, &c, &d) == 0) {
    return Level::PORTABLE;
  }
  unsigned saved = 0;  // the registers that the system keeps when it switches threads
  __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
  if (!has_all(saved, 0x06) || !has_all(b, bit_AVX2)) return Level::PORTABLE;
  const unsigned avx512 = bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL;
  return has_all(saved, 0xE6) && has_all(b, avx512) && has_all(c, bit_AVX512VNNI) ? Level::AVX512
                                                                                  : Level::AVX2;
}

}  // namespace
#endif

const Kernels* find_kernels(const char* name) {
  const auto suits = [name](const Kernels& kernels) {
    return name == nullptr || std::strcmp(name, kernels.name) == 0;
  };
#ifdef STSNN_X86
  static const Level level = processor_level();
  if (level >= Level::AVX512 && suits(avx512_kernels)) return &avx512_kernels;
  if (level >= Level::AVX2 && suits(avx2_kernels)) return &avx2_kernels;
#endif
  return suits(portable_kernels) ? &portable_kernels : nullptr;
}

}  // namespace stsnn
