foreach(name texts model)
  add_executable(fuzz_${name} fuzz_${name}.cpp)
  target_compile_definitions(fuzz_${name} PRIVATE
    PINNED_MODEL="${PROJECT_SOURCE_DIR}/tests/format_1/model.stsnn")
  target_link_libraries(fuzz_${name} PRIVATE stsnn_engine)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()
