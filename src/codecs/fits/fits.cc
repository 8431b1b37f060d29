#include "codecs/fits/fits.h"

#include <algorithm>
#include <array>
#include <limits>

#include "codecs/common/bytes.h"
#include "codecs/common/gzip.h"
#include "codecs/fits/header.h"
#include "codecs/fits/library.h"
#include "codecs/fits/tiles.h"
#include "core/limits.h"

namespace headrace::codecs {
namespace {

using cfitsio::api;
using cfitsio::check;

struct FitsType {
  DType dtype;
  int in_file, in_memory;
};

constexpr FitsType kFitsTypes[] = {
    {DType::kUint8, BYTE_IMG, TBYTE},
    {DType::kInt8, SBYTE_IMG, TSBYTE},
    {DType::kUint16, USHORT_IMG, TUSHORT},
    {DType::kInt16, SHORT_IMG, TSHORT},
    {DType::kUint32, ULONG_IMG, TUINT},
    {DType::kInt32, LONG_IMG, TINT},
    {DType::kUint64, ULONGLONG_IMG, TULONGLONG},
    {DType::kInt64, LONGLONG_IMG, TLONGLONG},
    {DType::kFloat32, FLOAT_IMG, TFLOAT},
    {DType::kFloat64, DOUBLE_IMG, TDOUBLE},
};

double number_or(fitsfile* file, const char* keyword, double fallback) {
  double value = 0;
  int status = 0;
  api().fits_read_key(file, TDOUBLE, keyword, &value, nullptr, &status);
  return status == 0 ? value : fallback;
}

// CFITSIO finds that only for smaller integers.
int type_of_scaled_int64(fitsfile* file) {
  const double scale = number_or(file, "BSCALE", 1), zero = number_or(file, "BZERO", 0);
  if (scale == 1 && zero == 0) return LONGLONG_IMG;
  return scale == 1 && zero == 0x1p63 ? ULONGLONG_IMG : DOUBLE_IMG;
}

}  // namespace

struct FitsFile::State {
  std::vector<uint8_t> bytes;
  size_t unpadded = 0;

  // CFITSIO keeps pointers to these two.
  void* data = nullptr;
  size_t size = 0;

  fitsfile* file = nullptr;
  int reached = 1;  // the last HDU whose header is checked
  bool stores_integers = false;

  ~State() {
    int status = 0;
    if (file != nullptr) api().fits_close_file(file, &status);
  }

  // Returns the HDU's kind.
  int move_to(int hdu) const {
    int status = 0, kind = 0;
    api().fits_movabs_hdu(file, hdu, &kind, &status);
    check(status, fmt::format("the header of HDU {} cannot be read", hdu));
    return kind;
  }

  Image describe_image();
};

FitsFile::FitsFile(std::vector<uint8_t> bytes) : state_(std::make_unique<State>()) {
  State& s = *state_;
  s.bytes = is_gzip(bytes) ? gunzip(bytes) : std::move(bytes);
  require(has_text_at(s.bytes, 0, "SIMPLE  ="),
          "the file is not FITS, or is compressed with something other than gzip");

  cfitsio::check_header(s.bytes);

  // CFITSIO reads whole blocks, and some programs do not fill the last. One more block follows,
  // since it forgets any error in the header of an HDU that reaches the end.
  s.unpadded = s.bytes.size();
  s.size = ((s.unpadded - 1) / cfitsio::kBlockBytes + 2) * cfitsio::kBlockBytes;
  s.bytes.resize(s.size);
  s.data = s.bytes.data();
  int status = 0;
  api().fits_open_memfile(&s.file, "memory", READONLY, &s.data, &s.size, 0, nullptr, &status);
  check(status, "its first header cannot be read");
}

FitsFile::~FitsFile() = default;

FitsFile::Image FitsFile::seek(int hdu) {
  State& s = *state_;
  try {
    // One at a time, so that each header is checked before CFITSIO sees it.
    for (; s.reached < hdu; s.reached++) {
      s.move_to(s.reached);
      const auto next = static_cast<size_t>(s.file->Fptr->headstart[s.reached]);
      require(next < s.unpadded,
              "the file ends in or after HDU {}; `hdu_indices` counts the primary one as 1",
              s.reached);
      cfitsio::check_header(std::span(s.bytes).subspan(next, s.unpadded - next));
    }
    require(s.move_to(hdu) == IMAGE_HDU, "it is a table, and only images can be read");
    return s.describe_image();
  } catch (const Error& error) {
    fail(error.kind(), "HDU {}: {}", hdu, error.what());
  }
}

FitsFile::Image FitsFile::State::describe_image() {
  int status = 0, bits = 0, rank = 0, type = 0;
  std::array<LONGLONG, kMaxRank> extents{};
  api().fits_get_img_paramll(file, kMaxRank, &bits, &rank, extents.data(), &status);
  api().fits_get_img_equivtype(file, &type, &status);
  check(status, "its header cannot be read");
  require(rank > 0, "it holds no data; `hdu_indices` chooses other HDUs");
  require(rank <= kMaxRank, "it has {} axes, and a sample may have {}", rank, kMaxRank);
  if (type == LONGLONG_IMG) type = type_of_scaled_int64(file);
  const auto* found = std::ranges::find(kFitsTypes, type, &FitsType::in_file);
  require(found != std::end(kFitsTypes), "its BITPIX is {}, which FITS does not have", type);

  Image image{{}, found->dtype};
  for (int axis = rank - 1; axis >= 0; axis--) image.shape.push_back(extents[axis]);
  check_limit(Limit::kRecordBytes, checked_bytes(image.shape, image.dtype), "the image");

  const FITSfile& header = *file->Fptr;
  if (header.compressimg != 0) {
    const auto start = std::min<size_t>(header.datastart, unpadded);
    cfitsio::check_tiles(file, std::span(bytes).subspan(start, unpadded - start));
  }
  stores_integers = bits > 0 || (header.compressimg != 0 && header.cn_zscale != 0);
  return image;
}

void FitsFile::read(const View& out) {
  if (out.bytes() == 0) return;
  // Undefined pixels become NaN. Stored floats need no help, and infinities would count as such.
  float float_nan = std::numeric_limits<float>::quiet_NaN();
  double double_nan = float_nan;
  void* undefined = nullptr;
  if (state_->stores_integers && out.dtype == DType::kFloat32) undefined = &float_nan;
  if (state_->stores_integers && out.dtype == DType::kFloat64) undefined = &double_nan;

  int status = 0, has_undefined = 0;
  const int type = std::ranges::find(kFitsTypes, out.dtype, &FitsType::dtype)->in_memory;
  api().fits_read_img(state_->file, type, 1, out.shape.volume(), undefined, out.data,
                      &has_undefined, &status);
  check(status, fmt::format("the image in HDU {} cannot be read", state_->file->HDUposition + 1));
}

}  // namespace headrace::codecs
