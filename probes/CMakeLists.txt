# What runs on compute nodes. Builds alone, with a C++20 compiler and any mpicc:
#   cmake -S probes -B build-site -DPERFLOOM_MPICC=/path/to/mpicc && cmake --build build-site
cmake_minimum_required(VERSION 3.21)
project(PerfloomProbes LANGUAGES CXX)

include(cmake/GenerateEntries.cmake)
include(cmake/InspectMpi.cmake)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)

set(PERFLOOM_MPICC "" CACHE STRING "MPI compiler wrappers to build probes for; empty for all on PATH")
set(wrappers ${PERFLOOM_MPICC})
if(NOT wrappers)
  foreach(candidate mpicc mpicc.openmpi mpicc.mpich)
    unset(found)
    find_program(found ${candidate} NO_CACHE)
    if(found)
      list(APPEND wrappers "${found}")
    endif()
  endforeach()
endif()
if(NOT wrappers AND PROJECT_IS_TOP_LEVEL)
  message(FATAL_ERROR "No mpicc is on PATH. Name one with -DPERFLOOM_MPICC=/path/to/mpicc.")
elseif(NOT wrappers)
  message(WARNING "No mpicc is on PATH: this build reads profiles but cannot record any.")
endif()

set(contract profiler/calls.def profiler/interface.hpp ../format/rank_image.hpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${contract})
set(table_hash "")
foreach(file IN LISTS contract)
  file(READ "${file}" text)
  string(REGEX REPLACE "//[^\n]*|[ \n]" "" text "${text}")
  string(SHA256 table_hash "${table_hash}${text}")
endforeach()
string(SUBSTRING "${table_hash}" 0 16 table_hash)

find_package(Threads REQUIRED)

# A guest in other people's processes: no exceptions, no C++ runtime, no stray symbols.
function(perfloom_add_guest target)
  add_library(${target} MODULE ${ARGN})
  set_target_properties(${target} PROPERTIES
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/lib/perfloom")
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/..")
  target_compile_definitions(${target} PRIVATE PERFLOOM_TABLE_HASH=0x${table_hash}U)
  target_compile_options(${target} PRIVATE -fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-stack-protector)
  target_link_options(${target} PRIVATE LINKER:--as-needed
                      "LINKER:--version-script=${PROJECT_SOURCE_DIR}/profiler/exports.map")
  target_link_libraries(${target} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  install(TARGETS ${target} LIBRARY DESTINATION lib/perfloom)
endfunction()

perfloom_generate_entries(profiler/calls.def "${PROJECT_BINARY_DIR}/generated/entries.inc")
perfloom_add_guest(perfloom-shim profiler/shim/entries.cpp profiler/shim/loader.cpp profiler/shim/symbols.cpp)
target_include_directories(perfloom-shim SYSTEM PRIVATE "${PROJECT_BINARY_DIR}/generated")

# A recorder takes only MPI's header. Linking the library would drag this build's MPI into the program.
foreach(mpicc IN LISTS wrappers)
  perfloom_inspect_mpi("${mpicc}" name headers definitions)
  if(NOT name OR TARGET perfloom-${name})
    continue()
  endif()
  message(STATUS "Probe ${name}: ${mpicc}")
  perfloom_add_guest(perfloom-${name}
    profiler/recorder/clock.cpp
    profiler/recorder/communicators.cpp
    profiler/recorder/entry_table.cpp
    profiler/recorder/image.cpp
    profiler/recorder/job_identity.cpp
    profiler/recorder/modules.cpp
    profiler/recorder/mpi_library.cpp
    profiler/recorder/process_facts.cpp
    profiler/recorder/regions.cpp
    profiler/recorder/session.cpp
    profiler/recorder/thread_recorder.cpp
    profiler/recorder/wrappers.cpp)
  target_include_directories(perfloom-${name} SYSTEM PRIVATE "${headers}")
  target_compile_definitions(perfloom-${name} PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX ${definitions})
endforeach()

install(FILES include/perfloom.h DESTINATION include)
