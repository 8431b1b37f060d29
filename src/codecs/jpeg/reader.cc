#include "codecs/jpeg/reader.h"

#include <jerror.h>
#include <jpegint.h>

#include <algorithm>
#include <array>
#include <climits>

#include "core/error.h"

namespace headrace::codecs {
namespace {

// Encoders write about ten. A scan of a few bytes can cost a pass over the whole image.
constexpr int kMostScans = 256;

constexpr int kFewestBits = 2;  // of a block that one scan holds whole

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
  auto& reader = *static_cast<JpegReader*>(state->client_data);
  switch (state->err->msg_code) {
    case JWRN_JPEG_EOF: reader.ran_out_ = true; return;
    case JWRN_HIT_MARKER:
      if (!reader.tolerate_early_end()) on_error(state);
      return;
    case JWRN_ADOBE_XFORM:
    case JWRN_EXTRANEOUS_DATA:
    case JWRN_JFIF_MAJOR:
    case JWRN_NOT_SEQUENTIAL: return;
    default: on_error(state);  // libjpeg would go on with pixels of its own making
  }
}

// Some encoders forget to write their last bits. libjpeg ends the current MCU with zeros, and we
// count how many bits the MCUs after it would have needed.
bool JpegReader::tolerate_early_end() {
  if (ran_out_ || state_.unread_marker != JPEG_EOI) return false;
  // A single scan is read only as far as the window, so the rows below it would not be counted.
  const JDIMENSION rows_left = state_.total_iMCU_rows - 1 - state_.input_iMCU_row;
  if (state_.progressive_mode == FALSE && rows_left * state_.MCUs_per_row * kFewestBits > CHAR_BIT)
    return false;
  state_.entropy->decode_mcu = on_missing_mcu;
  return lacks_last_byte_ = true;
}

boolean JpegReader::on_missing_mcu(j_decompress_ptr state, JBLOCKROW* blocks) {
  int& bits = static_cast<JpegReader*>(state->client_data)->missing_bits_;
  if (state->progressive_mode == FALSE) {
    bits += kFewestBits * state->blocks_in_MCU;
  } else if (state->Ss > 0 && state->Ah > 0) {
    // A bit refines each coefficient that has a value, and one code ends any number of blocks.
    bits += static_cast<int>(
        std::count_if(jpeg_natural_order + state->Ss, jpeg_natural_order + state->Se + 1,
                      [&](int position) { return blocks[0][0][position] != 0; }));
  } else {
    bits += state->blocks_in_MCU;
  }
  if (bits > CHAR_BIT) on_error(reinterpret_cast<j_common_ptr>(state));
  return TRUE;
}

void JpegReader::on_progress(j_common_ptr state) {
  if (reinterpret_cast<j_decompress_ptr>(state)->input_scan_number > kMostScans) on_error(state);
}

void JpegReader::throw_failure() {
  require(state_.input_scan_number <= kMostScans, "the JPEG has more than {} scans", kMostScans);
  require(!ran_out_, "the JPEG is cut short");
  require(errors_.msg_code != JWRN_HIT_MARKER && !lacks_last_byte_,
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
