# Asks an mpicc about its MPI, and sets PREFIX_name, _library, _headers and _definitions. FindMPI would serve only
# one MPI a build.
function(perfloom_inspect_mpi mpicc prefix)
  set(source "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../profiler/shim/identify.c")
  set(program "${CMAKE_CURRENT_BINARY_DIR}/identify-mpi")
  # Position-independent, so that a function's address lies in the MPI library and not in the program.
  execute_process(COMMAND "${mpicc}" -fPIC "${source}" -o "${program}" -ldl -MD -MF "${program}.d"
                  RESULT_VARIABLE status ERROR_VARIABLE errors)
  if(status EQUAL 0)
    execute_process(COMMAND "${program}" RESULT_VARIABLE status ERROR_VARIABLE errors
                    OUTPUT_VARIABLE identity OUTPUT_STRIP_TRAILING_WHITESPACE)
  endif()
  # One that was merely found on PATH may be unusable, like the system's inside a conda environment.
  if(NOT status EQUAL 0 AND NOT PERFLOOM_MPICC)
    message(WARNING "No probe for ${mpicc}, which cannot build and run an MPI-3 program. "
                    "-DPERFLOOM_MPICC=${mpicc} shows why.")
    set(${prefix}_name "" PARENT_SCOPE)
    return()
  elseif(NOT status EQUAL 0)
    message(FATAL_ERROR "${mpicc} cannot build and run an MPI-3 program (${status}). "
                        "Name a working one with -DPERFLOOM_MPICC=/path/to/mpicc.\n${errors}")
  endif()
  file(READ "${program}.d" headers)
  separate_arguments(headers UNIX_COMMAND "${headers}")
  list(FILTER headers INCLUDE REGEX "/mpi\\.h$")
  list(GET headers 0 header)
  string(STRIP "${header}" header)
  get_filename_component(folder "${header}" DIRECTORY)
  list(POP_FRONT identity name library)
  set(${prefix}_name "${name}" PARENT_SCOPE)
  set(${prefix}_library "${library}" PARENT_SCOPE)
  set(${prefix}_headers "${folder}" PARENT_SCOPE)
  # A wrapper may choose the binary interface with a macro, as MPICH's mpicc_abi does.
  execute_process(COMMAND "${mpicc}" -show OUTPUT_VARIABLE flags ERROR_QUIET)
  separate_arguments(flags UNIX_COMMAND "${flags}")
  list(FILTER flags INCLUDE REGEX "^-D")
  set(${prefix}_definitions "${flags}" PARENT_SCOPE)
endfunction()
