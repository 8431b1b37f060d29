// A .npy header is either refused, or describes data that the file holds.
#include <cstdlib>

#include "io/formats/npy.h"

using namespace headrace;

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  io::NpyHeader header;
  try {
    header = io::parse_npy_header({data, size}, size);
  } catch (const Error&) {
    return 0;
  }
  const View array{nullptr, header.stored_shape(), header.dtype};
  if (header.size + array.bytes() > size) std::abort();
  return 0;
}
