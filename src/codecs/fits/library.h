// CFITSIO. It is loaded on first use and not linked, since it brings libcurl and all that needs.
#pragma once

#include <fitsio.h>

#include <string_view>

namespace headrace::codecs::cfitsio {

#define HEADRACE_CFITSIO_FUNCTIONS(X) \
  X(fits_close_file)                  \
  X(fits_get_errstatus)               \
  X(fits_get_img_equivtype)           \
  X(fits_get_img_paramll)             \
  X(fits_movabs_hdu)                  \
  X(fits_open_memfile)                \
  X(fits_read_img)                    \
  X(fits_read_key)                    \
  X(fits_read_descriptll)

struct Functions {
#define HEADRACE_DECLARE(name) decltype(&::name) name;
  HEADRACE_CFITSIO_FUNCTIONS(HEADRACE_DECLARE)
#undef HEADRACE_DECLARE
};

// Throws an error of the kind kSystem if the library is not installed.
const Functions& api();

// Throws if `status` is one of CFITSIO's errors. `step` says what failed.
void check(int status, std::string_view step);

}  // namespace headrace::codecs::cfitsio
