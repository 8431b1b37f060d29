// The names and labels of a data set's files, in 8 bytes for each besides its name.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::io {

class LabelledFiles {
 public:
  // Throws if no file can have this name.
  void add(std::string_view name, int32_t label);

  int64_t size() const { return size_; }
  std::string_view name(int64_t index) const;
  int32_t label(int64_t index) const;
  void set_label(int64_t index, int32_t label);

  // A hash of the names, the labels and their order. It leaves out the folder that all names begin
  // with, so it survives a move of the data set. Checkpoints store it, so it must never change.
  uint64_t fingerprint() const;

 private:
  // Blocks keep offsets short, and let the list grow without ever holding two copies of itself.
  static constexpr int64_t kBlockSize = 4096;

  struct Entry {
    uint32_t name_end;
    int32_t label;
  };
  struct Block {
    std::string names;
    std::vector<Entry> entries;
  };

  std::string_view common_folder() const;

  std::vector<Block> blocks_;
  int64_t size_ = 0;
};

}  // namespace headrace::io
