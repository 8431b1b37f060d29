# What C and C++ users need: the libraries, the headers, a pkg-config file and a CMake package.
# They go inside the Python package if there is one, and else under the prefix. Either can be moved.

if(HEADRACE_PYTHON)
  set(lib_dir headrace)
  set(include_dir headrace/include)
  set(package_dir headrace/cmake)
else()
  include(GNUInstallDirs)
  set(lib_dir ${CMAKE_INSTALL_LIBDIR})
  set(include_dir ${CMAKE_INSTALL_INCLUDEDIR})
  set(package_dir ${lib_dir}/cmake/headrace)
endif()

install(TARGETS headrace dali dali_operators dali_core dali_kernels LIBRARY DESTINATION ${lib_dir})
if(HEADRACE_BUNDLE)
  file(GLOB loaded_on_first_use ${HEADRACE_BUNDLE}/libheadrace_*.so)
  install(PROGRAMS ${loaded_on_first_use} DESTINATION ${lib_dir})
endif()

install(DIRECTORY include/ DESTINATION ${include_dir} COMPONENT development)

include(CMakePackageConfigHelpers)
configure_package_config_file(cmake/package/headrace-config.cmake.in package/headrace-config.cmake
                              INSTALL_DESTINATION ${package_dir} PATH_VARS lib_dir include_dir)
write_basic_package_version_file(package/headrace-config-version.cmake
                                 COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/headrace-config.cmake
              ${PROJECT_BINARY_DIR}/package/headrace-config-version.cmake
        DESTINATION ${package_dir} COMPONENT development)

cmake_path(ABSOLUTE_PATH lib_dir BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE from)
cmake_path(ABSOLUTE_PATH include_dir BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE to)
file(RELATIVE_PATH lib_to_include ${from} ${to})
configure_file(cmake/package/headrace.pc.in package/headrace.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/headrace.pc DESTINATION ${lib_dir}/pkgconfig
        COMPONENT development)
