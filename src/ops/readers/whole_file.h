// Reads whole files, up to the limit on a record's size.
#pragma once

#include <string>
#include <string_view>

#include "core/limits.h"
#include "core/pool.h"
#include "io/fs/about_file.h"
#include "io/fs/file_system.h"
#include "op/sample.h"

namespace headrace {

inline size_t checked_size(const io::File& file, std::string_view path) {
  io::about_file(path, [&] { check_limit(Limit::kRecordBytes, file.size(), "the file"); });
  return file.size();
}

// For a reader that decodes the file itself.
class WholeFile {
 public:
  explicit WholeFile(const std::string& path) {
    const auto file = io::open_file(path);
    size_ = checked_size(*file, path);
    data_ = scratch<uint8_t>(size_);
    file->read(0, {reinterpret_cast<char*>(data_.data()), size_});
  }

  std::span<const uint8_t> bytes() const { return {data_.data(), size_}; }

 private:
  Array<uint8_t> data_;
  size_t size_ = 0;
};

// Makes the file the first output, with `name` as its source.
inline void load_whole_file(const std::string& path, std::string_view name, Sample& sample) {
  const auto file = io::open_file(path);
  const auto size = static_cast<int64_t>(checked_size(*file, path));
  const View& bytes = sample.allocate_output(0, {size}, DType::kUint8);
  sample.set_source_info(0, std::string(name));
  file->read(0, {bytes.as<char>(), file->size()});
}

}  // namespace headrace
