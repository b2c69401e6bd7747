# Builds with the library, or by itself against an installed one.
cmake_minimum_required(VERSION 3.18...3.30)
project(stsnn_examples LANGUAGES C)

if(NOT TARGET stsnn::stsnn)
  find_package(stsnn CONFIG REQUIRED)
endif()
add_executable(score_pairs score_pairs.c)
target_link_libraries(score_pairs PRIVATE stsnn::stsnn)
