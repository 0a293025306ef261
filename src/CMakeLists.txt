find_package(CLI11 REQUIRED)
find_package(EXPAT REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw)
pkg_check_modules(libelf REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(libzstd REQUIRED IMPORTED_TARGET libzstd)

if(NOT EXISTS "${PERFLOOM_PLOTLY_JS}")
  find_program(python NAMES python3 HINTS "${PROJECT_SOURCE_DIR}/.venv/bin" NO_CACHE REQUIRED)
  execute_process(COMMAND "${python}" -c "import plotly; print(plotly.__path__[0], end='')"
                  OUTPUT_VARIABLE plotly_folder ERROR_QUIET)
  set(PERFLOOM_PLOTLY_JS "${plotly_folder}/package_data/plotly.min.js" CACHE FILEPATH "plotly.min.js" FORCE)
endif()
if(NOT EXISTS "${PERFLOOM_PLOTLY_JS}")
  message(FATAL_ERROR "Reports embed plotly.min.js. Run scripts/setup, install Python's plotly, "
                      "or give the file with -DPERFLOOM_PLOTLY_JS=FILE.")
endif()

# A layer's headers are visible only to those that link it, so a wrong dependency does not compile.
function(perfloom_expose target scope folder)
  get_filename_component(name "${folder}" NAME)
  set(root "${PROJECT_BINARY_DIR}/include/${name}")
  file(MAKE_DIRECTORY "${root}")
  file(CREATE_LINK "${folder}" "${root}/${name}" SYMBOLIC)
  target_include_directories(${target} ${scope} "${root}")
endfunction()

function(perfloom_add_layer name)
  list(TRANSFORM ARGN PREPEND "${name}/")
  add_library(perfloom_${name} STATIC ${ARGN})
  perfloom_expose(perfloom_${name} PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}/${name}")
endfunction()

add_library(perfloom_format INTERFACE)
perfloom_expose(perfloom_format INTERFACE "${PROJECT_SOURCE_DIR}/format")

perfloom_add_layer(model mpi_profile.cpp table.cpp views.cpp)
target_link_libraries(perfloom_model PUBLIC fmt::fmt)

perfloom_add_layer(io
  bench_files.cpp bench_json.cpp bench_records.cpp csv_reader.cpp nvbandwidth.cpp osu.cpp
  communicator_index.cpp csv.cpp debug_info.cpp inputs.cpp ipm_reader.cpp ipm_tasks.cpp ipm_writer.cpp
  native.cpp output.cpp rank_records.cpp run_builder.cpp run_metadata.cpp
  site_index.cpp spools.cpp symbol_table.cpp traffic_builder.cpp)
target_link_libraries(perfloom_io
  PUBLIC perfloom_model perfloom_format
  PRIVATE EXPAT::EXPAT nlohmann_json::nlohmann_json PkgConfig::libdw PkgConfig::libzstd)

perfloom_add_layer(analysis balance.cpp call_groups.cpp curves.cpp nodes.cpp regimes.cpp standstill.cpp)
target_link_libraries(perfloom_analysis PUBLIC perfloom_model)

perfloom_add_layer(report
  bench_charts.cpp bench_report.cpp
  answer.cpp build.cpp json.cpp render_html.cpp render_text.cpp sections_calls.cpp sections_job.cpp
  rank_charts.cpp sections_counters.cpp sections_io.cpp sections_ranks.cpp sections_standstill.cpp
  sections_traffic.cpp units.cpp)
target_link_libraries(perfloom_report PUBLIC perfloom_analysis PRIVATE nlohmann_json::nlohmann_json)
# Outside ccache, which does not see the files that the assembler embeds.
add_library(perfloom_assets STATIC report/assets.cpp)
set_target_properties(perfloom_assets PROPERTIES CXX_COMPILER_LAUNCHER "")
target_link_libraries(perfloom_report PRIVATE perfloom_assets)
set(web "${PROJECT_SOURCE_DIR}/web")
set_source_files_properties(report/assets.cpp PROPERTIES
  COMPILE_DEFINITIONS "PERFLOOM_PLOTLY_JS=\"${PERFLOOM_PLOTLY_JS}\";PERFLOOM_WEB=\"${web}\""
  OBJECT_DEPENDS "${PERFLOOM_PLOTLY_JS};${web}/report.js;${web}/report.css")

perfloom_add_layer(launch bench_program.cpp executable.cpp preload.cpp process.cpp)
target_link_libraries(perfloom_launch PUBLIC perfloom_model perfloom_format PRIVATE PkgConfig::libelf)

add_executable(perfloom cli/bench.cpp cli/commands.cpp cli/main.cpp cli/record.cpp cli/report.cpp cli/table.cpp)
perfloom_expose(perfloom PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}/cli")
target_compile_definitions(perfloom PRIVATE PERFLOOM_VERSION="${PROJECT_VERSION}")
target_link_libraries(perfloom PRIVATE perfloom_io perfloom_launch perfloom_report CLI11::CLI11)
set_target_properties(perfloom PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
install(TARGETS perfloom RUNTIME DESTINATION bin)
