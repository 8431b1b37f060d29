// Each HDU of a FITS file is either read or refused.
#include <cstdlib>
#include <vector>

#include "codecs/fits/fits.h"

using namespace headrace;

// CFITSIO loses small buffers when it gives up on a tile.
extern "C" const char* __lsan_default_suppressions() { return "leak:libcfitsio"; }

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  return setenv("HEADRACE_MAX_RECORD_BYTES", "1000000", 1);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    codecs::FitsFile file({data, data + size});
    for (int hdu = 2;; hdu++) {
      const auto [shape, dtype] = file.seek(hdu);
      std::vector<char> pixels(checked_bytes(shape, dtype));
      file.read({pixels.data(), shape, dtype});
    }
  } catch (const Error&) {
  }
  return 0;
}
