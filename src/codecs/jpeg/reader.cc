#include "codecs/jpeg/reader.h"

#include <jerror.h>

#include <array>

#include "core/error.h"

namespace headrace::codecs {
namespace {

// Encoders write about ten. A scan of a few bytes can cost a pass over the whole image.
constexpr int kMostScans = 256;

}  // namespace

JpegReader::JpegReader(Bytes file) {
  state_.err = jpeg_std_error(&errors_);
  state_.client_data = this;
  errors_.error_exit = on_error;
  errors_.emit_message = on_message;
  progress_.progress_monitor = on_progress;
  try {
    call(jpeg_CreateDecompress, JPEG_LIB_VERSION, sizeof(state_));
    state_.progress = &progress_;
    call(jpeg_mem_src, file.data(), file.size());
    call(jpeg_read_header, TRUE);
  } catch (...) {
    jpeg_destroy_decompress(&state_);
    throw;
  }
}

void JpegReader::on_error(j_common_ptr state) {
  std::longjmp(static_cast<JpegReader*>(state->client_data)->on_failure_, 1);
}

void JpegReader::on_message(j_common_ptr state, int level) {
  if (level >= 0) return;  // a trace
  switch (state->err->msg_code) {
    case JWRN_JPEG_EOF: static_cast<JpegReader*>(state->client_data)->ran_out_ = true; return;
    case JWRN_ADOBE_XFORM:
    case JWRN_EXTRANEOUS_DATA:
    case JWRN_JFIF_MAJOR:
    case JWRN_NOT_SEQUENTIAL: return;
    default: on_error(state);  // libjpeg would go on with pixels of its own making
  }
}

void JpegReader::on_progress(j_common_ptr state) {
  if (reinterpret_cast<j_decompress_ptr>(state)->input_scan_number > kMostScans) on_error(state);
}

void JpegReader::throw_failure() {
  require(state_.input_scan_number <= kMostScans, "the JPEG has more than {} scans", kMostScans);
  require(!ran_out_, "the JPEG is cut short");
  require(errors_.msg_code != JWRN_HIT_MARKER,
          "the JPEG is damaged or cut short: its pixel data ends early");
  std::array<char, JMSG_LENGTH_MAX> message{};
  errors_.format_message(reinterpret_cast<j_common_ptr>(&state_), message.data());
  if (errors_.msg_code == JERR_OUT_OF_MEMORY) {
    fail(ErrorKind::kOutOfMemory, "no memory to decode a {}x{} JPEG", state_.image_width,
         state_.image_height);
  }
  fail("the JPEG is damaged: {}", message.data());
}

}  // namespace headrace::codecs
