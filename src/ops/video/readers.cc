// experimental.readers.video, readers.video and readers.video_resize.
#include <array>
#include <optional>
#include <string>
#include <vector>

#include "op/op.h"
#include "op/registry.h"
#include "ops/image/resample_options.h"
#include "ops/image/resize_geometry.h"
#include "ops/video/clip_reader.h"
#include "ops/video/decode_clip.h"

namespace headrace {
namespace {

constexpr const char* kClipsDoc =
    "Reads clips of videos, as upright RGB in FHWC. Labels, frame numbers and times follow if they "
    "are asked for.\n\n"
    "A sample is a clip, and each video has as many as `step` allows. To count them, all videos "
    "are opened at the build, and those that cannot be read are left out with a warning.";

struct ExperimentalVideoReader : ClipReader {
  std::string pad_mode, file_list_format, file_list_rounding;
  std::vector<int> fill_value;
  bool file_list_include_end = false, uniform_sample = false, audio = false;
  std::optional<std::string> clip;
  std::optional<float> fps;

  static void describe(Schema<ExperimentalVideoReader>& s) {
    using Self = ExperimentalVideoReader;
    s.doc(kClipsDoc);
    s.inherit<ClipReader>();
    s.arg(&Self::clip, "clip",
          "Takes one clip of each video in each epoch, and opens none at the build: \"random\", "
          "\"center\", or \"uniform\" to spread the frames from first to last. DALI has no such "
          "argument.");
    s.arg(&Self::fps, "fps", kFpsDoc);
    s.arg(&Self::audio, "audio", false, kAudioDoc);
    s.arg(&Self::uniform_sample, "uniform_sample", false,
          "Like clip=\"uniform\", but videos that cannot be read are left out at the build. "
          "`stride`, `step` and `pad_mode` then have no effect.");
    s.arg(&Self::pad_mode, "pad_mode", "none", kPadModeDoc);
    s.arg(&Self::fill_value, "fill_value", {0}, kFillValueDoc);
    s.arg(
        &Self::file_list_format, "file_list_format", "timestamps",
        "Whether the starts and ends in `file_list` are \"timestamps\" in seconds, or \"frames\".");
    s.arg(&Self::file_list_rounding, "file_list_rounding", "start_down_end_up",
          "Or \"start_up_end_down\", \"all_up\" or \"all_down\", for times between two frames.");
    s.arg(&Self::file_list_include_end, "file_list_include_end", false,
          "Also takes the frame that is exactly at an end.");
    s.init(&ExperimentalVideoReader::init);
  }

  void init(const Node& node) {
    require(file_list_format == "timestamps" || file_list_format == "frames",
            "`file_list_format` must be \"timestamps\" or \"frames\", not \"{}\"",
            file_list_format);
    const auto rounds = [&](const char* way) { return file_list_rounding == way; };
    require(rounds("start_down_end_up") || rounds("start_up_end_down") || rounds("all_up") ||
                rounds("all_down"),
            "`file_list_rounding` must be \"start_down_end_up\", \"start_up_end_down\", \"all_up\" "
            "or \"all_down\", not \"{}\"",
            file_list_rounding);
    Rules rules{.counts_frames = file_list_format == "frames",
                .rounds_start_down = rounds("start_down_end_up") || rounds("all_down"),
                .rounds_end_up = rounds("start_down_end_up") || rounds("all_up"),
                .includes_end = file_list_include_end,
                .padding = parse_pad_mode(pad_mode),
                .fill = parse_fill_value(fill_value),
                .checks_videos = !clip,
                .fps = fps.value_or(0),
                .gives_audio = audio};
    if (uniform_sample) rules.place = ClipPlace::kUniform;
    if (clip) rules.place = parse_clip_place(*clip);
    require(!clip || !(uniform_sample || node.has_argument("step")),
            "`clip` takes one clip of each video, and so excludes `step` and `uniform_sample`");
    require(clip != "uniform" || !(fps || node.has_argument("stride")),
            "a uniform clip takes neither `stride` nor `fps`");
    require(!fps || (clip && *fps != 0), "`fps` needs `clip`, and must be positive");
    open(rules);
  }
};

// Has the decoded frames converted, if the arguments ask for that.
void add_conversion(const OpSpec& spec, std::vector<Sequel>& sequels) {
  const DType dtype = argument_or(spec, "dtype", DType::kUint8);
  const bool normalizes = argument_or(spec, "normalized", false);
  require(dtype == DType::kUint8 || dtype == DType::kFloat32,
          "`dtype` must be UINT8 or FLOAT, not {}", dtype);
  require(!normalizes || dtype == DType::kFloat32, "`normalized` needs `dtype` FLOAT");
  if (dtype == DType::kUint8) return;
  sequels.push_back({&registry::get("CropMirrorNormalize"),
                     {.backend = spec.backend,
                      .arguments = {{"output_layout", std::string("FHWC")},
                                    {"std", std::vector<float>{normalizes ? 255.f : 1.f}}}}});
}

struct VideoReader : ClipReader {
  DType dtype = DType::kUint8;
  int channels = 3;
  bool normalized = false, pad_sequences = false;
  bool file_list_frame_num = false, file_list_include_preceding_frame = false;

  static void describe(Schema<VideoReader>& s) {
    s.doc(kClipsDoc);
    s.inherit<ClipReader>();
    s.schema().sequels = [](OpSpec& spec) {
      std::vector<Sequel> sequels = decoder_of_clips(spec);
      add_conversion(spec, sequels);
      return sequels;
    };
    s.arg(&VideoReader::dtype, "dtype", DType::kUint8, "UINT8 or FLOAT.");
    s.arg(&VideoReader::normalized, "normalized", false, "Gives floats from 0 to 1.");
    s.arg(&VideoReader::channels, "channels", 3, "It must be 3.");
    s.arg(&VideoReader::pad_sequences, "pad_sequences", false,
          "Also takes the clips that reach past the end, and fills them up with zeros.");
    s.arg(&VideoReader::file_list_frame_num, "file_list_frame_num", false,
          "The starts and ends in `file_list` are frames, and not seconds.");
    s.arg(&VideoReader::file_list_include_preceding_frame, "file_list_include_preceding_frame",
          false, "Rounds a start in seconds down and an end up, instead of the other way.");
    s.hint("skip_vfr_check", false, "Unused: a variable frame rate is never an error.");
    s.hint("additional_decode_surfaces", 2, "Unused: each decoder takes what its video needs.");
    s.init(&VideoReader::init);
  }

  void init(const Node& /*node*/) {
    require(channels == 3, "`channels` must be 3, not {}", channels);
    open({.counts_frames = file_list_frame_num,
          .rounds_start_down = file_list_frame_num || file_list_include_preceding_frame,
          .rounds_end_up = !file_list_frame_num && file_list_include_preceding_frame,
          .padding = pad_sequences ? PadMode(kernels::Border::kConstant) : std::nullopt});
  }
};

struct PlainVideoReader : VideoReader {
  static void describe(Schema<PlainVideoReader>& s) {
    s.alias("VideoReader");
    s.inherit<VideoReader>();
  }
};

// Those of `resize`, but for the type, which is the reader's.
std::vector<ArgInfo> resize_arguments() {
  SchemaBase::Draft draft;
  Schema<ResizeGeometry> geometry(draft);
  ResizeGeometry::describe(geometry);
  Schema<ResampleOptions> resampling(draft);
  ResampleOptions::describe(resampling);
  std::erase_if(draft.schema.arguments, [](const ArgInfo& info) { return info.name == "dtype"; });
  return std::move(draft.schema.arguments);
}

struct ResizingVideoReader : VideoReader {
  static void describe(Schema<ResizingVideoReader>& s) {
    s.alias("VideoReaderResize");
    s.inherit<VideoReader>();
    s.doc("Does what `readers.video` and then `resize` do.");
    for (ArgInfo& info : resize_arguments()) s.schema().arguments.push_back(std::move(info));
    s.schema().sequels = [](OpSpec& spec) {
      std::vector<Sequel> sequels = decoder_of_clips(spec);
      OpSpec resize{.backend = spec.backend};
      for (const ArgInfo& info : resize_arguments()) {
        resize.arguments.insert(spec.arguments.extract(info.name));
        resize.argument_inputs.insert(spec.argument_inputs.extract(info.name));
      }
      resize.arguments["dtype"] = static_cast<int64_t>(argument_or(spec, "dtype", DType::kUint8));
      sequels.push_back({&registry::get("Resize"), std::move(resize)});
      add_conversion(spec, sequels);
      return sequels;
    };
  }
};

const auto registered = std::array{
    register_reader_with_classes<AsLabelledReader, ExperimentalVideoReader>(
        "experimental__readers__Video"),
    register_reader_with_classes<AsLabelledReader, PlainVideoReader>("readers__Video"),
    register_reader_with_classes<AsLabelledReader, ResizingVideoReader>("readers__VideoResize")};

}  // namespace
}  // namespace headrace
