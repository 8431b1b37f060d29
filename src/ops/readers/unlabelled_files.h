// The arguments that name the files of a reader without labels, and the list that they give.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/datasets/class_folders.h"
#include "io/datasets/file_list.h"
#include "io/fs/path.h"
#include "io/fs/patterns.h"
#include "op/schema_builder.h"
#include "ops/readers/list_options.h"

namespace headrace {

// `kFilter` is the default of `file_filter`.
template <const std::string_view& kFilter>
class UnlabelledFiles {
 public:
  static void describe(Schema<UnlabelledFiles>& s) {
    s.arg(&UnlabelledFiles::file_root_, "file_root",
          "The folder to look in, one level deep, or that listed names are relative to.");
    s.arg(&UnlabelledFiles::file_list_, "file_list",
          "A text file with a name on each line. Without `file_root`, names are relative to the "
          "folder that it is in.");
    s.arg(&UnlabelledFiles::files_, "files", "The paths to read.");
    s.arg(&UnlabelledFiles::file_filter_, "file_filter", std::string(kFilter),
          "A shell pattern that picks the files in folders. Lists are not filtered.");
    s.picks_data({"file_root", "file_list", "files", "file_filter"});
    s.init(&UnlabelledFiles::init);
  }

  void init(const Node& /*node*/) {
    require(!files_ || !file_list_, "`files` and `file_list` cannot both be given");
    root_ = file_root_.value_or("");
    if (files_) {
      require(!files_->empty(), "`files` is empty");
      for (const std::string& name : io::expand_patterns(std::move(*files_), root_))
        entries_.add(name, 0);
      files_.reset();
    } else if (file_list_) {
      if (!file_root_) root_ = io::folder_of(*file_list_);
      entries_ = io::read_name_list(*file_list_);
    } else {
      require(!root_.empty(), "one of `file_root`, `file_list` and `files` is required");
      entries_ = io::scan_folder_and_subfolders(root_, {{file_filter_}, /*case_sensitive=*/true});
    }
  }

  const io::LabelledFiles& entries() const { return entries_; }
  std::string path(int64_t record) const { return io::join_path(root_, entries_.name(record)); }

 private:
  std::optional<std::string> file_root_, file_list_;
  std::optional<std::vector<std::string>> files_;
  std::string file_filter_, root_;
  io::LabelledFiles entries_;
};

// What such readers have in common.
template <const std::string_view& kFilter>
struct UnlabelledReader {
  ListOptions options;
  UnlabelledFiles<kFilter> files;

  const SamplingOptions& sampling() const { return options.sampling(); }
  int64_t size() const { return files.entries().size(); }
  uint64_t fingerprint() const { return files.entries().fingerprint(); }
  std::string_view name(int64_t record) const { return files.entries().name(record); }
};

}  // namespace headrace
