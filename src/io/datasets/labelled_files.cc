#include "io/datasets/labelled_files.h"

#include <climits>

#include "core/error.h"
#include "core/hash.h"
#include "io/fs/path.h"
#include "io/fs/url.h"

namespace headrace::io {

void LabelledFiles::add(std::string_view name, int32_t label) {
  require(!name.empty(), "the file name is empty");
  require(name.size() < PATH_MAX, "a file name of {} bytes is too long", name.size());
  check_path(name);

  if (size_ % kBlockSize == 0) blocks_.emplace_back();
  Block& block = blocks_.back();
  block.names += name;
  block.entries.push_back({static_cast<uint32_t>(block.names.size()), label});
  if (++size_ % kBlockSize == 0) block.names.shrink_to_fit();
}

std::string_view LabelledFiles::name(int64_t index) const {
  const Block& block = blocks_[index / kBlockSize];
  const int64_t i = index % kBlockSize;
  const uint32_t begin = i > 0 ? block.entries[i - 1].name_end : 0;
  return {block.names.data() + begin, block.entries[i].name_end - begin};
}

int32_t LabelledFiles::label(int64_t index) const {
  return blocks_[index / kBlockSize].entries[index % kBlockSize].label;
}

void LabelledFiles::set_label(int64_t index, int32_t label) {
  blocks_[index / kBlockSize].entries[index % kBlockSize].label = label;
}

uint64_t LabelledFiles::fingerprint() const {
  const size_t skipped = common_folder().size();
  uint64_t hash = size_;
  for (int64_t i = 0; i < size_; i++) {
    // A URL that is signed anew names the same file.
    const std::string_view rest = before_query(name(i)).substr(skipped);
    hash = mix_seed(hash, hash_text(static_cast<uint32_t>(label(i)), rest));
  }
  return hash;
}

// With its closing slash.
std::string_view LabelledFiles::common_folder() const {
  std::string_view common = size_ > 0 ? before_query(name(0)) : "";
  for (int64_t i = 1; i < size_ && !common.empty(); i++) {
    while (!name(i).starts_with(common)) common.remove_suffix(1);
  }
  return common.substr(0, common.rfind('/') + 1);
}

}  // namespace headrace::io
