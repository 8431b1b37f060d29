#include "io/datasets/video_file.h"

#include <deque>
#include <mutex>
#include <unordered_map>

#include "io/remote/per_process.h"

namespace headrace::io {
namespace {

using IndexPtr = std::shared_ptr<const codecs::video::Index>;

// About eight million frames.
constexpr size_t kBytesOfIndexes = 256 << 20;

constexpr size_t kHeadOfVideo = 256 << 10;

class RecentIndexes {
 public:
  IndexPtr find(const std::string& version) {
    const std::lock_guard lock(mutex_);
    const auto found = indexes_.find(version);
    return found == indexes_.end() ? nullptr : found->second;
  }

  void add(const std::string& version, const IndexPtr& index) {
    const std::lock_guard lock(mutex_);
    if (!indexes_.emplace(version, index).second) return;
    for (; bytes_ > kBytesOfIndexes; versions_.pop_front()) {
      bytes_ -= indexes_.extract(versions_.front()).mapped()->bytes();
    }
    versions_.push_back(version);
    bytes_ += index->bytes();
  }

 private:
  std::mutex mutex_;
  std::unordered_map<std::string, IndexPtr> indexes_;
  std::deque<std::string> versions_;
  size_t bytes_ = 0;
};

}  // namespace

VideoFile::VideoFile(const std::string& path)
    : file_(file_system_of(path).open_for_ranges(path)),
      window_(*file_),
      bytes_(file_->size(), [this](size_t offset, size_t size) {
        const std::string_view bytes = offset + size <= head_.size()
                                           ? std::string_view(head_).substr(offset, size)
                                           : window_.view({offset, size});
        return std::span(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
      }) {
  const std::string version = file_->version();
  index_ = per_process<RecentIndexes>().find(version);
  if (index_) return;
  if (file_->is_remote()) head_ = head_of(*file_, kHeadOfVideo);
  index_ = std::make_shared<codecs::video::Index>(codecs::video::Index::of(bytes_));
  if (!version.empty()) per_process<RecentIndexes>().add(version, index_);
}

}  // namespace headrace::io
