// What Python learns of one file, without a pipeline.
#include "codecs/audio/audio.h"
#include "codecs/gpu_image.h"
#include "codecs/image.h"
#include "core/pool.h"
#include "core/tensor.h"
#include "python/bindings.h"
#include "python/gil.h"
#include "python/transfer.h"

namespace headrace::python {
namespace {

// The height and width, from the header alone.
nb::tuple upright_image_size(const PlacedTensor& file) {
  const codecs::ImageInfo info = codecs::probe_image(file.raw());
  return info.orientation.transpose ? nb::make_tuple(info.width, info.height)
                                    : nb::make_tuple(info.height, info.width);
}

// Decodes all of it, since only that shows damage.
nb::tuple inspect_image(const PlacedTensor& file) {
  codecs::DecodeParams params;
  bool suits_gpu = false;
  {
    const WithoutGil unlocked;
    const codecs::ImageInfo& info = params.info = codecs::probe_image(file.raw());
    params.window = {0, 0, info.height, info.width};
    const size_t bytes = checked_bytes({info.height, info.width, 3}, DType::kUint8);
    codecs::decode_image(file.raw(), params, scratch<uint8_t>(bytes).data());
    Pool::for_this_thread().end_round();
    suits_gpu = codecs::decodes_on_gpu(file.raw(), params);
  }
  return nb::make_tuple(to_text(codecs::format_name(params.info.format)), params.info.width,
                        params.info.height, suits_gpu);
}

void inspect_audio(const PlacedTensor& file) {
  const WithoutGil unlocked;
  codecs::AudioFile audio(file.raw());
  const codecs::AudioParams params;
  audio.decode(params, scratch<std::byte>(checked_bytes(audio.shape(params), params.dtype)).data());
  Pool::for_this_thread().end_round();
}

}  // namespace

void bind_inspection(nb::module_& module) {
  module.def("upright_image_size", upright_image_size);
  module.def("inspect_image", inspect_image);
  module.def("inspect_audio", inspect_audio);
}

}  // namespace headrace::python
