// The images in a FITS file, plain or compressed in tiles.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/tensor.h"

namespace headrace::codecs {

// CFITSIO gets only the bytes, so it opens nothing and never sees a name that it could interpret.
class FitsFile {
 public:
  struct Image {
    Shape shape;  // the last axis is NAXIS1
    DType dtype;  // one that holds the values, once BSCALE and BZERO are applied
  };

  // With this much capacity to spare, the bytes need not be copied.
  static constexpr size_t kPadding = 5760;

  // The file may be compressed with gzip.
  explicit FitsFile(std::vector<uint8_t> bytes);
  ~FitsFile();

  // Goes to an HDU, counted from 1. Throws unless that is a whole image.
  Image seek(int hdu);

  // Reads that image. `out` has its shape and type.
  void read(const View& out);

  // Does not load it.
  static std::string describe_library();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace headrace::codecs
