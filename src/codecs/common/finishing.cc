#include "codecs/common/finishing.h"

#include <limits>
#include <type_traits>
#include <utility>

namespace headrace::codecs {
namespace {

double white_of(DType dtype) {
  return visit_dtype(dtype, []<class T>(T) {
    if constexpr (std::is_integral_v<T>) return static_cast<double>(std::numeric_limits<T>::max());
    return 1.0;
  });
}

bool holds_negatives(DType dtype) {
  return visit_dtype(dtype, []<class T>(T) { return !std::is_unsigned_v<T>; });
}

Window stored_window(Window window, const ImageInfo& info, Orientation turn) {
  if (turn.transpose) window = {window.x, window.y, window.width, window.height};
  if (turn.flip_rows) window.y = info.height - window.y - window.height;
  if (turn.flip_columns) window.x = info.width - window.x - window.width;
  return window;
}

View view_of(const DecodeParams& params) {
  const int channels = output_channels(params.info, params.type);
  return {nullptr, {params.window.height, params.window.width, channels}, params.dtype, "HWC"};
}

}  // namespace

std::optional<Finishing> plan_finishing(const DecodeParams& params) {
  const Orientation turn = params.upright ? params.info.orientation : Orientation();
  DecodeParams stored = params;
  stored.upright = false;
  if (params.dtype != DType::kUint8 || is_floating(params.info.dtype)) {
    stored.dtype = params.info.dtype;
  }
  if (turn == Orientation() && stored.dtype == params.dtype) return std::nullopt;
  // Colours are mixed as unsigned numbers, so the sign comes back only here.
  stored.centred = params.info.is_signed && holds_negatives(params.dtype);

  stored.window = stored_window(params.window, params.info, turn);
  const View in = view_of(stored);
  auto copy = kernels::CopyParams::identity(in.shape);
  if (turn.flip_rows) copy.axes[0].reverse(in.shape[0]);
  if (turn.flip_columns) copy.axes[1].reverse(in.shape[1]);
  if (turn.transpose) std::swap(copy.axes[0], copy.axes[1]);
  if (stored.dtype != params.dtype) {
    const double zero = stored.centred ? (white_of(stored.dtype) + 1) / 2 : 0;
    const auto scale = static_cast<float>(white_of(params.dtype) / (white_of(stored.dtype) - zero));
    copy.scale = {scale};
    copy.shift = {static_cast<float>(0 - zero * scale)};
  }
  return Finishing{stored, {in, view_of(params), std::move(copy)}};
}

}  // namespace headrace::codecs
