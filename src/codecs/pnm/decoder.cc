#include "codecs/pnm/decoder.h"

#include <algorithm>
#include <bit>
#include <climits>
#include <string_view>
#include <vector>

#include "codecs/common/bytes.h"
#include "codecs/common/samples.h"
#include "codecs/common/window_writer.h"

namespace headrace::codecs {
namespace {

bool is_space(uint8_t letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }
bool is_digit(uint8_t letter) { return letter >= '0' && letter <= '9'; }

class PnmReader {
 public:
  explicit PnmReader(Bytes file) : file_(file) {
    const int kind = static_cast<int>(read_number(file, 1, 1)) - '0';
    require(kind >= 1 && kind <= 6, "PNM images of kind P{} are not supported", kind);
    is_text_ = kind <= 3;
    is_bitmap_ = kind % 3 == 1;
    info_.channels = kind % 3 == 0 ? 3 : 1;
    info_.width = next_number("width", 1, INT_MAX);
    info_.height = next_number("height", 1, INT_MAX);
    if (!is_bitmap_) white_ = next_number("maximum value", 1, UINT16_MAX);
    info_.dtype = dtype_for_bits(std::bit_width(white_));

    const size_t samples = static_cast<size_t>(info_.width) * info_.channels;
    pitch_ = is_text_ ? samples : (samples * bits() + 7) / 8;  // text takes at least this
    if (!is_text_) end_header();
    require_room(pitch_ <= (file.size() - at_) / info_.height, "PNM", info_.height, info_.width,
                 file.size());
  }

  const ImageInfo& info() const { return info_; }

  template <class T>
  void decode(const DecodeParams& params, uint8_t* out) {
    WindowWriter<T> writer(params, info_.channels == 3 ? Colors::kRgb : Colors::kGray,
                           info_.channels, out);
    std::vector<T> row(static_cast<size_t>(info_.width) * info_.channels);
    for (int y = 0; y < info_.height; ++y) {
      if (is_text_) std::ranges::generate(row, [&] { return next_sample(); });
      if (!writer.wants_row(y)) continue;
      if (!is_text_) unpack_samples<T>(&file_[at_ + y * pitch_], bits(), row);
      stretch_samples<T>(row, white_);
      if (is_bitmap_) invert_samples<T>(row);
      writer.write(y, 0, info_.width, row.data());
    }
  }

 private:
  int bits() const { return is_bitmap_ ? 1 : 8 * static_cast<int>(size_of(info_.dtype)); }

  uint8_t peek() const {
    require(at_ < file_.size(), "the PNM is cut short");
    return file_[at_];
  }

  // Stops at the end of the line.
  void skip_comment() {
    if (peek() != '#') return;
    while (peek() != '\n' && peek() != '\r') ++at_;
  }

  int next_number(std::string_view what, int least, int most, size_t most_digits = SIZE_MAX) {
    for (skip_comment(); is_space(peek()); skip_comment()) ++at_;
    require(is_digit(peek()), "the PNM is damaged: its {} at byte {} is not a number", what, at_);
    const size_t start = at_;
    int64_t value = 0;
    while (at_ < file_.size() && is_digit(file_[at_]) && at_ - start < most_digits &&
           value <= most) {
      value = 10 * value + (file_[at_++] - '0');
    }
    require(value >= least && value <= most,
            "the PNM is damaged: its {} at byte {} is not from {} to {}", what, start, least, most);
    return static_cast<int>(value);
  }

  // The digits of a bitmap need no spaces between them.
  int next_sample() { return next_number("sample", 0, white_, is_bitmap_ ? 1 : SIZE_MAX); }

  // One space ends the header, since the next byte may be a sample that looks like another.
  void end_header() {
    skip_comment();
    require(is_space(peek()), "the PNM is damaged: no space follows its header");
    const size_t rest = file_.size() - at_;
    const bool is_windows_line_end =
        has_text_at(file_, at_, "\r\n") && (rest - 2) / info_.height >= pitch_;
    at_ += is_windows_line_end ? 2 : 1;
  }

  Bytes file_;
  size_t at_ = 2, pitch_ = 0;
  ImageInfo info_{.format = ImageFormat::kPnm};
  bool is_text_ = false, is_bitmap_ = false;
  uint32_t white_ = 1;
};

}  // namespace

ImageInfo probe_pnm(Bytes file) { return PnmReader(file).info(); }

void decode_pnm(Bytes file, const DecodeParams& params, uint8_t* out) {
  PnmReader reader(file);
  check_window(params, reader.info().height, reader.info().width);
  if (reader.info().dtype == DType::kUint8) {
    reader.decode<uint8_t>(params, out);
  } else {
    reader.decode<uint16_t>(params, out);
  }
}

}  // namespace headrace::codecs
