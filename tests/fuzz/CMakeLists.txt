# A project of its own, because libFuzzer needs Clang. campaign.py builds it after the ordinary build.
cmake_minimum_required(VERSION 3.21)
project(PerfloomFuzz LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
get_filename_component(root ../.. ABSOLUTE)

find_package(EXPAT REQUIRED)
find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(TBB REQUIRED)
pkg_check_modules(libzstd REQUIRED IMPORTED_TARGET libzstd)
find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER "${CCACHE}")
endif()

set(checks -fsanitize=address,undefined -fno-sanitize=vptr,function -fno-sanitize-recover=all)
add_compile_options(${checks} -fsanitize=fuzzer-no-link -gline-tables-only -w -D_GLIBCXX_ASSERTIONS
  "-fsanitize-coverage-allowlist=${PROJECT_SOURCE_DIR}/guides.txt")
include_directories("${root}" "${root}/src" "${root}/probes")
link_libraries(EXPAT::EXPAT FastFloat::fast_float fmt::fmt nlohmann_json::nlohmann_json PkgConfig::libzstd TBB::tbb)

# What no harness reaches is left out, to save time. The libraries that read nothing come from the ordinary build.
set(unreached "/(assets|debug_info|selection|source|fit|suggest|validation|comparison_report|surrogate_(pictures|report))\\.cpp$")
foreach(layer model io analysis report)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${root}/src/${layer}/*.cpp")
  list(FILTER sources EXCLUDE REGEX "${unreached}|/src/${layer}/(indices|comparison)/")
  add_library(${layer} OBJECT ${sources})
  set_target_properties(${layer} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endforeach()
set_source_files_properties("${root}/src/io/surrogate_file.cpp" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(fuzzer harnesses.cpp mutator.cpp
  "${root}/probes/bench/replay/plan_file.cpp" "${root}/probes/bench/replay/schedule.cpp")
set_target_properties(fuzzer PROPERTIES UNITY_BUILD ON)
target_link_options(fuzzer PRIVATE ${checks} -fsanitize=fuzzer)
target_link_libraries(fuzzer PRIVATE model io analysis report 
  "${PERFLOOM_BUILD}/src/libperfloom_numerics.a" "${PERFLOOM_BUILD}/probes/bench/libperfloom_bench.a")
