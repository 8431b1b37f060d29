// readers.file: whole files with integer labels, from class folders, a list file or a Python list.
#include "io/fs/path.h"

#include <optional>
#include <string>

#include "io/datasets/class_folders.h"
#include "io/datasets/file_list.h"
#include "op/op.h"
#include "ops/readers/list_options.h"
#include "ops/readers/whole_file.h"

namespace headrace {
namespace {

using Strings = std::vector<std::string>;

io::LabelledFiles pair_up(const Strings& names, const std::optional<std::vector<int>>& labels) {
  require(!names.empty(), "`files` is empty");
  if (labels) {
    require(labels->size() == names.size(), "`labels` has {} value(s), but `files` has {}",
            labels->size(), names.size());
  }
  io::LabelledFiles entries;
  for (int i = 0; i < std::ssize(names); i++) {
    try {
      entries.add(names[i], labels ? (*labels)[i] : i);
    } catch (const Error& error) {
      fail(error.kind(), "`files[{}]`: {}", i, error.what());
    }
  }
  return entries;
}

// What the default filters leave out, although it is probably meant as a sample.
io::NameFilter other_media() {
  return {{"*.gif", "*.avif", "*.heic", "*.heif", "*.jxl", "*.jfif", "*.jpe", "*.j2k", "*.mp3",
           "*.opus", "*.oga", "*.m4a", "*.aac", "*.aif", "*.aiff"},
          false};
}

struct FileReader {
  ListOptions options;
  std::optional<std::string> file_root, file_list;
  std::optional<Strings> files;
  std::optional<std::vector<int>> labels;
  Strings file_filters, dir_filters;
  bool case_sensitive_filter, recursive;

  std::string root;
  io::LabelledFiles entries;

  static void describe(Schema<FileReader>& s) {
    s.doc(
        "Reads whole files. Gives each one's bytes, and its label as an int32 of shape [1].\n\n"
        "The files are those in `files`, or in `file_list`, or else in the subfolders of "
        "`file_root`. Subfolders are classes, numbered from 0 in byte order. With "
        "`random_shuffle`, the whole list is first shuffled once, in the same way for any seed.");
    s.alias("FileReader");
    s.outputs(2);
    s.types([](Types& t) {
      t.output(0) = EdgeType::bytes();
      t.output(1) = EdgeType::plain(DType::kInt32, 1);
    });
    s.arg(&FileReader::file_root, "file_root",
          "The folder that holds the class folders, or that listed names are relative to.");
    s.arg(&FileReader::file_list, "file_list",
          "A text file with a name, a space and an integer label on each line. Without "
          "`file_root`, names are relative to the folder that it is in.");
    s.arg(&FileReader::files, "files", "The paths to read.");
    s.arg(&FileReader::labels, "labels", "A label for each of `files`; by default its index.");
    s.arg(&FileReader::file_filters, "file_filters",
          {"*.jpg", "*.jpeg", "*.png", "*.bmp", "*.tif", "*.tiff", "*.pnm", "*.ppm", "*.pgm",
           "*.pbm", "*.jp2", "*.webp", "*.flac", "*.ogg", "*.wav"},
          "Shell patterns that pick the files in class folders. Lists are not filtered.");
    s.arg(&FileReader::dir_filters, "dir_filters", {"*"},
          "Shell patterns that pick the class folders. Only those picked are numbered.");
    s.arg(&FileReader::case_sensitive_filter, "case_sensitive_filter", false,
          "Makes both kinds of pattern tell upper from lower case.");
    s.arg(&FileReader::recursive, "recursive", false,
          "Also takes the files in a class folder's subfolders, at any depth, unless those are "
          "hidden. DALI has no such argument.");
    s.include(&FileReader::options);
    s.picks_data({"file_root", "file_list", "files", "labels", "file_filters", "dir_filters",
                  "case_sensitive_filter", "recursive"});
    s.init(&FileReader::init);
  }

  void init(const Node& node) {
    require(!recursive || !(files || file_list), "`recursive` is for class folders, not for lists");
    require(!files || !file_list, "`files` and `file_list` cannot both be given");
    require(files || !labels, "`labels` can only be given with `files`");

    root = file_root.value_or("");
    if (files) {
      entries = pair_up(*files, labels);
      files.reset();
      labels.reset();
    } else if (file_list) {
      require(!file_list->empty(), "`file_list` is an empty path");
      if (!file_root) root = io::folder_of(*file_list);
      entries = io::read_file_list(*file_list, root);
    } else {
      require(!root.empty(), "one of `file_root`, `file_list` and `files` is required");
      require(!file_filters.empty(), "`file_filters` is empty");
      require(!dir_filters.empty(), "`dir_filters` is empty");
      io::FolderRules rules{{dir_filters, case_sensitive_filter},
                            {file_filters, case_sensitive_filter}};
      if (!node.has_argument("file_filters")) rules.expected = other_media();
      rules.recursive = recursive;
      entries = io::scan_class_folders(root, rules);
    }
  }

  const SamplingOptions& sampling() const { return options.sampling(); }
  int64_t size() const { return entries.size(); }
  uint64_t fingerprint() const { return entries.fingerprint(); }
  std::string_view name(int64_t record) const { return entries.name(record); }
  int32_t label(int64_t record) const { return entries.label(record); }

  void load(int64_t record, Sample& sample) const {
    load_whole_file(io::join_path(root, name(record)), name(record), sample);
    *sample.allocate_output(1, {1}, DType::kInt32).as<int32_t>() = label(record);
  }
};

const auto registered = register_labelled_reader<FileReader>("readers__File");

}  // namespace
}  // namespace headrace
