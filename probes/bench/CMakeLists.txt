# The benchmarks need nothing but a compiler, so that they build on a bare compute node.
find_path(HWLOC_HEADERS hwloc.h)
find_library(HWLOC_LIBRARY hwloc)

add_library(perfloom_bench STATIC
  data/diagnosis.cpp data/halo_grid.cpp data/host_kernels.cpp
  gpu/cases.cpp gpu/gpus.cpp gpu/patterns.cpp gpu/rig.cpp gpu/runtime_cases.cpp
  harness/arena.cpp harness/cluster.cpp harness/host_space.cpp harness/machine.cpp harness/measure.cpp harness/options.cpp
  harness/plan.cpp harness/sweep.cpp harness/system.cpp harness/threads.cpp harness/topology.cpp
  harness/transfer.cpp harness/watchdog.cpp
  host/cases.cpp
  output/conclusions.cpp output/fields.cpp output/files.cpp output/sink.cpp output/table.cpp
  replay/plan_file.cpp replay/results.cpp replay/sampling.cpp replay/schedule.cpp
  self_test.cpp)
target_include_directories(perfloom_bench PUBLIC "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/..")
target_link_libraries(perfloom_bench PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
if(HWLOC_HEADERS AND HWLOC_LIBRARY)
  set_source_files_properties(harness/topology.cpp PROPERTIES COMPILE_DEFINITIONS PERFLOOM_HAS_HWLOC)
  target_include_directories(perfloom_bench SYSTEM PRIVATE "${HWLOC_HEADERS}")
  target_link_libraries(perfloom_bench PRIVATE "${HWLOC_LIBRARY}")
endif()

function(perfloom_add_bench_program target)
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE perfloom_bench)
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${probe_folder}" INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${target} RUNTIME DESTINATION lib/perfloom)
endfunction()

perfloom_add_bench_program(perfloom-bench main.cpp)

foreach(mpi IN LISTS mpi_names)
  perfloom_add_bench_program(perfloom-bench-${mpi}
    mpi/cases.cpp mpi/collectives.cpp mpi/datatypes.cpp mpi/halo.cpp mpi/life_cycles.cpp mpi/main.cpp
    mpi/one_sided.cpp mpi/point_to_point.cpp mpi/replay.cpp mpi/replay_batch.cpp mpi/team.cpp)
  target_link_libraries(perfloom-bench-${mpi} PRIVATE perfloom_${mpi}_headers "${${mpi}_library}")
endforeach()

add_subdirectory(gpu)
