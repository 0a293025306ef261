# Built only on request (the preset "tests"), so that the demo does not wait for them.
find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit-tests EXCLUDE_FROM_ALL ${unit_tests})
# Tests need no speed, and compile in half the time.
target_compile_options(unit-tests PRIVATE -O0)
target_link_libraries(unit-tests PRIVATE perfloom_bench perfloom_io perfloom_report GTest::gtest_main rapidcheck)
set_target_properties(unit-tests PROPERTIES UNITY_BUILD ${PERFLOOM_UNITY}
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

# The GPU library's own sources, against a stand-in for CUDA.
set(gpu_sources ../probes/bench/gpu/queue.cu ../probes/bench/gpu/runtime.cu)
set_source_files_properties(${gpu_sources} PROPERTIES LANGUAGE CXX)
add_library(gpu-emulator MODULE EXCLUDE_FROM_ALL emulator/emulator.cpp ${gpu_sources})
target_include_directories(gpu-emulator PRIVATE emulator ../probes)
set_target_properties(gpu-emulator PROPERTIES
  OUTPUT_NAME perfloom-gpu-cuda LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/emulator")

# Never built here: it tells clang-tidy how to read them. fuzz/ is a project of its own.
add_library(fuzz-sources OBJECT EXCLUDE_FROM_ALL fuzz/harnesses.cpp fuzz/mutator.cpp)
target_link_libraries(fuzz-sources PRIVATE perfloom_bench perfloom_io perfloom_report)
