cmake_minimum_required(VERSION 3.21)
project(Perfloom VERSION 0.2.0 LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# Libraries from modules or conda are then found without LD_LIBRARY_PATH.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
add_compile_options(-Wall -Wextra -Wconversion)

find_program(CCACHE ccache)
if(CCACHE)
  # With relative paths, another copy of the sources, such as pip's, shares the cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" "${CCACHE}")
endif()

option(PERFLOOM_TESTS "Build the unit tests" OFF)
option(PERFLOOM_PYTHON "Build the Python module" OFF)
option(PERFLOOM_UNITY "Compile several files at once, which halves the time of a first build" ON)

add_subdirectory(probes)
add_subdirectory(src)
if(PERFLOOM_PYTHON)
  add_subdirectory(python)
endif()

# `perfloom build-probes` and `doctor` need these sources beside the program, in a build folder too.
install(DIRECTORY probes format DESTINATION share/perfloom)
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/perfloom")
foreach(folder probes format)
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${folder}" "${PROJECT_BINARY_DIR}/share/perfloom/${folder}" SYMBOLIC)
endforeach()
install(FILES packaging/completion.bash DESTINATION share/bash-completion/completions RENAME perfloom)
install(FILES LICENSE DESTINATION share/perfloom)
set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_NAME perfloom)
include(CPack)

if(PERFLOOM_TESTS)
  add_subdirectory(tests)
endif()
