// What the video readers share. A record is a clip.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/datasets/video_list.h"
#include "op/reader.h"
#include "ops/readers/reader_options.h"
#include "ops/video/frame_choice.h"

namespace headrace {

class ClipReader {
 public:
  // What each reader has arguments of its own for.
  struct Rules {
    bool counts_frames = false;  // in a list's starts and ends, and not seconds
    bool rounds_start_down = false, rounds_end_up = false, includes_end = false;
    PadMode padding;
    std::array<uint8_t, 3> fill{};
    std::optional<ClipPlace> place;  // for one clip of each video
    bool checks_videos = true;       // at the build, to leave out those that cannot be read
    float fps = 0;
    bool gives_audio = false;
  };

  static void describe(Schema<ClipReader>& s);
  void open(const Rules& rules);

  const SamplingOptions& sampling() const { return options_; }
  int64_t size() const { return videos_.back().clips_so_far; }
  uint64_t fingerprint() const;
  std::string name(int64_t record) const { return path_of(video_of(record).entry); }
  std::optional<int32_t> label(int64_t record) const;
  ClassNames classes() const { return numbered_classes(class_folders_); }
  void load(int64_t record, Sample& sample) const;

 private:
  // One that has a clip.
  struct Video {
    int64_t entry = 0, clips_so_far = 0;
    int frames = 0;  // 0 if it has not been opened
  };

  int64_t clip_span() const { return int64_t{sequence_length_ - 1} * stride_ + 1; }
  int64_t clip_step() const { return step_ > 0 ? step_ : int64_t{sequence_length_} * stride_; }

  void list_files();
  void count_clips();
  int64_t clips_in(const codecs::video::Index& index, int64_t entry) const;
  FrameRange range_of(const codecs::video::Index& index, int64_t entry) const;
  std::vector<int> frames_of(const codecs::video::Index& index, int64_t record,
                             const Sample& sample) const;
  const Video& video_of(int64_t record) const;
  std::string path_of(int64_t entry) const;

  ReaderOptions options_;
  std::vector<std::string> filenames_;
  std::string file_root_, file_list_, enable_frame_num_;
  std::optional<std::vector<int>> labels_;
  int sequence_length_ = 0, stride_ = 1, step_ = -1;
  bool enable_timestamps_ = false;
  ImageType image_type_ = ImageType::kRgb;

  Rules rules_;
  bool has_labels_ = false;
  io::VideoList list_;
  std::vector<std::string> class_folders_;
  std::vector<Video> videos_;
};

}  // namespace headrace
