# One library for each vendor whose compiler is there. Plain commands, because CMake's own CUDA and HIP support
# lags behind the toolkits that sites install.
set(PERFLOOM_CUDA_ARCHITECTURE "all-major" CACHE STRING "nvcc's -arch, such as native or sm_90")
set(PERFLOOM_HIP_ARCHITECTURE "gfx90a" CACHE STRING "hipcc's --offload-arch")
option(PERFLOOM_GPU "Build for CUDA and HIP where their compilers are found" ON)
option(PERFLOOM_GPU_WARNINGS_FAIL "Treat the GPU compilers' warnings as errors" OFF)
add_custom_target(plain-copies)
if(NOT PERFLOOM_GPU)
  return()
endif()
find_program(PERFLOOM_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES bin)
find_program(PERFLOOM_HIPCC hipcc HINTS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES bin)

set(here "${CMAKE_CURRENT_SOURCE_DIR}")
file(GLOB headers "${here}/calls.hpp" "${here}/runtime.hpp" "${here}/vendor.hpp" "${here}/../text.hpp"
     "${here}/../data/geometry.hpp" "${here}/../data/payload.hpp" "${here}/../data/words.hpp")

function(perfloom_add_vendor vendor compiler)
  cmake_parse_arguments(PARSE_ARGV 2 with "" "" "FLAGS;STRICT")
  set(compile "${compiler}" -std=c++20 -O2 "-I${PROJECT_SOURCE_DIR}" ${with_FLAGS})
  if(PERFLOOM_GPU_WARNINGS_FAIL)
    list(APPEND compile ${with_STRICT})
  endif()
  set(library "${probe_folder}/libperfloom-gpu-${vendor}.so")
  set(reference "${probe_folder}/plain-copy-${vendor}")
  add_custom_command(OUTPUT "${library}" DEPENDS queue.cu runtime.cu ${headers} VERBATIM
                     COMMAND ${compile} -shared "${here}/queue.cu" "${here}/runtime.cu" -o "${library}")
  add_custom_command(OUTPUT "${reference}" DEPENDS plain_copy.cu ${headers} VERBATIM
                     COMMAND ${compile} "${here}/plain_copy.cu" -o "${reference}")
  add_custom_target(perfloom-gpu-${vendor} ALL DEPENDS "${library}")
  add_custom_target(plain-copy-${vendor} DEPENDS "${reference}")
  add_dependencies(plain-copies plain-copy-${vendor})
  install(FILES "${library}" DESTINATION lib/perfloom)
endfunction()

file(MAKE_DIRECTORY "${probe_folder}")
if(PERFLOOM_NVCC)
  perfloom_add_vendor(cuda "${PERFLOOM_NVCC}"
    FLAGS -arch=${PERFLOOM_CUDA_ARCHITECTURE} -Wno-deprecated-gpu-targets -Xcompiler=-fPIC,-Wall,-Wextra -ldl
    STRICT -Werror=all-warnings -Xcompiler=-Werror)
endif()
if(PERFLOOM_HIPCC)
  perfloom_add_vendor(hip "${PERFLOOM_HIPCC}"
    FLAGS --offload-arch=${PERFLOOM_HIP_ARCHITECTURE} -fPIC -Wall -Wextra
    STRICT -Werror)
endif()
