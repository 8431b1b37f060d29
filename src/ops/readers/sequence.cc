// readers.sequence: clips from videos that are stored as folders of images.
#include <mutex>
#include <string>

#include "codecs/image.h"
#include "io/datasets/class_folders.h"
#include "io/fs/path.h"
#include "op/op.h"
#include "ops/readers/reader_options.h"
#include "ops/readers/whole_file.h"

namespace headrace {
namespace {

struct SequenceReader {
  ReaderOptions options;
  std::string file_root;
  int length, step, stride;
  ImageType image_type;

  io::LabelledFiles frames;  // a label is the number of a video
  std::vector<int64_t> first_frames;

  static void describe(Schema<SequenceReader>& s) {
    s.doc(
        "Reads clips from videos that are folders of images, and decodes them as FHWC uint8.\n\n"
        "Folders and frames come in byte order, without hidden ones. A clip lies within one "
        "video, and frames that do not make up a whole clip are left out.");
    s.alias("SequenceReader");
    s.types([](Types& t) { t.output(0) = EdgeType::of(DType::kUint8, "FHWC"); });
    s.required(&SequenceReader::file_root, "file_root", "Holds a folder for each video.");
    s.required(&SequenceReader::length, "sequence_length", "The number of frames in a clip.");
    s.arg(&SequenceReader::step, "step", 1, "How many frames apart clips begin.");
    s.arg(&SequenceReader::stride, "stride", 1, "How many frames apart those of a clip are.");
    s.arg(&SequenceReader::image_type, "image_type", ImageType::kRgb, "The output's colour space.");
    s.include(&SequenceReader::options);
    s.picks_data({"file_root"});
    s.init(&SequenceReader::init);
  }

  void init(const Node& /*node*/) {
    require(length > 0 && step > 0 && stride > 0,
            "`sequence_length`, `step` and `stride` must be positive, but are {}, {} and {}",
            length, step, stride);
    options.shuffle_list_first = true;
    const io::NameFilter visible({"[!.]*"}, /*case_sensitive=*/true);
    frames = io::scan_class_folders(file_root, {visible, visible}).files;

    const int64_t reach = int64_t{length - 1} * stride;
    for (int64_t begin = 0, end = 0; begin < frames.size(); begin = end) {
      while (end < frames.size() && frames.label(end) == frames.label(begin)) end++;
      for (int64_t first = begin; first + reach < end; first += step) first_frames.push_back(first);
    }
    require(!first_frames.empty(), "no folder in \"{}\" has the {} frames that a clip spans",
            file_root, reach + 1);
  }

  const SamplingOptions& sampling() const { return options; }
  int64_t size() const { return std::ssize(first_frames); }
  uint64_t fingerprint() const { return mix_seed(frames.fingerprint(), size()); }
  std::string_view name(int64_t record) const { return frames.name(first_frames[record]); }

  void load(int64_t record, Sample& sample) const {
    for (int64_t i = 0; i < length; i++) {
      const std::string path =
          io::join_path(file_root, frames.name(first_frames[record] + i * stride));
      const WholeFile file(path);
      const std::lock_guard decoding(sample.workspace().decoding());
      io::about_file(path, [&] { decode_frame(file.bytes(), i, sample); });
    }
    sample.set_source_info(0, std::string(name(record)));
  }

  void decode_frame(codecs::Bytes file, int64_t index, Sample& sample) const {
    const codecs::ImageInfo info = codecs::probe_image(file);
    const Shape clip{length, info.height, info.width, codecs::output_channels(info, image_type)};
    if (index == 0) {
      check_limit(Limit::kRecordBytes, checked_bytes(clip, DType::kUint8), "the clip");
      sample.allocate_output(0, clip, DType::kUint8, "FHWC");
    }
    const View& out = sample.output(0);
    require(clip == out.shape, "the frame is {}x{}x{}, but the first of its clip is {}x{}x{}",
            clip[1], clip[2], clip[3], out.shape[1], out.shape[2], out.shape[3]);
    sample.workspace().count(
        codecs::decode_image(file, {info, {0, 0, info.height, info.width}, image_type},
                             out.as<uint8_t>() + index * clip.strides()[0]));
  }
};

const auto registered = register_op<SequenceReader>("readers__Sequence");

}  // namespace
}  // namespace headrace
