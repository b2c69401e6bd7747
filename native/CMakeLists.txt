# Built by pip as the Python module, and by itself as the C library. See docs/embedding.md.
cmake_minimum_required(VERSION 3.18...3.30)
project(stsnn LANGUAGES NONE)

if(SKBUILD)
  # Without a compiler that has GCC's vector types, the package runs on the tensor engine.
  include(CheckLanguage)
  check_language(CXX)
  if(NOT CMAKE_CXX_COMPILER)
    message(WARNING "No C++ compiler: installing stsnn without its native engine")
    return()
  endif()
endif()
enable_language(CXX)
if(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  if(SKBUILD)
    message(WARNING "The native engine needs GCC or Clang: installing stsnn without it")
    return()
  endif()
  message(FATAL_ERROR "The native engine needs GCC or Clang")
endif()

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

set(flags -Wall -Wextra)
set(prefix "")
if(MSVC)  # clang-cl, to which -Wall means every warning, and which needs a prefix on Clang's flags
  set(flags /W4)
  set(prefix /clang:)
  add_compile_definitions(_CRT_SECURE_NO_WARNINGS)
endif()

add_library(stsnn_engine STATIC
  src/analysis.cpp src/comparer.cpp src/dispatch.cpp src/equivalence.cpp src/model.cpp
  src/model_file.cpp src/notations.cpp src/numbers.cpp src/pair.cpp src/pair_features.cpp
  src/pooling.cpp src/quantities.cpp src/respelling.cpp src/strict_rules.cpp src/tensors.cpp
  src/tokenizer.cpp src/vocabulary.cpp src/window.cpp src/word_order.cpp)
target_include_directories(stsnn_engine PUBLIC src)
# A fused multiply-add would round word vectors and numbers otherwise than the tensor modules do.
target_compile_options(stsnn_engine PRIVATE
  ${flags} ${prefix}-ffp-contract=off ${prefix}-fno-math-errno)

function(add_kernels name)
  add_library(stsnn_${name} OBJECT src/kernels.cpp)
  target_compile_definitions(stsnn_${name} PRIVATE
    STSNN_KERNELS=${name}_kernels STSNN_KERNELS_NAME="${name}")
  set(own -ffp-contract=fast ${ARGN})
  list(TRANSFORM own PREPEND "${prefix}")
  target_compile_options(stsnn_${name} PRIVATE ${flags} ${own})
  target_sources(stsnn_engine PRIVATE $<TARGET_OBJECTS:stsnn_${name}>)
endfunction()

add_kernels(portable)  # SSE2 on x86-64, NEON on arm64
include(CheckCXXSourceCompiles)
check_cxx_source_compiles("#ifndef __x86_64__\n#error\n#endif\nint main() {}" STSNN_X86)
if(STSNN_X86)
  target_compile_definitions(stsnn_engine PRIVATE STSNN_X86)
  if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # On Windows, GCC spills AVX registers with aligned moves to a stack that it has not aligned.
    list(APPEND flags -Wa,-muse-unaligned-vector-move)
  endif()
  add_kernels(avx2 -mavx2 -mfma)
  add_kernels(avx512 -mavx2 -mfma -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vnni
    -mprefer-vector-width=512)
endif()

if(SKBUILD)
  find_package(Python 3.10 COMPONENTS Interpreter Development.Module)
  if(NOT Python_FOUND)
    message(WARNING "No Python headers: installing stsnn without its native engine")
    return()
  endif()
  find_package(nanobind CONFIG REQUIRED)
  nanobind_add_module(_native NOMINSIZE
    python/binding.cpp python/fingerprints.cpp python/inverted_file.cpp python/neighbours.cpp
    python/postings.cpp python/prepared.cpp python/rivals.cpp python/search.cpp
    python/search_binding.cpp python/terms.cpp python/unzip.cpp python/words.cpp)
  target_link_libraries(_native PRIVATE stsnn_engine)
  if(SKBUILD_STATE STREQUAL "editable")
    install(TARGETS _native LIBRARY DESTINATION ${PROJECT_SOURCE_DIR}/../stsnn)
  else()
    install(TARGETS _native LIBRARY DESTINATION stsnn)
  endif()
  return()
endif()

option(STSNN_TESTS "Build the C library's tests" OFF)
option(STSNN_FUZZ "Build the libFuzzer targets, with the flags of scripts/check_native.sh" OFF)

add_library(stsnn SHARED src/c_api.cpp)
add_library(stsnn::stsnn ALIAS stsnn)
set_target_properties(stsnn PROPERTIES SOVERSION 1)
target_compile_definitions(stsnn PRIVATE STSNN_BUILDING)
target_include_directories(stsnn PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_link_libraries(stsnn PRIVATE stsnn_engine)
install(TARGETS stsnn EXPORT stsnnConfig)
install(EXPORT stsnnConfig NAMESPACE stsnn:: DESTINATION lib/cmake/stsnn)
install(FILES include/stsnn.h DESTINATION include)

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  add_subdirectory(examples)
endif()
if(STSNN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(STSNN_FUZZ)
  add_subdirectory(fuzz)
endif()
