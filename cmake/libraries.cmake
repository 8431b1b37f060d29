# Finds the system's compiler and libraries, and names all libraries that are missing in one error.

function(headrace_fail_without what packages)
  message(FATAL_ERROR "Headrace cannot be built without ${what}. On Debian 12 or Ubuntu 24.04, "
                      "run:\n sudo apt-get install ${packages}")
endfunction()

include(CheckLanguage)
check_language(CXX)
if(NOT CMAKE_CXX_COMPILER)
  headrace_fail_without("a C++ compiler" build-essential)
endif()
enable_language(CXX)

set(missing_libraries "")

# `package` is what Debian and Ubuntu call it.
macro(headrace_need found what package)
  if(NOT ${found})
    list(APPEND missing_libraries "${what}")
    list(APPEND missing_packages ${package})
  endif()
endmacro()

macro(headrace_find name package)
  find_package(${name} ${ARGN} QUIET)
  headrace_need(${name}_FOUND ${name} ${package})
endmacro()

# Sets <prefix>_INCLUDE_DIRS and <prefix>_LINK_LIBRARIES, and makes the target PkgConfig::<prefix>.
macro(headrace_find_module prefix module package)
  if(PkgConfig_FOUND)
    pkg_check_modules(${prefix} QUIET IMPORTED_TARGET ${module})
    headrace_need(${prefix}_FOUND ${module} ${package})
  endif()
endmacro()

# The same for one that only src/codecs includes. FFmpeg, NVDEC and CFITSIO are loaded on first use,
# so only their headers count.
macro(headrace_find_codec prefix module package use)
  headrace_find_module(${prefix} ${module} ${package})
  list(APPEND codec_headers ${${prefix}_INCLUDE_DIRS})
  if(${use} STREQUAL LINKED)
    list(APPEND codec_libraries ${${prefix}_LINK_LIBRARIES})
  endif()
endmacro()

find_package(Threads REQUIRED)
headrace_find(fmt libfmt-dev)
headrace_find(GIF libgif-dev 5.1)
headrace_find(JPEG libjpeg-dev)
headrace_find(PNG libpng-dev)
headrace_find(ZLIB zlib1g-dev)
headrace_find(simdjson libsimdjson-dev)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp)
headrace_need(PROTOZERO_INCLUDE_DIR protozero libprotozero-dev)

headrace_find(PkgConfig pkg-config)
headrace_find_module(HWY libhwy libhwy-dev)
headrace_find_module(ISAL libisal libisal-dev)
headrace_find_module(ZSTD libzstd>=1.4 libzstd-dev)
headrace_find_module(CURL libcurl>=7.75 libcurl4-openssl-dev)
headrace_find_codec(OPENJPEG libopenjp2>=2.5 libopenjp2-7-dev LINKED)
headrace_find_codec(TIFF libtiff-4>=4.5 libtiff-dev LINKED)
headrace_find_codec(WEBP libwebp libwebp-dev LINKED)
headrace_find_codec(WEBPDEMUX libwebpdemux libwebp-dev LINKED)
headrace_find_codec(SNDFILE sndfile>=1.1 libsndfile1-dev LINKED)
headrace_find_codec(MPG123 libmpg123>=1.27 libmpg123-dev LINKED)
headrace_find_codec(AVIF libavif>=0.11 libavif-dev LINKED)
headrace_find_codec(JXL libjxl>=0.7 libjxl-dev LINKED)
headrace_find_codec(AVFORMAT libavformat>=59.27 libavformat-dev HEADERS)
headrace_find_codec(AVCODEC libavcodec libavcodec-dev HEADERS)
headrace_find_codec(AVUTIL libavutil libavutil-dev HEADERS)
headrace_find_codec(NVDEC ffnvcodec>=11.1 libffmpeg-nvenc-dev HEADERS)
headrace_find_codec(CFITSIO cfitsio>=4.2 libcfitsio-dev HEADERS)
# A static libjxl names it, which would overrule -static-libstdc++.
list(FILTER codec_libraries EXCLUDE REGEX "stdc\\+\\+")

if(HEADRACE_PYTHON)
  headrace_find(Python python3-dev 3.10 COMPONENTS Interpreter Development.Module
                ${SKBUILD_SABI_COMPONENT})
endif()

if(missing_libraries)
  list(JOIN missing_libraries ", " missing_libraries)
  list(REMOVE_DUPLICATES missing_packages)
  list(JOIN missing_packages " " missing_packages)
  headrace_fail_without("${missing_libraries}" "${missing_packages}")
endif()
