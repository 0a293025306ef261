find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(perfloom-python NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_compile_definitions(perfloom-python PRIVATE PERFLOOM_VERSION="${PROJECT_VERSION}")
target_link_libraries(perfloom-python PRIVATE perfloom_commands)
set(package "${CMAKE_CURRENT_BINARY_DIR}/perfloom")
set_target_properties(perfloom-python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY "${package}" UNITY_BUILD ${PERFLOOM_UNITY})

# With the build's python/ on PYTHONPATH, the package works in place.
file(MAKE_DIRECTORY "${package}")
file(GLOB files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/perfloom" perfloom/*)
list(REMOVE_ITEM files __pycache__)
foreach(file IN LISTS files)
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/perfloom/${file}" "${package}/${file}" SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS perfloom-python LIBRARY DESTINATION "${SKBUILD_PLATLIB_DIR}/perfloom")
else()
  set(site "lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages")
  install(TARGETS perfloom-python LIBRARY DESTINATION "${site}/perfloom")
  install(DIRECTORY perfloom DESTINATION "${site}" PATTERN __pycache__ EXCLUDE)
endif()
