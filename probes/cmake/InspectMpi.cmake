# Asks an mpicc for its MPI's name and header folder. FindMPI would serve only one MPI a build.
function(perfloom_inspect_mpi mpicc name_variable include_variable)
  set(source "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../profiler/shim/identify.c")
  set(program "${CMAKE_CURRENT_BINARY_DIR}/identify-mpi")
  # Position-independent, so that a function's address lies in the MPI library and not in the program.
  execute_process(COMMAND "${mpicc}" -fPIC "${source}" -o "${program}" -ldl -MD -MF "${program}.d"
                  RESULT_VARIABLE status ERROR_VARIABLE errors)
  if(status EQUAL 0)
    execute_process(COMMAND "${program}" RESULT_VARIABLE status ERROR_VARIABLE errors
                    OUTPUT_VARIABLE name OUTPUT_STRIP_TRAILING_WHITESPACE)
  endif()
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "${mpicc} cannot build and run an MPI-3 program (${status}). "
                        "Name a working one with -DPERFLOOM_MPICC=/path/to/mpicc.\n${errors}")
  endif()
  file(READ "${program}.d" headers)
  separate_arguments(headers UNIX_COMMAND "${headers}")
  list(FILTER headers INCLUDE REGEX "/mpi\\.h$")
  list(GET headers 0 header)
  string(STRIP "${header}" header)
  get_filename_component(folder "${header}" DIRECTORY)
  set(${name_variable} "${name}" PARENT_SCOPE)
  set(${include_variable} "${folder}" PARENT_SCOPE)
endfunction()
