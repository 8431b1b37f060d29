#include "ops/video/decode_clip.h"

#include <algorithm>
#include <memory>

#include "codecs/video/audio_track.h"
#include "op/fusable.h"
#include "op/types.h"

namespace headrace {
namespace {

class DecodeClip final : public FusableOperator {
 public:
  StepTraits traits() const override { return {{}, StepTraits::kDecode, /*decodes_video=*/true}; }

  Step plan(Sample& sample) const override {
    const codecs::video::Clip clip(sample.input(0).raw());
    sample.set_output(0, clip.shape(), DType::kUint8, Layout("FHWC"));
    return clip;
  }
};

// It trusts its input, and so is not in the registry.
const OpSchema& decode_clip_schema() {
  static const OpSchema* const schema = new OpSchema{
      .name = "DecodeClip",
      .backends = {Backend::kCpu, Backend::kMixed},
      .inputs = {{.name = "clip"}},
      .is_decoder = true,
      .infer_types = [](Types& t) { t.output(0) = EdgeType::of(DType::kUint8, Layout("FHWC")); },
      .make = [](const Node&) { return std::make_unique<DecodeClip>(); }};
  return *schema;
}

}  // namespace

std::vector<Sequel> decoder_of_clips(OpSpec& spec) {
  const Backend backend = spec.backend == Backend::kCpu ? Backend::kCpu : Backend::kMixed;
  return {{&decode_clip_schema(), {.backend = backend}}};
}

void give_clip(Sample& sample, const codecs::FileBytes& file, const codecs::video::Index& index,
               std::span<const int> frames, const codecs::video::ClipColors& colors) {
  const std::vector<uint8_t> clip = cut_clip(file, index, frames, colors);
  std::ranges::copy(clip,
                    sample.allocate_output(0, {std::ssize(clip)}, DType::kUint8).as<uint8_t>());
}

void give_times(Sample& sample, int output, const codecs::video::Index& index,
                std::span<const int> frames) {
  const View& out = sample.allocate_output(output, {std::ssize(frames)}, DType::kFloat64);
  std::ranges::transform(frames, out.as<double>(), [&](int frame) {
    return frame == codecs::video::kPadding ? -1 : index.time_of(frame);
  });
}

void give_audio(Sample& sample, int output, const codecs::FileBytes& file,
                const codecs::video::Index& index, std::span<const int> frames) {
  int begin = index.size(), end = 0;
  for (const int frame : frames) {
    if (frame == codecs::video::kPadding) continue;
    begin = std::min(begin, frame);
    end = std::max(end, frame + 1);
  }
  const codecs::video::AudioPart audio =
      read_audio(file, index, index.time_of(std::min(begin, end)), index.time_of(end));
  const Shape shape{std::ssize(audio.samples) / audio.channels, audio.channels};
  std::ranges::copy(audio.samples,
                    sample.allocate_output(output, shape, DType::kFloat32).as<float>());
  *sample.allocate_output(output + 1, {}, DType::kFloat32).as<float>() =
      static_cast<float>(audio.rate);
}

}  // namespace headrace
