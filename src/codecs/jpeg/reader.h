// Owns libjpeg's state for one image, and turns its errors and grave warnings into exceptions.
#pragma once

#include <csetjmp>
#include <cstdio>

#include <jpeglib.h>  // needs <cstdio> first

#include "codecs/common/image_info.h"

namespace headrace::codecs {

class JpegReader {
 public:
  explicit JpegReader(Bytes file);
  ~JpegReader() { jpeg_destroy_decompress(&state_); }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;

  jpeg_decompress_struct* operator->() { return &state_; }

  // Calls a function of libjpeg on this image.
  template <class Function, class... Args>
  auto call(Function function, Args... args) {
    if (setjmp(on_failure_) != 0) throw_failure();
    return function(&state_, args...);
  }

  // libjpeg has wanted more bytes than the file holds. It reads ahead, so this alone is no error.
  bool ran_out() const { return ran_out_; }

  // The pixel data met the end marker early, by no more than one byte could make up for.
  bool lacks_last_byte() const { return lacks_last_byte_; }

 private:
  bool tolerate_early_end();
  static boolean on_missing_mcu(j_decompress_ptr state, JBLOCKROW* blocks);
  [[noreturn]] static void on_error(j_common_ptr state);
  static void on_message(j_common_ptr state, int level);
  static void on_progress(j_common_ptr state);
  [[noreturn]] void throw_failure();

  jpeg_decompress_struct state_{};
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr progress_{};
  std::jmp_buf on_failure_{};
  bool ran_out_ = false, lacks_last_byte_ = false;
  int missing_bits_ = 0;
};

}  // namespace headrace::codecs
