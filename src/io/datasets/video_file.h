// A video that is open for cutting clips.
#pragma once

#include <memory>
#include <string>

#include "codecs/video/index.h"
#include "io/fs/file_system.h"

namespace headrace::io {

// For one thread. Its errors do not name the file.
class VideoFile {
 public:
  // The process keeps the indexes of the last videos, for as long as their files stay the same.
  explicit VideoFile(const std::string& path);
  VideoFile(const VideoFile&) = delete;
  VideoFile& operator=(const VideoFile&) = delete;

  const codecs::FileBytes& bytes() const { return bytes_; }
  const codecs::video::Index& index() const { return *index_; }

 private:
  std::unique_ptr<const File> file_;
  std::string head_;  // which indexing comes back to
  ReadWindow window_;
  codecs::FileBytes bytes_;
  std::shared_ptr<const codecs::video::Index> index_;
};

}  // namespace headrace::io
