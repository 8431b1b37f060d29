// decoders.audio: decodes audio, and can mix it down and resample it.
#include "codecs/audio/audio.h"

#include "op/op.h"
#include "ops/decoders/encoded_input.h"

namespace headrace {
namespace {

struct DecodeAudio {
  DType dtype = DType::kFloat32;
  bool downmix = false;
  PerSample<float> sample_rate;
  float quality = 50;

  static void describe(Schema<DecodeAudio>& s) {
    s.doc("Decodes audio. Gives its samples, as frames by channels, and its rate in Hz.");
    s.alias("AudioDecoder");
    s.schema().is_decoder = true;
    s.input("encoded", "The bytes of a WAV, FLAC, MP3, Ogg, AAC or M4A file.");
    s.outputs(2);
    s.types([](Types& t) {
      check_encoded_input(t);
      t.output(0).dtype = t.argument<DType>("dtype");
      t.output(1) = EdgeType::plain(DType::kFloat32, 0);
    });
    s.arg(&DecodeAudio::dtype, "dtype", DType::kFloat32,
          "FLOAT for samples from -1 to 1, or INT16 or INT32 for the type's whole range.");
    s.arg(&DecodeAudio::downmix, "downmix", false,
          "Gives the mean of the channels, with no axis for them.");
    s.arg(&DecodeAudio::sample_rate, "sample_rate", 0.f,
          "The rate to resample to, in Hz; 0 keeps the file's. Frequencies that the new rate "
          "cannot hold are filtered out.");
    s.arg(&DecodeAudio::quality, "quality", 50.f,
          "From 0 to 100. The resampling filter has 3 lobes a side at 0, 16 at 50 and 64 at 100.");
    s.init(&DecodeAudio::init);
  }

  void init(const Node& /*node*/) const {
    codecs::check_audio_params({dtype, downmix, sample_rate.constant().value_or(0), quality});
  }

  void run(Sample& sample) const {
    const codecs::AudioParams params{dtype, downmix, sample_rate(sample), quality};
    codecs::AudioFile file(encoded_input(sample));
    file.decode(params, sample.allocate_output(0, file.shape(params), dtype).data);
    *sample.allocate_output(1, {}, DType::kFloat32).as<float>() = file.sample_rate(params);
  }
};

const auto registered = register_op<DecodeAudio>("decoders__Audio");

}  // namespace
}  // namespace headrace
