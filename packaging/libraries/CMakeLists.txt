# Builds those libraries of a release that conda-forge has in no usable form: its FFmpeg, libcurl,
# CFITSIO and libavif bring far more than we need, and its C++ libraries need a new libstdc++.
#
# Each archive comes from DEBIAN_MIRROR or, once Debian has moved on, from its makers. Debian packs
# fmt and libyuv itself, so those two then need the version that Debian has.
cmake_minimum_required(VERSION 3.25)
project(headrace_libraries C)
include(ExternalProject)

set(DEBIAN_MIRROR "" CACHE STRING "The URL under which Debian's pool/ lies")
set(prefix ${CMAKE_INSTALL_PREFIX})
set(cmake_arguments
    -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX=${prefix} -DCMAKE_INSTALL_LIBDIR=lib
    -DCMAKE_POSITION_INDEPENDENT_CODE=ON -DBUILD_SHARED_LIBS=OFF -DBUILD_TESTING=OFF)
set(not_compiled CONFIGURE_COMMAND true BUILD_COMMAND true)

# Other arguments go to ExternalProject_Add. The licence is kept with the archive's origin.
function(library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "DEBIAN;UPSTREAM;SHA256" "LICENSES;OPTIONS")
  ExternalProject_Add(${name} URL ${DEBIAN_MIRROR}/pool/main/${arg_DEBIAN} ${arg_UPSTREAM}
                      URL_HASH SHA256=${arg_SHA256} DOWNLOAD_NO_PROGRESS ON
                      CMAKE_ARGS ${cmake_arguments} ${arg_OPTIONS} ${arg_UNPARSED_ARGUMENTS}
                      LOG_CONFIGURE ON LOG_BUILD ON LOG_INSTALL ON LOG_OUTPUT_ON_FAILURE ON)
  cmake_path(GET arg_DEBIAN FILENAME archive)
  set(folder ${prefix}/licenses/${name})
  file(WRITE ${folder}/ORIGIN "Built, unchanged, from Debian's ${archive}.\n${arg_UPSTREAM}\n")
  ExternalProject_Add_Step(${name} license DEPENDEES download WORKING_DIRECTORY <SOURCE_DIR>
                           COMMAND ${CMAKE_COMMAND} -E copy ${arg_LICENSES} ${folder})
endfunction()

# Links a project's static libraries into libheadrace_<name>.so, which Headrace loads on first use.
# With that name, and bound to its own symbols, it cannot be mixed up with another package's copy.
function(loaded_on_first_use name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "ARCHIVES;NEEDS")
  ExternalProject_Add_Step(
    ${name} link DEPENDEES install WORKING_DIRECTORY ${prefix}/lib
    COMMAND ${CMAKE_C_COMPILER} -shared -s -o libheadrace_${name}.so -pthread
            -Wl,-Bsymbolic,--no-undefined,-z,noexecstack,-soname,libheadrace_${name}.so
            -Wl,--whole-archive ${arg_ARCHIVES} -Wl,--no-whole-archive ${arg_NEEDS})
endfunction()

# Under the LGPL, with the containers and video codecs that Headrace accepts, and the audio codecs
# that videos usually have. The bare streams' demuxers are what recognises a track in a TS file.
library(ffmpeg
  DEBIAN f/ffmpeg/ffmpeg_7.1.5.orig.tar.xz
  UPSTREAM https://ffmpeg.org/releases/ffmpeg-7.1.5.tar.xz
  SHA256 de668509caf9e35e3cd162473441fdb29538c6d96ed080292b3cf9e6fc5d558f
  CONFIGURE_COMMAND <SOURCE_DIR>/configure --prefix=${prefix} "--cc=ccache ${CMAKE_C_COMPILER}"
    --disable-all --disable-autodetect --disable-debug --disable-network --enable-pic
    --enable-avcodec --enable-avformat --enable-swresample
    --enable-libdav1d --enable-pthreads --enable-zlib
    --enable-demuxer=mov,matroska,avi,mpegts,aac,flac,ogg
    --enable-demuxer=h264,hevc,m4v,mjpeg,mpegvideo,ac3,eac3,dts,loas,mp3
    --enable-decoder=h264,hevc,vp8,vp9,libdav1d,mpeg4,mjpeg
    --enable-decoder=aac,aac_latm,ac3,eac3,alac,amrnb,amrwb,dca,flac,mp1,mp2,mp3float,opus,vorbis
    --enable-decoder=pcm_*,adpcm_ima_qt,adpcm_ima_wav,adpcm_ms,truehd,wmav1,wmav2
    --enable-parser=h264,hevc,vp8,vp9,av1,mpeg4video,mjpeg
    --enable-parser=aac,aac_latm,ac3,dca,flac,mlp,mpegaudio,opus,vorbis
  BUILD_COMMAND make -j$ENV{CMAKE_BUILD_PARALLEL_LEVEL}
  LICENSES LICENSE.md COPYING.LGPLv2.1)
loaded_on_first_use(ffmpeg ARCHIVES libavformat.a libavcodec.a libswresample.a libavutil.a
                    NEEDS -ldav1d -lz -lm)

# OpenSSL's settings and certificates would be looked for where this machine has them.
library(curl
  DEBIAN c/curl/curl_8.22.0.orig.tar.gz
  UPSTREAM https://curl.se/download/curl-8.22.0.tar.gz
  SHA256 d54dd598bf05927a726deb38df31c6a255ba83ff1de57c5d1464dac3ed8f44a1
  LICENSES COPYING
  OPTIONS -DCURL_DISABLE_OPENSSL_AUTO_LOAD_CONFIG=ON -DCURL_CA_BUNDLE=none -DCURL_CA_PATH=none
    -DHTTP_ONLY=ON -DCURL_USE_OPENSSL=ON -DCURL_ZLIB=OFF -DCURL_ZSTD=OFF -DCURL_BROTLI=OFF
    -DCURL_USE_LIBPSL=OFF -DCURL_USE_LIBSSH2=OFF -DUSE_LIBIDN2=OFF -DUSE_NGHTTP2=OFF
    -DBUILD_CURL_EXE=OFF -DBUILD_EXAMPLES=OFF -DBUILD_LIBCURL_DOCS=OFF -DBUILD_MISC_DOCS=OFF
    -DENABLE_CURL_MANUAL=OFF -DCURL_HIDDEN_SYMBOLS=OFF)
loaded_on_first_use(curl ARCHIVES libcurl.a NEEDS -lssl -lcrypto)

library(cfitsio
  DEBIAN c/cfitsio/cfitsio_4.6.2.orig.tar.gz
  UPSTREAM https://heasarc.gsfc.nasa.gov/FTP/software/fitsio/c/cfitsio-4.6.2.tar.gz
  SHA256 66fd078cc0bea896b0d44b120d46d6805421a5361d3a5ad84d9f397b1b5de2cb
  LICENSES licenses/License.txt
  OPTIONS -DUSE_CURL=OFF -DUSE_PTHREADS=ON -DTESTS=OFF -DUTILS=OFF)
loaded_on_first_use(cfitsio ARCHIVES libcfitsio.a NEEDS -lz -lm)

# libavif converts colours with libyuv if it has it, and only then gives Pillow's pixels.
library(libyuv
  DEBIAN liby/libyuv/libyuv_0.0.1904.20250204.orig.tar.xz
  SHA256 958aeeefcae957a7503202fd7f210678b81f68286e7cc915c8b97feaf1e2d3ab
  LICENSES LICENSE PATENTS
  OPTIONS -DCMAKE_DISABLE_FIND_PACKAGE_JPEG=ON)
library(libavif
  DEBIAN liba/libavif/libavif_1.2.1.orig.tar.gz
  UPSTREAM https://github.com/AOMediaCodec/libavif/archive/refs/tags/v1.2.1.tar.gz
  SHA256 9c859c7c12ccb0f407511bfe303e6a7247f5f6738f54852662c6df8048daddf4
  DEPENDS libyuv
  LICENSES LICENSE
  OPTIONS -DBUILD_SHARED_LIBS=ON -DAVIF_CODEC_DAV1D=SYSTEM -DAVIF_LIBYUV=SYSTEM
    -DLIBYUV_LIBRARY=${prefix}/lib/libyuv.a)

library(highway
  DEBIAN h/highway/highway_1.2.0.orig.tar.gz
  UPSTREAM https://github.com/google/highway/archive/refs/tags/1.2.0.tar.gz
  SHA256 7e0be78b8318e8bdbf6fa545d2ecb4c90f947df03f7aadc42c1967f019e63343
  LICENSES LICENSE LICENSE-BSD3
  OPTIONS -DHWY_ENABLE_CONTRIB=OFF -DHWY_ENABLE_EXAMPLES=OFF -DHWY_ENABLE_TESTS=OFF)
# Of contrib, which is slow to build, we need only these headers.
ExternalProject_Add_Step(highway math DEPENDEES install COMMAND ${CMAKE_COMMAND} -E copy_directory
                         <SOURCE_DIR>/hwy/contrib/math ${prefix}/include/hwy/contrib/math)
library(libjxl
  DEBIAN j/jpeg-xl/jpeg-xl_0.11.2.orig.tar.gz
  UPSTREAM https://github.com/libjxl/libjxl/archive/refs/tags/v0.11.2.tar.gz
  SHA256 ab38928f7f6248e2a98cc184956021acb927b16a0dee71b4d260dc040a4320ea
  DEPENDS highway
  LICENSES LICENSE PATENTS
  OPTIONS -DJPEGXL_FORCE_SYSTEM_BROTLI=ON -DJPEGXL_FORCE_SYSTEM_HWY=ON -DJPEGXL_FORCE_SYSTEM_LCMS2=ON
    -DJPEGXL_ENABLE_BENCHMARK=OFF -DJPEGXL_ENABLE_DOXYGEN=OFF -DJPEGXL_ENABLE_EXAMPLES=OFF
    -DJPEGXL_ENABLE_JNI=OFF -DJPEGXL_ENABLE_JPEGLI=OFF -DJPEGXL_ENABLE_MANPAGES=OFF
    -DJPEGXL_ENABLE_OPENEXR=OFF -DJPEGXL_ENABLE_SJPEG=OFF -DJPEGXL_ENABLE_SKCMS=OFF
    -DJPEGXL_ENABLE_TOOLS=OFF -DJPEGXL_ENABLE_TRANSCODE_JPEG=OFF)

library(fmt
  DEBIAN f/fmtlib/fmtlib_10.1.1+ds1.orig.tar.gz
  SHA256 7000f214d2628f04174822f8048c573f1608194408d7931121595a03f1c18a17
  LICENSES LICENSE.rst
  OPTIONS -DFMT_DOC=OFF -DFMT_TEST=OFF)
library(simdjson
  DEBIAN s/simdjson/simdjson_3.12.3.orig.tar.gz
  UPSTREAM https://github.com/simdjson/simdjson/archive/refs/tags/v3.12.3.tar.gz
  SHA256 d0af071f2f4187d8b26b556e83ef832b634bd5feb4e2f537b9dabbd334d4e334
  LICENSES LICENSE)
library(protozero
  DEBIAN p/protozero/protozero_1.8.1.orig.tar.gz
  UPSTREAM https://github.com/mapbox/protozero/archive/refs/tags/v1.8.1.tar.gz
  SHA256 6c7a896f1dc08435e8cd4f3780ff688cd0bfce6890599b755f6f3cb36398dc25
  ${not_compiled}
  INSTALL_COMMAND ${CMAKE_COMMAND} -E copy_directory <SOURCE_DIR>/include ${prefix}/include
  LICENSES LICENSE.md)

# conda-forge's package lacks this header. Take it from the series that environment.yml names.
library(jpegint
  DEBIAN libj/libjpeg-turbo/libjpeg-turbo_3.1.3.orig.tar.gz
  UPSTREAM https://github.com/libjpeg-turbo/libjpeg-turbo/archive/refs/tags/3.1.3.tar.gz
  SHA256 3a13a5ba767dc8264bc40b185e41368a80d5d5f945944d1dbaa4b2fb0099f4e5
  ${not_compiled}
  INSTALL_COMMAND ${CMAKE_COMMAND} -E copy <SOURCE_DIR>/src/jpegint.h ${prefix}/include/jpegint.h
  LICENSES LICENSE.md README.ijg)
