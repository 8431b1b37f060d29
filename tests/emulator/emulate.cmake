# Gives a target a GPU that is emulated on the CPU, so that its CUDA code can be tested anywhere.
# CONTRIBUTING.md says what that finds and what it cannot.

function(headrace_emulate_gpu target)
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  find_package(Python REQUIRED COMPONENTS Interpreter)
  file(GLOB_RECURSE kernels CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} src/*.cu src/*.cuh)
  foreach(kernel IN LISTS kernels)
    string(REGEX REPLACE "\\.cu$" ".cu.cc" translated ${PROJECT_BINARY_DIR}/emulated/${kernel})
    add_custom_command(OUTPUT ${translated}
                       DEPENDS ${PROJECT_SOURCE_DIR}/${kernel} ${here}/translate.py
                       COMMAND Python::Interpreter ${here}/translate.py ${kernel} ${translated}
                       WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    # The kernel's form of ASan has no runtime: it only calls the checks in memory.cc.
    set_source_files_properties(${translated} PROPERTIES COMPILE_FLAGS
      "-O1 -g1 -w -fno-strict-aliasing -fsanitize=kernel-address,alignment,bounds \
       -fno-sanitize-recover=alignment,bounds --param=asan-instrumentation-with-call-threshold=0")
    target_sources(${target} PRIVATE ${translated})
  endforeach()
  target_sources(${target} PRIVATE ${here}/memory.cc ${here}/threads.cc)
  target_include_directories(${target} BEFORE PRIVATE ${here}/include
                             ${PROJECT_BINARY_DIR}/emulated/src)
  target_link_libraries(${target} PRIVATE ubsan)
endfunction()
