// decoders.video and io.video.read: frames of a video that comes as bytes, or as a path.
#include <cmath>
#include <optional>
#include <string>

#include "io/datasets/video_file.h"
#include "io/fs/about_file.h"
#include "op/op.h"
#include "ops/decoders/encoded_input.h"
#include "ops/readers/path_input.h"
#include "ops/readers/reader_options.h"
#include "ops/video/decode_clip.h"
#include "ops/video/frame_choice.h"

namespace headrace {
namespace {

class ChosenFrames {
 public:
  static void describe(Schema<ChosenFrames>& s) {
    s.backends({Backend::kCpu, Backend::kMixed});
    s.schema().is_decoder = true;
    s.schema().sequels = decoder_of_clips;
    s.schema().num_outputs = [](const OpSpec& spec) {
      return 1 + argument_or(spec, "enable_timestamps", false) +
             2 * argument_or(spec, "audio", false);
    };
    s.random();
    s.schema().is_random_on_request = true;
    s.arg(&ChosenFrames::frames_, "frames",
          "The frames' numbers, in any order. It excludes the other ways to choose them.");
    s.arg(&ChosenFrames::timestamps_, "timestamps",
          "Like `frames`, but in seconds from the first. DALI has no such argument.");
    s.arg(&ChosenFrames::start_frame_, "start_frame", "The first frame; by default 0.");
    s.arg(&ChosenFrames::end_frame_, "end_frame",
          "The frame before which the clip ends; by default the video's end.");
    s.arg(&ChosenFrames::sequence_length_, "sequence_length",
          "The number of frames, in place of `end_frame`.");
    s.arg(&ChosenFrames::stride_, "stride", "From one frame to the next; by default 1.");
    s.arg(&ChosenFrames::fps_, "fps", kFpsDoc);
    s.arg(&ChosenFrames::clip_, "clip",
          "Where the `sequence_length` frames lie between `start_frame` and `end_frame`: "
          "\"random\", \"center\", or \"uniform\" to spread them from first to last. DALI has no "
          "such argument.");
    s.arg(&ChosenFrames::pad_mode_, "pad_mode", "constant", kPadModeDoc);
    s.arg(&ChosenFrames::fill_value_, "fill_value", {0}, kFillValueDoc);
    s.arg(&ChosenFrames::enable_timestamps_, "enable_timestamps", false,
          "Adds an output with each frame's time in seconds. DALI has no such argument here.");
    s.arg(&ChosenFrames::audio_, "audio", false, kAudioDoc);
    s.init(&ChosenFrames::init);
  }

  void init(const Node& node) {
    for (const char* list : {"frames", "timestamps"}) {
      for (const char* other :
           {"timestamps", "start_frame", "end_frame", "sequence_length", "stride", "fps", "clip"}) {
        require(std::string_view(list) == other || !node.has_argument(list) ||
                    !node.has_argument(other),
                "`{}` and `{}` cannot both be given", list, other);
      }
    }
    if (clip_) place_ = parse_clip_place(*clip_);
    require(place_ || !end_frame_.given() || !sequence_length_.given(),
            "`end_frame` and `sequence_length` cannot both be given");
    require(!place_ || sequence_length_.given(), "`clip` needs `sequence_length`");
    require(place_ != ClipPlace::kUniform || !(stride_.given() || fps_),
            "a uniform clip takes neither `stride` nor `fps`");
    require(fps_ != 0.f, "`fps` must be positive, not 0");
    Spacing{stride_.constant().value_or(1), fps_.value_or(0)}.check();
    if (pad_mode_.constant()) parse_pad_mode(*pad_mode_.constant());
    colors_.padding = parse_fill_value(fill_value_);
  }

  void give(Sample& sample, const codecs::FileBytes& file,
            const codecs::video::Index& index) const {
    const std::vector<int> frames =
        frames_.given() || timestamps_.given() ? listed(sample, index) : spaced(sample, index);
    give_clip(sample, file, index, frames, colors_);
    if (enable_timestamps_) give_times(sample, 1, index, frames);
    if (audio_) give_audio(sample, enable_timestamps_ ? 2 : 1, file, index, frames);
  }

 private:
  std::vector<int> listed(const Sample& sample, const codecs::video::Index& index) const {
    const FrameChoice choice(index, {0, index.size()}, {}, parse_pad_mode(pad_mode_(sample)));
    std::vector<int> frames;
    for (const int64_t wanted : frames_.given() ? frames_(sample) : std::vector<int64_t>()) {
      const std::optional<int> frame = choice.padded(narrow_to_int(wanted));
      if (!frame) fail("there is no frame {} among {}", wanted, index.size());
      frames.push_back(*frame);
    }
    for (const float time : timestamps_.given() ? timestamps_(sample) : std::vector<float>()) {
      require(std::isfinite(time), "`timestamps` must be finite, not {}", time);
      const std::optional<int> frame = choice.padded(index.frame_at(time));
      if (!frame) fail("there is no frame at {} s in a video of {:.3f} s", time, index.duration());
      frames.push_back(*frame);
    }
    return frames;
  }

  std::vector<int> spaced(const Sample& sample, const codecs::video::Index& index) const {
    const int start = start_frame_.given() ? start_frame_(sample) : 0;
    const int end = end_frame_.given() ? end_frame_(sample) : index.size();
    require(start >= 0 && start < index.size(), "`start_frame` is {}, but the video has {} frames",
            start, index.size());
    require(end > start, "`end_frame` is {}, which is not after `start_frame`, {}", end, start);
    const Spacing spacing{stride_.given() ? stride_(sample) : 1, fps_.value_or(0)};
    spacing.check();
    const FrameRange range =
        place_ ? FrameRange{start, std::min(end, index.size())} : FrameRange{0, index.size()};
    const FrameChoice choice(index, range, spacing, parse_pad_mode(pad_mode_(sample)));
    if (place_) return choice.at(*place_, sequence_length_(sample), sample.random());
    return choice.from(start, sequence_length_.given() ? sequence_length_(sample)
                                                       : choice.count_until(start, end));
  }

  PerSample<std::vector<int64_t>> frames_;
  PerSample<std::vector<float>> timestamps_;
  PerSample<int> start_frame_, end_frame_, sequence_length_, stride_;
  PerSample<std::string> pad_mode_;
  std::optional<float> fps_;
  std::optional<std::string> clip_;
  std::vector<int> fill_value_;
  bool enable_timestamps_ = false, audio_ = false;

  std::optional<ClipPlace> place_;
  codecs::video::ClipColors colors_;
};

struct DecodeVideo {
  ChosenFrames frames;

  static void describe(Schema<DecodeVideo>& s) {
    s.doc("Decodes frames of a video, by default all of them. Gives upright RGB as uint8 in FHWC.");
    s.alias("experimental__decoders__Video");
    s.input("encoded", "The bytes of an MP4, MOV, MKV, WebM, AVI or TS file.");
    s.types([](Types& t) { check_encoded_input(t); });
    s.include(&DecodeVideo::frames);
    s.hint("build_index", true, "Unused: frames are always counted exactly.");
    s.hint("affine", true, "Unused: threads are not pinned to cores.");
  }

  void run(Sample& sample) const {
    const codecs::FileBytes file(encoded_input(sample));
    frames.give(sample, file, codecs::video::Index::of(file));
  }
};

struct ReadVideo {
  ChosenFrames frames;

  static void describe(Schema<ReadVideo>& s) {
    s.doc(
        "Does what `decoders.video` does for the file that each sample names, and reads only what "
        "those frames need. DALI has no such operator.");
    s.schema().reads_files = true;
    s.input("filepaths", kPathInputDoc);
    s.include(&ReadVideo::frames);
  }

  void run(Sample& sample) const {
    const std::string path = path_input(sample);
    io::about_file(path, [&] {
      const io::VideoFile video(path);
      frames.give(sample, video.bytes(), video.index());
    });
    sample.set_source_info(0, path);
  }
};

const auto registered = std::array{register_op<DecodeVideo>("decoders__Video"),
                                   register_op<ReadVideo>("io__video__Read")};

}  // namespace
}  // namespace headrace
