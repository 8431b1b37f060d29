execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB module_sources CONFIGURE_DEPENDS *.cc)
headrace_join(module_sources)
nanobind_add_module(_native STABLE_ABI FREE_THREADED NB_DOMAIN headrace NB_SUPPRESS_WARNINGS
                    ${module_sources})
target_link_libraries(_native PRIVATE headrace Threads::Threads)
if(CMAKE_CUDA_COMPILER)
  string(REGEX REPLACE "-real|-virtual" "" architectures "${CMAKE_CUDA_ARCHITECTURES}")
  list(JOIN architectures " " architectures)
endif()
target_compile_definitions(_native PRIVATE HEADRACE_GPU_ARCHITECTURES="${architectures}"
                                           HEADRACE_CUDA_VERSION="${CMAKE_CUDA_COMPILER_VERSION}")
set_target_properties(_native PROPERTIES INSTALL_RPATH $ORIGIN)
# A RUNPATH would hide the interpreter's own RPATH. Under conda the system's older libstdc++ would
# then be loaded, and PyTorch could not be imported after us.
target_link_options(_native PRIVATE LINKER:--disable-new-dtags)

install(TARGETS _native LIBRARY DESTINATION headrace)
