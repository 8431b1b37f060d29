# Finds the header of DLPack 1.0 or later, and sets DLPACK_HEADERS to its folder. Debian 12 and
# Ubuntu 24.04 have an older one, but its makers ship it in the Python package apache-tvm-ffi.

function(headrace_check_dlpack result folder)
  file(STRINGS ${folder}/dlpack/dlpack.h version REGEX "define DLPACK_MAJOR_VERSION")
  if(NOT version)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

file(GLOB installed_by_setup ${PROJECT_SOURCE_DIR}/.venv/lib/python*/site-packages)
find_path(DLPACK_HEADERS dlpack/dlpack.h HINTS ${CMAKE_PREFIX_PATH} ${installed_by_setup}
          PATH_SUFFIXES tvm_ffi/include VALIDATOR headrace_check_dlpack)
if(NOT DLPACK_HEADERS)
  message(FATAL_ERROR "The header of DLPack 1.0 or later is missing. Run scripts/setup, or set "
                      "DLPACK_HEADERS to the folder that holds dlpack/dlpack.h.")
endif()
