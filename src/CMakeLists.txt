find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(EXPAT REQUIRED)
find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(TBB REQUIRED)
pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw)
pkg_check_modules(libelf REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(libzstd REQUIRED IMPORTED_TARGET libzstd)

if(NOT EXISTS "${PERFLOOM_PLOTLY_JS}")
  if(Python_EXECUTABLE)
    set(python "${Python_EXECUTABLE}")
  else()
    find_program(python NAMES python3 HINTS "${PROJECT_SOURCE_DIR}/.venv/bin" NO_CACHE REQUIRED)
  endif()
  execute_process(COMMAND "${python}" -c "import plotly; print(plotly.__path__[0], end='')"
                  OUTPUT_VARIABLE plotly_folder ERROR_QUIET)
  set(PERFLOOM_PLOTLY_JS "${plotly_folder}/package_data/plotly.min.js" CACHE FILEPATH "plotly.min.js" FORCE)
endif()
if(NOT EXISTS "${PERFLOOM_PLOTLY_JS}")
  message(FATAL_ERROR "Reports embed plotly.min.js. Run scripts/setup, install Python's plotly, "
                      "or give the file with -DPERFLOOM_PLOTLY_JS=FILE.")
endif()

set(CMAKE_UNITY_BUILD ${PERFLOOM_UNITY})
# The Python module links the layers too.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
# Their using-directives would reach the files that follow.
set_source_files_properties(io/surrogate_file.cpp report/surrogate_pictures.cpp report/surrogate_report.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# A layer's headers are visible only to those that link it, so a wrong dependency does not compile.
function(perfloom_expose target scope folder)
  get_filename_component(name "${folder}" NAME)
  set(root "${PROJECT_BINARY_DIR}/include/${name}")
  file(MAKE_DIRECTORY "${root}")
  file(CREATE_LINK "${folder}" "${root}/${name}" SYMBOLIC)
  target_include_directories(${target} ${scope} "${root}")
endfunction()

function(perfloom_add_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${name}/*.cpp")
  list(FILTER sources EXCLUDE REGEX "/(assets|main)\\.cpp$")
  add_library(perfloom_${name} STATIC ${sources})
  perfloom_expose(perfloom_${name} PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}/${name}")
endfunction()

add_library(perfloom_format INTERFACE)
perfloom_expose(perfloom_format INTERFACE "${PROJECT_SOURCE_DIR}/format")

perfloom_add_layer(model)
target_link_libraries(perfloom_model PUBLIC fmt::fmt)

perfloom_add_layer(numerics)
target_link_libraries(perfloom_numerics PRIVATE Eigen3::Eigen TBB::tbb)

perfloom_add_layer(io)
target_link_libraries(perfloom_io
  PUBLIC perfloom_model perfloom_format
  PRIVATE perfloom_numerics EXPAT::EXPAT FastFloat::fast_float
          nlohmann_json::nlohmann_json PkgConfig::libdw PkgConfig::libzstd)

perfloom_add_layer(analysis)
target_link_libraries(perfloom_analysis PUBLIC perfloom_model perfloom_numerics)

perfloom_add_layer(report)
# GCC 12 takes a moved variant for one that was never set.
target_compile_options(perfloom_report PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
target_link_libraries(perfloom_report PUBLIC perfloom_analysis PRIVATE nlohmann_json::nlohmann_json)

# The page's script is every file of web/, between the one that all use and the one that starts them.
set(web "${PROJECT_SOURCE_DIR}/web")
file(GLOB scripts CONFIGURE_DEPENDS "${web}/*.js")
file(GLOB styles CONFIGURE_DEPENDS "${web}/*.css")
list(FILTER scripts EXCLUDE REGEX "/(common|start)\\.js$")
list(FILTER styles EXCLUDE REGEX "/common\\.css$")
set(js "${web}/common.js" ${scripts} "${web}/start.js")
set(css "${web}/common.css" ${styles})
foreach(kind js css)
  add_custom_command(OUTPUT report.${kind} DEPENDS ${${kind}} COMMAND "${CMAKE_COMMAND}" -E cat ${${kind}} > report.${kind})
endforeach()
# Outside ccache, which does not see the files that the assembler embeds.
add_library(perfloom_assets STATIC report/assets.cpp)
set_target_properties(perfloom_assets PROPERTIES CXX_COMPILER_LAUNCHER "" UNITY_BUILD OFF)
target_link_libraries(perfloom_report PRIVATE perfloom_assets)
set(joined "${CMAKE_CURRENT_BINARY_DIR}")
set_source_files_properties(report/assets.cpp PROPERTIES
  COMPILE_DEFINITIONS "PERFLOOM_PLOTLY_JS=\"${PERFLOOM_PLOTLY_JS}\";PERFLOOM_WEB=\"${joined}\""
  OBJECT_DEPENDS "${PERFLOOM_PLOTLY_JS};${joined}/report.js;${joined}/report.css")

perfloom_add_layer(launch)
target_compile_definitions(perfloom_launch PRIVATE PERFLOOM_VERSION="${PROJECT_VERSION}")
target_link_libraries(perfloom_launch PUBLIC perfloom_model perfloom_format PRIVATE PkgConfig::libelf ${CMAKE_DL_LIBS})

perfloom_add_layer(commands)
target_link_libraries(perfloom_commands PUBLIC perfloom_io perfloom_report)

perfloom_add_layer(cli)
target_compile_definitions(perfloom_cli PRIVATE PERFLOOM_VERSION="${PROJECT_VERSION}")
target_link_libraries(perfloom_cli PUBLIC perfloom_commands perfloom_launch PRIVATE CLI11::CLI11)

add_executable(perfloom cli/main.cpp)
target_link_libraries(perfloom PRIVATE perfloom_cli)
set_target_properties(perfloom PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
install(TARGETS perfloom RUNTIME DESTINATION bin)
