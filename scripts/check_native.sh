#!/usr/bin/env bash
# Checks the C++ without Python: the C library's tests, the example and the fuzz targets under
# AddressSanitizer and UBSan, then clang-tidy and clang-format.
#
#     scripts/check_native.sh [test] [fuzz] [lint]    # by default, all three
#     FUZZ_SECONDS=600 scripts/check_native.sh fuzz   # for each target, from a random seed
set -euo pipefail
cd "$(dirname "$0")/.."
build=build/sanitized
pinned=native/tests/format_1
cores=$(getconf _NPROCESSORS_ONLN)

configure() {
  # The runtime of the two C++-only checks is not linked into the C example.
  local flags="-O1 -gline-tables-only -fno-omit-frame-pointer -fno-sanitize-recover=all"
  flags+=" -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize=vptr,function"
  flags+=" -fno-sanitize-coverage=trace-cmp,stack-depth" # tracing would take most of the time
  CC=clang CXX=clang++ cmake -S native -B $build --log-level=WARNING \
    -DCMAKE_BUILD_TYPE=Sanitized -DSTSNN_TESTS=ON -DSTSNN_FUZZ=ON \
    -DCMAKE_C_FLAGS="$flags" -DCMAKE_CXX_FLAGS="$flags -D_GLIBCXX_ASSERTIONS"
}

run_test() {
  cmake --build $build -j "$cores"
  (cd $build && ctest --output-on-failure)
  cut -f 1,2 $pinned/scores.tsv | $build/examples/score_pairs $pinned/model.stsnn |
    paste $pinned/scores.tsv - |
    awk -F '\t' 'NF != 6 || ($3 - $5)^2 + ($4 - $6)^2 > 1e-8 { print "Differs: " $0; exit 1 }'
}

# The arguments are a target, its number of runs in a short check, and libFuzzer's options.
fuzz() {
  local length=(-seed=1 -runs="$2")
  [ -z "${FUZZ_SECONDS:-}" ] || length=(-max_total_time="$FUZZ_SECONDS")
  $build/fuzz/fuzz_"$1" $build/corpus/"$1" -artifact_prefix=$build/ -timeout=20 -verbosity=0 \
    -print_funcs=0 -print_final_stats=1 "${length[@]}" "${@:3}"
}

run_fuzz() {
  cmake --build $build -j "$cores"
  [ -n "${FUZZ_SECONDS:-}" ] || rm -rf $build/corpus
  mkdir -p $build/corpus/{texts,model}
  cut -f 1,2 $pinned/scores.tsv | split -l 1 -a 3 - $build/corpus/texts/pair_
  for bytes in 300 1500 8192; do # beyond a word's reach, and at the limit
    for column in 1 2; do
      cut -f $column $pinned/scores.tsv | LC_ALL=C tr -c ' -~' ' ' | cut -b -$bytes
    done | paste -s | tr -d '\n' > $build/corpus/texts/long_$bytes
  done
  fuzz texts 10000 -max_len=16400 -entropic_scale_per_exec_time=1
  fuzz model 2000 -max_len=48 -len_control=0
}

run_lint() {
  find native -name '*.c' -o -name '*.cpp' -o -name '*.h' | xargs clang-format --dry-run --Werror
  # The binding needs the headers of Python and nanobind.
  local python=${PYTHON:-python3} folders=(native/{src,tests,fuzz}) includes
  if includes=$($python -c 'import nanobind, sysconfig
print("-isystem", nanobind.include_dir(), "-isystem", sysconfig.get_path("include"))' 2>/dev/null); then
    folders+=(native/python)
  else
    echo "$python has no nanobind, so clang-tidy leaves out native/python"
  fi
  # shellcheck disable=SC2086
  find "${folders[@]}" -name '*.cpp' | xargs -P "$cores" -I {} clang-tidy --quiet {} -- \
    -std=c++17 -Wall -Wextra -Inative/src -Inative/include $includes -DSTSNN_X86 \
    -DSTSNN_KERNELS=portable_kernels -DSTSNN_KERNELS_NAME='""' -DPINNED_MODEL='""'
  clang-tidy --quiet native/examples/score_pairs.c -- -std=c99 -Wall -Wextra -Inative/include
}

[ $# -gt 0 ] || set -- test fuzz lint
for step in "$@"; do
  case $step in
    test | fuzz) configure; run_"$step" ;;
    lint) run_lint ;;
    *) echo "$0: a step is test, fuzz or lint, not $step" >&2 && exit 2 ;;
  esac
done
