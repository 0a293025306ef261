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
if(NOT wrappers)
  message(WARNING "No mpicc is on PATH, so this build can neither record nor benchmark MPI. "
                  "Name one with -DPERFLOOM_MPICC=/path/to/mpicc.")
endif()

# For each MPI: its name in mpi_names, the target perfloom_NAME_headers, and the variable NAME_library.
set(mpi_names "")
foreach(mpicc IN LISTS wrappers)
  perfloom_inspect_mpi("${mpicc}" mpi)
  if(NOT mpi_name OR mpi_name IN_LIST mpi_names)
    continue()
  endif()
  message(STATUS "MPI ${mpi_name}: ${mpicc}")
  list(APPEND mpi_names ${mpi_name})
  set(${mpi_name}_library "${mpi_library}")
  add_library(perfloom_${mpi_name}_headers INTERFACE)
  target_include_directories(perfloom_${mpi_name}_headers SYSTEM INTERFACE "${mpi_headers}")
  target_compile_definitions(perfloom_${mpi_name}_headers INTERFACE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX ${mpi_definitions})
endforeach()

find_package(Threads REQUIRED)
set(probe_folder "${CMAKE_BINARY_DIR}/lib/perfloom")
add_subdirectory(bench)

set(contract profiler/calls.def profiler/interface.hpp ../format/rank_image.hpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${contract})
set(table_hash "")
foreach(file IN LISTS contract)
  file(READ "${file}" text)
  string(REGEX REPLACE "//[^\n]*|[ \n]" "" text "${text}")
  string(SHA256 table_hash "${table_hash}${text}")
endforeach()
string(SUBSTRING "${table_hash}" 0 16 table_hash)

# A guest in other people's processes: no exceptions, no C++ runtime, no stray symbols.
function(perfloom_add_guest target)
  add_library(${target} MODULE ${ARGN})
  set_target_properties(${target} PROPERTIES
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    LIBRARY_OUTPUT_DIRECTORY "${probe_folder}")
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/..")
  target_compile_definitions(${target} PRIVATE PERFLOOM_TABLE_HASH=0x${table_hash}U)
  target_compile_options(${target} PRIVATE -fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-stack-protector)
  target_link_options(${target} PRIVATE LINKER:--as-needed
                      "LINKER:--version-script=${PROJECT_SOURCE_DIR}/profiler/exports.map")
  target_link_libraries(${target} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  install(TARGETS ${target} LIBRARY DESTINATION lib/perfloom)
endfunction()

perfloom_generate_entries(profiler/calls.def "${PROJECT_BINARY_DIR}/generated/entries.inc")
perfloom_add_guest(perfloom-shim profiler/shim/entries.cpp profiler/shim/loader.cpp profiler/shim/symbols.cpp
                   profiler/shim/weak_references.cpp)
target_include_directories(perfloom-shim SYSTEM PRIVATE "${PROJECT_BINARY_DIR}/generated")

add_custom_target(recorders)
# A recorder takes only MPI's header. Linking the library would drag this build's MPI into the program.
foreach(name IN LISTS mpi_names)
  perfloom_add_guest(perfloom-${name}
    profiler/recorder/clock.cpp
    profiler/recorder/communicators.cpp
    profiler/recorder/control.cpp
    profiler/recorder/counters.cpp
    profiler/recorder/entry_table.cpp
    profiler/recorder/image.cpp
    profiler/recorder/job_identity.cpp
    profiler/recorder/modules.cpp
    profiler/recorder/mpi_library.cpp
    profiler/recorder/network.cpp
    profiler/recorder/papi.cpp
    profiler/recorder/process_facts.cpp
    profiler/recorder/regions.cpp
    profiler/recorder/session.cpp
    profiler/recorder/thread_recorder.cpp
    profiler/recorder/wrappers.cpp)
  target_link_libraries(perfloom-${name} PRIVATE perfloom_${name}_headers)
  add_dependencies(recorders perfloom-${name})
endforeach()

install(FILES include/perfloom.h include/perfloom.f90 DESTINATION include)
