// A TIFF in memory, opened with libtiff, whose messages become exceptions.
#pragma once

#include <tiffio.h>

#include <array>
#include <cstdarg>
#include <cstdint>
#include <memory>

#include "codecs/common/image_info.h"

namespace headrace::codecs {

class TiffFile {
 public:
  explicit TiffFile(Bytes file);
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;

  TIFF* get() const { return tiff_.get(); }

  // T must be the type that libtiff keeps this tag in.
  template <class T>
  T tag(uint32_t number, T otherwise = 0) const {
    TIFFGetField(get(), number, &otherwise);
    return otherwise;
  }

  // Throws unless `done`, and also if libtiff has made up pixels that it could not read.
  void check(bool done) const;

 private:
  static tmsize_t on_read(thandle_t self, void* out, tmsize_t wanted);
  static toff_t on_seek(thandle_t self, toff_t offset, int whence);
  static toff_t on_size(thandle_t self);
  static int on_map(thandle_t self, void** start, toff_t* size);
  static int on_error(TIFF* tiff, void* self, const char* part, const char* format, va_list values);
  static int on_warning(TIFF* tiff, void* self, const char* part, const char* format,
                        va_list values);

  Bytes file_;
  uint64_t offset_ = 0;
  std::array<char, 200> message_{};  // the first error
  bool lost_a_tag_ = false;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_{nullptr, TIFFClose};
};

}  // namespace headrace::codecs
