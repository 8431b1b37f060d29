#include "codecs/fits/library.h"

#include <array>

#include "codecs/fits/fits.h"
#include "core/error.h"
#include "core/lazy_library.h"

// CFITSIO's long names are macros for the short ones that it exports.
#define HEADRACE_TEXT(tokens) #tokens
#define HEADRACE_EXPANDED_TEXT(macro) HEADRACE_TEXT(macro)

namespace headrace::codecs {
namespace cfitsio {
namespace {

constexpr const char* kLibrary = "libcfitsio.so." HEADRACE_EXPANDED_TEXT(CFITSIO_SONAME);

Functions load() {
  const LazyLibrary library({
      .need = "FITS needs the library CFITSIO",
      .bundled = "libheadrace_cfitsio.so",
      .system = kLibrary,
      .cure = fmt::format("install it with `apt install libcfitsio{}`, or with `conda install -c "
                          "conda-forge cfitsio` and its folder in LD_LIBRARY_PATH",
                          CFITSIO_SONAME),
  });
  Functions functions{};
#define HEADRACE_FIND(name) library.find(functions.name, HEADRACE_EXPANDED_TEXT(name));
  HEADRACE_CFITSIO_FUNCTIONS(HEADRACE_FIND)
#undef HEADRACE_FIND
  return functions;
}

}  // namespace

const Functions& api() {
  static const Functions functions = load();
  return functions;
}

void check(int status, std::string_view step) {
  if (status <= 0) return;
  std::array<char, FLEN_STATUS> cause{};
  api().fits_get_errstatus(status, cause.data());
  fail("the file is damaged or cut short: {} ({})", step, cause.data());
}

}  // namespace cfitsio

std::string FitsFile::describe_library() {
  return fmt::format("CFITSIO ({}), on first use",
                     LazyLibrary::is_bundled() ? "included" : cfitsio::kLibrary);
}

}  // namespace headrace::codecs
