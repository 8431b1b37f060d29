#include "codecs/tiff/file.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <memory>
#include <new>
#include <string_view>

#include "core/error.h"
#include "core/limits.h"

namespace headrace::codecs {
namespace {

// By libtiff's names for them.
bool mentions_tag_of_pixels(std::string_view message) {
  constexpr std::array kNames{
      "ColorMap", "BitsPerSample", "SampleFormat", "ExtraSamples",        "JPEG",
      "Strip",    "Tile",          "YCbCr",        "ReferenceBlackWhite", "WhitePoint"};
  return std::ranges::any_of(kNames,
                             [&](const char* name) { return message.find(name) != message.npos; });
}

}  // namespace

TiffFile::TiffFile(Bytes file) : file_(file) {
  const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
      TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
  if (options == nullptr) throw std::bad_alloc();
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, this);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), on_warning, this);
  TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(),
                                      std::min<uint64_t>(limit_of(Limit::kRecordBytes), INT64_MAX));
  tiff_.reset(TIFFClientOpenExt(
      "TIFF", "r", this, on_read, [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; },
      on_seek, [](thandle_t) { return 0; }, on_size, on_map, [](thandle_t, void*, toff_t) {},
      options.get()));
  if (tiff_ == nullptr) check(false);
  // libtiff would go on, and show an image that has lost its palette in gray.
  require(!lost_a_tag_, "the TIFF is cut short: the value of a tag lies past its end");
  message_ = {};  // about tags that libtiff can do without
}

void TiffFile::check(bool done) const {
  const bool complained = message_[0] != 0;
  require(done && !complained, "the TIFF is damaged or cut short: {}",
          complained ? message_.data() : "its data is invalid");
}

tmsize_t TiffFile::on_read(thandle_t self, void* out, tmsize_t wanted) {
  auto& file = *static_cast<TiffFile*>(self);
  const Bytes rest = file.file_.subspan(std::min(file.offset_, on_size(self)));
  const tmsize_t count = std::min<tmsize_t>(wanted, std::ssize(rest));
  std::copy_n(rest.data(), count, static_cast<uint8_t*>(out));
  file.offset_ += count;
  return count;
}

toff_t TiffFile::on_seek(thandle_t self, toff_t offset, int whence) {
  uint64_t& current = static_cast<TiffFile*>(self)->offset_;
  return current = offset + (whence == SEEK_SET ? 0 : whence == SEEK_CUR ? current : on_size(self));
}

toff_t TiffFile::on_size(thandle_t self) { return static_cast<TiffFile*>(self)->file_.size(); }

// libtiff does not write to a file that it has mapped.
int TiffFile::on_map(thandle_t self, void** start, toff_t* size) {
  *start = const_cast<uint8_t*>(static_cast<TiffFile*>(self)->file_.data());
  *size = on_size(self);
  return 1;
}

// Returning 1 keeps libtiff from printing the message too.
int TiffFile::on_error(TIFF* /*tiff*/, void* self, const char* /*part*/, const char* format,
                       va_list values) {
  auto& first = static_cast<TiffFile*>(self)->message_;
  if (first[0] == 0) std::vsnprintf(first.data(), first.size(), format, values);
  return 1;
}

// Where data runs out, the reader of tags and the fax and JPEG codecs only warn.
int TiffFile::on_warning(TIFF* /*tiff*/, void* self, const char* /*part*/, const char* format,
                         va_list values) {
  auto& file = *static_cast<TiffFile*>(self);
  decltype(message_) text{};
  std::vsnprintf(text.data(), text.size(), format, values);
  file.lost_a_tag_ |=
      std::strstr(format, "IO error") != nullptr && mentions_tag_of_pixels(text.data());
  if (file.message_[0] == 0 && strcasestr(text.data(), "premature") != nullptr)
    file.message_ = text;
  return 1;
}

}  // namespace headrace::codecs
