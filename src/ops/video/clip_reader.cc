#include "ops/video/clip_reader.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/hash.h"
#include "core/progress_bar.h"
#include "core/warning.h"
#include "io/datasets/class_folders.h"
#include "io/datasets/video_file.h"
#include "io/fs/about_file.h"
#include "io/fs/in_parallel.h"
#include "io/fs/path.h"
#include "io/fs/patterns.h"
#include "ops/video/decode_clip.h"

namespace headrace {
namespace {

constexpr size_t kVideosOpenedAtOnce = 16;

}  // namespace

void ClipReader::describe(Schema<ClipReader>& s) {
  s.backends({Backend::kCpu, Backend::kGpu});
  s.schema().sequels = decoder_of_clips;
  s.schema().num_outputs = [](const OpSpec& spec) {
    const auto has_text = [&](const char* name) {
      return !argument_or<std::string>(spec, name, "").empty();
    };
    const bool has_labels =
        spec.arguments.contains("labels") || has_text("file_root") || has_text("file_list");
    return 1 + has_labels + (argument_or<std::string>(spec, "enable_frame_num", "none") != "none") +
           argument_or(spec, "enable_timestamps", false) + 2 * argument_or(spec, "audio", false);
  };
  s.arg(&ClipReader::filenames_, "filenames", {}, "The videos.");
  s.arg(&ClipReader::labels_, "labels",
        "A label for each of `filenames`, or an empty list for their indices. Without it, there is "
        "no output of labels.");
  s.arg(&ClipReader::file_root_, "file_root", "",
        "A folder with a subfolder of videos for each class. These are numbered from 0 in byte "
        "order.");
  s.arg(&ClipReader::file_list_, "file_list", "",
        "A text file whose lines are `path label [start [end]]`. Negative starts and ends count "
        "from the video's end. Paths are taken as they are written.");
  s.required(&ClipReader::sequence_length_, "sequence_length", "The frames in a clip.");
  s.arg(&ClipReader::stride_, "stride", 1, "From one frame of a clip to the next.");
  s.arg(&ClipReader::step_, "step", -1,
        "From one clip's first frame to the next one's; by default `sequence_length` times "
        "`stride`.");
  s.arg(&ClipReader::enable_frame_num_, "enable_frame_num", "none",
        "Adds an output: with \"scalar\" or True the first frame's number, and with \"sequence\" "
        "each frame's, or -1 for padding.")
      .words_for_bools = {"none", "scalar"};
  s.arg(&ClipReader::enable_timestamps_, "enable_timestamps", false,
        "Adds an output with each frame's time in seconds, or -1 for padding.");
  s.arg(&ClipReader::image_type_, "image_type", ImageType::kRgb,
        "RGB, or YCbCr for the values as the video stores them.");
  s.include(&ClipReader::options_);
  s.picks_data({"filenames", "labels", "file_root", "file_list"});
}

void ClipReader::open(const Rules& rules) {
  rules_ = rules;
  check_sequence_length(sequence_length_);
  Spacing{stride_, rules.fps}.check();
  require(image_type_ == ImageType::kRgb || image_type_ == ImageType::kYCbCr,
          "`image_type` must be RGB or YCbCr");
  require(enable_frame_num_ == "none" || enable_frame_num_ == "scalar" ||
              enable_frame_num_ == "sequence",
          "`enable_frame_num` must be \"none\", \"scalar\" or \"sequence\", not \"{}\"",
          enable_frame_num_);
  options_.shuffle_list_first = true;
  list_files();
  if (rules.checks_videos) return count_clips();
  for (int64_t entry = 0; entry < list_.files.size(); entry++)
    videos_.push_back({entry, entry + 1});
}

void ClipReader::list_files() {
  require(!filenames_.empty() + !file_root_.empty() + !file_list_.empty() == 1,
          "give exactly one of `filenames`, `file_root` and `file_list`");
  require(!labels_ || !filenames_.empty(), "`labels` can only be given with `filenames`");
  has_labels_ = labels_ || filenames_.empty();
  if (!file_list_.empty()) {
    list_ = io::read_video_list(file_list_);
  } else if (!file_root_.empty()) {
    io::ClassFolders found = io::scan_class_folders(file_root_, {{{"*"}, true}, {{"*"}, true}});
    list_.files = std::move(found.files);
    class_folders_ = std::move(found.classes);
  } else {
    const std::vector<int> labels = labels_.value_or(std::vector<int>());
    if (labels.empty()) filenames_ = io::expand_patterns(std::move(filenames_));
    require(labels.empty() || labels.size() == filenames_.size(),
            "`labels` has {} value(s), but `filenames` has {}", labels.size(), filenames_.size());
    for (int i = 0; const std::string& name : std::exchange(filenames_, {})) {
      list_.files.add(name, labels.empty() ? i : labels[i]);
      i++;
    }
  }
}

std::string ClipReader::path_of(int64_t entry) const {
  return io::join_path(file_root_, list_.files.name(entry));
}

void ClipReader::count_clips() {
  std::vector<Video> found(list_.files.size());
  std::vector<std::string> failures(found.size());
  ProgressBar progress("Opening videos", found.size());
  io::for_each_in_parallel(found.size(), kVideosOpenedAtOnce, [&](size_t number) {
    const auto entry = static_cast<int64_t>(number);
    const std::string path = path_of(entry);
    std::optional<io::VideoFile> video;
    try {
      io::about_file(path, [&] { video.emplace(path); });
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kSystem || error.kind() == ErrorKind::kOutOfMemory) throw;
      failures[entry] = error.what();
    }
    if (video) {
      const int64_t clips = io::about_file(path, [&] { return clips_in(video->index(), entry); });
      found[entry] = {entry, clips, video->index().size()};
    }
    progress.advance();
  });

  for (int64_t clips = 0; const Video& video : found) {
    if (video.clips_so_far > 0)
      videos_.push_back({video.entry, clips += video.clips_so_far, video.frames});
  }
  std::erase(failures, "");
  require(failures.size() < found.size(), "no video can be read: {}",
          failures.empty() ? "" : failures[0]);
  require(!videos_.empty(), "no video has the {} frames that a clip needs", clip_span());
  if (!failures.empty()) {
    warn(fmt::format("left out {} video(s) that cannot be read, such as {}", failures.size(),
                     failures[0]));
  }
}

FrameRange ClipReader::range_of(const codecs::video::Index& index, int64_t entry) const {
  if (list_.parts.empty()) return {0, index.size()};
  const auto [start, end] = list_.parts[entry];
  const double length = rules_.counts_frames ? index.size() : index.duration();
  const auto frame_of = [&](double place, bool rounds_up) {
    place = std::clamp(place < 0 ? length + place : place, 0.0, length);
    if (rules_.counts_frames) return static_cast<int>(rounds_up ? std::ceil(place) : place);
    return static_cast<int>(rounds_up ? index.frame_from(place) : index.frame_at(place));
  };
  FrameRange range{frame_of(start, !rules_.rounds_start_down), index.size()};
  if (end != 0) {
    range.end = frame_of(end, rules_.rounds_end_up);
    if (rules_.includes_end) range.end = std::max(range.end, frame_of(end, false) + 1);
    range.end = std::min(range.end, index.size());
  }
  require(range.begin < index.size(), "its part starts at {}, but it ends at {:.6g}", start,
          length);
  require(start <= end || end <= 0, "its part starts at {}, which is after its end, {}", start,
          end);
  return range;
}

int64_t ClipReader::clips_in(const codecs::video::Index& index, int64_t entry) const {
  const int64_t frames = range_of(index, entry).size();
  if (rules_.place) return frames > 0 ? 1 : 0;
  const int64_t needed = rules_.padding ? 1 : clip_span();
  return frames < needed ? 0 : (frames - needed) / clip_step() + 1;
}

const ClipReader::Video& ClipReader::video_of(int64_t record) const {
  return *std::ranges::upper_bound(videos_, record, {}, &Video::clips_so_far);
}

uint64_t ClipReader::fingerprint() const {
  uint64_t hash = hash_bytes(list_.files.fingerprint(), list_.parts);
  for (const Video& video : videos_)
    hash = mix_seed(mix_seed(hash, video.entry), video.clips_so_far);
  return hash;
}

std::optional<int32_t> ClipReader::label(int64_t record) const {
  return has_labels_ ? std::optional(list_.files.label(video_of(record).entry)) : std::nullopt;
}

std::vector<int> ClipReader::frames_of(const codecs::video::Index& index, int64_t record,
                                       const Sample& sample) const {
  const Video& video = video_of(record);
  require(video.frames == 0 || video.frames == index.size(),
          "it had {} frames when the pipeline was built, and now has {}", video.frames,
          index.size());
  const FrameRange range = range_of(index, video.entry);
  require(range.size() > 0, "its part has no frames");
  const FrameChoice choice(index, range, {stride_, rules_.fps}, rules_.padding);
  if (!rules_.place) {
    const int64_t clip = record - (video.clips_so_far - clips_in(index, video.entry));
    return choice.from(range.begin + clip * clip_step(), sequence_length_);
  }
  std::vector<int> frames = choice.at(*rules_.place, sequence_length_, sample.random());
  require(std::ssize(frames) == sequence_length_,
          "its {} frames are too few for a clip; `pad_mode` can fill that up", range.size());
  return frames;
}

void ClipReader::load(int64_t record, Sample& sample) const {
  const std::string path = name(record);
  io::about_file(path, [&] {
    const io::VideoFile video(path);
    const std::vector<int> frames = frames_of(video.index(), record, sample);
    give_clip(sample, video.bytes(), video.index(), frames, {image_type_, rules_.fill});
    int output = 1;
    const auto give_numbers = [&](std::span<const int> numbers) {
      const View& out = sample.allocate_output(output++, {std::ssize(numbers)}, DType::kInt32);
      std::ranges::copy(numbers, out.as<int32_t>());
    };
    if (const std::optional<int32_t> number = label(record)) give_numbers({&*number, 1});
    if (enable_frame_num_ == "scalar") give_numbers(std::span(frames).first(1));
    if (enable_frame_num_ == "sequence") give_numbers(frames);
    if (enable_timestamps_) give_times(sample, output++, video.index(), frames);
    if (rules_.gives_audio) give_audio(sample, output, video.bytes(), video.index(), frames);
  });
  sample.set_source_info(0, path);
}

}  // namespace headrace
