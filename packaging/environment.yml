# The compilers and the ready-made libraries of a release. libraries/ builds the others.
# build.py adds the headers of glibc 2.28, and refuses to ship a library that has no pin here.
channels: [conda-forge]
dependencies:
  - binutils
  - ccache
  - cmake=3.31
  - make
  - nasm
  - ninja
  - pkg-config
  - gxx=14.3.0
  - cuda-nvcc-impl=12.9.86  # CUDA 13 needs driver 580, and has dropped Volta

  # Compiled in
  - cuda-cccl=12.9.27
  - cuda-cudart-static=12.9.79
  - cuda-nvtx-dev=12.9.79
  - dlpack=1.3
  - ffnvcodec-headers=12.2.72.0

  # Images
  - brotli=1.2.1
  - dav1d-dev=1.5.3
  - giflib=5.2.2
  - isa-l=2.32.1
  - lcms2=2.17
  - lerc=4.0.0=*_0  # later builds need a newer libstdc++ than manylinux_2_28 has
  - libbrotlicommon=1.2.1
  - libbrotlidec=1.2.1
  - libbrotlienc=1.2.1
  - libdav1d7=1.5.3
  - libdeflate=1.25
  - libjpeg-turbo=3.1.4.1
  - liblzma=5.8.3
  - libpng=1.6.59
  - libtiff=4.7.1
  - libwebp-base=1.6.0
  - openjpeg=2.5.4
  - zlib=1.3.2
  - zstd=1.5.7

  # Audio
  - lame=4.0
  - libflac=1.5.0
  - libogg=1.3.5
  - libopus=1.6.1
  - libsndfile=1.2.2
  - libvorbis=1.3.7
  - mpg123=1.33.7

  # URLs
  - openssl=3.6.5
