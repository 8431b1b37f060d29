#include "codecs/jpeg2000/decoder.h"

#include <openjpeg.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>
#include <new>
#include <optional>
#include <string_view>
#include <vector>

#include "codecs/common/bytes.h"
#include "codecs/common/samples.h"
#include "codecs/common/window_writer.h"
#include "codecs/jpeg/header.h"
#include "codecs/jpeg2000/main_header.h"

namespace headrace::codecs {
namespace {

using Components = std::span<const opj_image_comp_t>;

// Owns OpenJPEG's state, is the file that it reads, and turns its errors into exceptions.
class Jpeg2000Reader {
 public:
  explicit Jpeg2000Reader(Bytes file)
      : file_(file),
        codec_(opj_create_decompress(file[0] == 0xFF ? OPJ_CODEC_J2K : OPJ_CODEC_JP2)),
        stream_(opj_stream_create(kBufferBytes, OPJ_TRUE)) {
    if (codec_ == nullptr || stream_ == nullptr) throw std::bad_alloc();
    // The marker is JPEG's. OpenJPEG lets whole tiles be missing.
    require(has_end_marker(file, 0), "the JPEG 2000 file is cut short");
    opj_set_error_handler(codec_.get(), on_error, this);
    opj_stream_set_user_data(stream_.get(), this, nullptr);
    opj_stream_set_user_data_length(stream_.get(), file.size());
    opj_stream_set_read_function(stream_.get(), on_read);
    opj_stream_set_skip_function(stream_.get(), on_skip);
    opj_stream_set_seek_function(stream_.get(), on_seek);

    opj_dparameters_t defaults;
    opj_set_default_decoder_parameters(&defaults);
    check(opj_setup_decoder(codec_.get(), &defaults));
    opj_image_t* image = nullptr;
    const OPJ_BOOL done = opj_read_header(stream_.get(), codec_.get(), &image);
    image_.reset(image);
    check(done);
    require(std::max(image->x1, image->y1) <= INT32_MAX,
            "the JPEG 2000 file claims a size of {}x{}", image->x1, image->y1);
    origin_y_ = static_cast<int>(image->y0);
    origin_x_ = static_cast<int>(image->x0);
    info_ = {ImageFormat::kJpeg2000, static_cast<int>(image->y1 - image->y0),
             static_cast<int>(image->x1 - image->x0), static_cast<int>(image->numcomps),
             dtype_for_bits(most_bits())};
  }

  const ImageInfo& info() const { return info_; }
  Components components() const { return {image_->comps, image_->numcomps}; }

  // These are known only after decoding.
  bool is_cmyk() const { return image_->color_space == OPJ_CLRSPC_CMYK && image_->numcomps >= 4; }
  bool is_ycbcr() const {
    if (image_->numcomps < 3) return false;
    if (image_->color_space > OPJ_CLRSPC_UNSPECIFIED) return image_->color_space == OPJ_CLRSPC_SYCC;
    // A bare codestream names no colours. Chroma is subsampled, both parts alike, and alpha is not.
    const Components all = components();
    const auto alike = [&](int a, int b) {
      return all[a].dx == all[b].dx && all[a].dy == all[b].dy;
    };
    return (all[1].dx > all[0].dx || all[1].dy > all[0].dy) && alike(1, 2) &&
           (all.size() == 3 || alike(0, 3));
  }

  // False if OpenJPEG gives up on a part of the image, after which the reader is of no use.
  bool decode(const Window& window) {
    const MainHeader header = read_main_header(file_);
    // OpenJPEG loses its place in packed headers when it passes over a tile.
    const bool is_part = !header.packs_packet_headers &&
                         (window.height < info_.height || window.width < info_.width);
    if (is_part) set_area(window, header.lossy_levels);
    const OPJ_BOOL done = opj_decode(codec_.get(), stream_.get(), image_.get());
    if (done == OPJ_FALSE && is_part) return false;
    check(done);
    check(opj_end_decompress(codec_.get(), stream_.get()));
    most_bits();  // a palette changes the components
    for (const auto& component : components()) {
      require(component.data != nullptr && component.w > 0 && component.h > 0,
              "the JPEG 2000 file is damaged: a component has no samples");
    }
    return true;
  }

  // Fills `samples` with a decoded component, from the image's pixel at `y` and `x` onwards.
  void read_row(const opj_image_comp_t& component, int y, int x,
                std::span<uint16_t> samples) const {
    const auto nearest = [](int64_t position, int64_t step, int64_t first, int64_t count) {
      return std::clamp<int64_t>((step == 1 ? position : position / step) - first, 0, count - 1);
    };
    const int32_t* row =
        component.data +
        nearest(origin_y_ + y, component.dy, component.y0, component.h) * component.w;
    const int32_t black = component.sgnd != 0 ? -(1 << (component.prec - 1)) : 0;
    for (uint16_t& sample : samples) {
      sample = row[nearest(origin_x_ + x++, component.dx, component.x0, component.w)] - black;
    }
  }

 private:
  static constexpr size_t kBufferBytes = 1 << 14;

  template <auto kFunction>
  struct Call {
    void operator()(auto* pointer) const { kFunction(pointer); }
  };

  void set_area(const Window& window, int lossy_levels) {
    // A subsampled component has its sample for a pixel further up and left, or for the image's
    // first pixels further down and right.
    int64_t step = 1;
    for (const auto& component : components())
      step = std::max<int64_t>({step, component.dx, component.dy});
    // OpenJPEG also takes the lossy wavelet to reach one sample less far than it does.
    const int64_t margin = step - 1 + (lossy_levels > 0 ? step << lossy_levels : 0);
    const auto x = [&](int64_t at) { return origin_x_ + std::clamp<int64_t>(at, 0, info_.width); };
    const auto y = [&](int64_t at) { return origin_y_ + std::clamp<int64_t>(at, 0, info_.height); };
    check(opj_set_decode_area(codec_.get(), image_.get(), x(window.x - margin),
                              y(window.y - margin), x(window.x + window.width + margin),
                              y(window.y + window.height + margin)));
  }

  int most_bits() const {
    const auto [least, most] = std::ranges::minmax(components(), {}, &opj_image_comp_t::prec);
    require(least.prec > 0 && most.prec <= 16,
            "JPEG 2000 images of {} bits a sample are not supported", most.prec);
    return static_cast<int>(most.prec);
  }

  void check(OPJ_BOOL done) const {
    const std::string_view cause = message_.data();
    require(done != OPJ_FALSE, "the JPEG 2000 file is damaged or cut short: {}",
            cause.empty() ? "its data is invalid" : cause.substr(0, cause.find('\n')));
  }

  static void on_error(const char* message, void* self) {
    auto& first = static_cast<Jpeg2000Reader*>(self)->message_;
    if (first[0] == 0) std::snprintf(first.data(), first.size(), "%s", message);
  }

  static OPJ_SIZE_T on_read(void* out, OPJ_SIZE_T wanted, void* self) {
    auto& reader = *static_cast<Jpeg2000Reader*>(self);
    const size_t count = std::min(wanted, reader.file_.size() - reader.offset_);
    std::copy_n(reader.file_.data() + reader.offset_, count, static_cast<uint8_t*>(out));
    reader.offset_ += count;
    return count > 0 ? count : static_cast<OPJ_SIZE_T>(-1);
  }

  static OPJ_BOOL on_seek(OPJ_OFF_T offset, void* self) {
    auto& reader = *static_cast<Jpeg2000Reader*>(self);
    if (offset < 0 || offset > std::ssize(reader.file_)) return OPJ_FALSE;
    reader.offset_ = offset;
    return OPJ_TRUE;
  }

  static OPJ_OFF_T on_skip(OPJ_OFF_T count, void* self) {
    return on_seek(static_cast<Jpeg2000Reader*>(self)->offset_ + count, self) != 0 ? count : -1;
  }

  Bytes file_;
  size_t offset_ = 0;
  std::array<char, 200> message_{};
  std::unique_ptr<opj_codec_t, Call<opj_destroy_codec>> codec_;
  std::unique_ptr<opj_stream_t, Call<opj_stream_destroy>> stream_;
  std::unique_ptr<opj_image_t, Call<opj_image_destroy>> image_;
  ImageInfo info_;
  int origin_y_ = 0, origin_x_ = 0;
};

// Full-range BT.601, in place.
template <class T>
void ycbcr_to_rgb(std::span<T> row, size_t channels) {
  constexpr float kNeutral = (kWhite<T> + 1.f) / 2;
  const auto fit = [](float value) { return std::clamp<float>(value + 0.5f, 0, kWhite<T>); };
  for (size_t i = 0; i < row.size(); i += channels) {
    const float y = row[i], cb = row[i + 1] - kNeutral, cr = row[i + 2] - kNeutral;
    row[i] = fit(y + 1.402f * cr);
    row[i + 1] = fit(y - 0.344136f * cb - 0.714136f * cr);
    row[i + 2] = fit(y + 1.772f * cb);
  }
}

template <class T>
void write_rows(const Jpeg2000Reader& reader, const DecodeParams& params, uint8_t* out) {
  const Components components = reader.components();
  const size_t channels = components.size();
  const Colors colors = reader.is_cmyk() ? Colors::kCmyk
                        : channels >= 3  ? Colors::kRgb
                                         : Colors::kGray;
  WindowWriter<T> writer(params, colors, static_cast<int>(channels), out);
  const Window& window = params.window;
  std::vector<uint16_t> samples(window.width);
  std::vector<T> row(samples.size() * channels);
  for (int y = window.y; y < window.y + window.height; ++y) {
    for (size_t c = 0; c < channels; ++c) {
      reader.read_row(components[c], y, window.x, samples);
      const bool fits = components[c].prec == 8 * sizeof(T);
      if (!fits) stretch_samples<uint16_t>(samples, (1U << components[c].prec) - 1);
      const int shift = fits ? 0 : 16 - 8 * sizeof(T);
      for (size_t x = 0; x < samples.size(); ++x) row[x * channels + c] = samples[x] >> shift;
    }
    if (reader.is_ycbcr()) ycbcr_to_rgb<T>(row, channels);
    writer.write(y, window.x, window.width, row.data());
  }
}

}  // namespace

ImageInfo probe_jpeg2000(Bytes file) { return Jpeg2000Reader(file).info(); }

void decode_jpeg2000(Bytes file, const DecodeParams& params, uint8_t* out) {
  std::optional<Jpeg2000Reader> reader(file);
  const ImageInfo info = reader->info();
  check_window(params, info.height, info.width);
  // A part can fail where the whole does not, as when a thin tile has no chroma.
  if (!reader->decode(params.window)) reader.emplace(file).decode({0, 0, info.height, info.width});
  require(params.type != ImageType::kAny || std::ssize(reader->components()) == info.channels,
          "JPEG 2000 images with a palette cannot be decoded to ANY_DATA; ask for RGB");
  (info.dtype == DType::kUint8 ? write_rows<uint8_t> : write_rows<uint16_t>)(*reader, params, out);
}

}  // namespace headrace::codecs
