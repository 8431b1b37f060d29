// experimental.inputs.video: cuts the videos that are fed to it into consecutive clips.
#include <algorithm>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <optional>
#include <string>

#include "op/fed_operator.h"
#include "op/op.h"
#include "ops/video/decode_clip.h"
#include "ops/video/frame_choice.h"

namespace headrace {
namespace {

struct VideoInputOptions {
  int sequence_length = 0;
  std::string last_sequence_policy;
  bool blocking = false, no_copy = false;

  static void describe(Schema<VideoInputOptions>& s) {
    s.doc(
        "Takes one video file at a time from `feed_input`, and gives it as consecutive clips in "
        "FHWC. A batch never has clips of two files.\n\n"
        "The trace \"depleted\" says whether all that was fed is used up, and "
        "\"next_output_data_id\" which file the next batch comes from.");
    s.schema().is_input = true;
    s.schema().sequels = decoder_of_clips;
    s.required(&VideoInputOptions::sequence_length, "sequence_length", "The frames in a clip.");
    s.arg(&VideoInputOptions::last_sequence_policy, "last_sequence_policy", "partial",
          "With \"partial\" a video's last clip may be short, and \"pad\" fills it up with zeros.");
    s.arg(&VideoInputOptions::blocking, "blocking", false, "Waits for a file, instead of failing.");
    s.arg(&VideoInputOptions::no_copy, "no_copy", false,
          "Uses the fed memory itself, which must then stay as it is.");
    s.hint("affine", true, "Unused: threads are not pinned to cores.");
  }
};

class VideoInput final : public FedOperator {
 public:
  VideoInput(const VideoInputOptions& given, const Node& node)
      : length_(given.sequence_length),
        batch_size_(node.max_batch_size),
        pads_(given.last_sequence_policy == "pad"),
        options_{DType::kUint8, 1, std::nullopt, given.no_copy, given.blocking} {
    check_sequence_length(length_);
    require(pads_ || given.last_sequence_policy == "partial",
            "`last_sequence_policy` must be \"partial\" or \"pad\", not \"{}\"",
            given.last_sequence_policy);
  }

  const InputOptions& options() const override { return options_; }
  bool is_pure() const override { return false; }

  void feed(TensorList batch, const std::optional<std::string>& data_id) override {
    require(batch.size() == 1 && batch.dtype == DType::kUint8 && batch.rank == 1,
            "feed it one file at a time, as a batch of one 1-D uint8 sample");
    const Tensor& file = batch.samples[0];
    files_.push_back(
        std::make_shared<File>(File{file, codecs::video::Index::of(file.raw()), data_id}));
  }

  bool has_batch() noexcept override { return !files_.empty(); }

  int take_batch() override {
    PlannedBatch planned{files_.front(), next_frame_};
    const int left = planned.file->index.size() - next_frame_;
    const int clips = std::min((left - 1) / length_ + 1, batch_size_);
    next_frame_ += clips * length_;
    if (next_frame_ >= planned.file->index.size()) {
      files_.pop_front();
      next_frame_ = 0;
    }
    planned.is_last = files_.empty();
    if (!planned.is_last) planned.next_id = files_.front()->data_id;
    const std::lock_guard lock(mutex_);
    planned_.emplace(num_planned_++, std::move(planned));
    return clips;
  }

  void run(Batch& batch) override {
    const PlannedBatch planned = take_planned(batch.workspace().number());
    batch.workspace().set_trace(batch.node(), "depleted", planned.is_last ? "true" : "false");
    if (planned.next_id)
      batch.workspace().set_trace(batch.node(), "next_output_data_id", *planned.next_id);
    const File& file = *planned.file;
    batch.for_each([&](Sample& sample) {
      const int first = planned.first_frame + sample.index() * length_;
      std::vector<int> frames(std::min(length_, file.index.size() - first));
      std::iota(frames.begin(), frames.end(), first);
      if (pads_) frames.resize(length_, codecs::video::kPadding);
      give_clip(sample, file.content.raw(), file.index, frames, {});
      sample.output(0).source_info = file.content.source_info;
    });
  }

 private:
  struct File {
    Tensor content;
    codecs::video::Index index;
    std::optional<std::string> data_id;
  };

  // What one iteration gives.
  struct PlannedBatch {
    std::shared_ptr<const File> file;
    int first_frame = 0;
    bool is_last = false;
    std::optional<std::string> next_id;
  };

  // Earlier iterations may have failed before they came here.
  PlannedBatch take_planned(int64_t iteration) {
    const std::lock_guard lock(mutex_);
    planned_.erase(planned_.begin(), planned_.lower_bound(iteration));
    auto planned = planned_.extract(iteration);
    require(!planned.empty(), "it works only in a pipeline, which can feed it");
    return std::move(planned.mapped());
  }

  const int length_, batch_size_;
  const bool pads_;
  const InputOptions options_;

  std::deque<std::shared_ptr<const File>> files_;
  int next_frame_ = 0;
  int64_t num_planned_ = 0;

  std::mutex mutex_;
  std::map<int64_t, PlannedBatch> planned_;  // by iteration
};

const auto registered = register_wrapped<VideoInputOptions>(
    "experimental__inputs__Video", {Backend::kCpu, Backend::kMixed},
    [](const VideoInputOptions& given, const Node& node) {
      return std::make_unique<VideoInput>(given, node);
    });

}  // namespace
}  // namespace headrace
