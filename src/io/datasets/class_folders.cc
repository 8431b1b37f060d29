#include "io/datasets/class_folders.h"

#include <algorithm>
#include <vector>

#include "core/error.h"
#include "core/warning.h"
#include "io/fs/file_system.h"
#include "io/fs/path.h"

namespace headrace::io {
namespace {

// One warning for all, since a data set whose disk is not mounted can have millions.
class SkippedEntries {
 public:
  void add(std::string_view folder, std::string_view name) {
    if (count_++ >= kNamed) return;
    names_ += fmt::format("{}\"{}\"", names_.empty() ? "" : ", ", join_path(folder, name));
  }

  void report() const {
    if (count_ == 0) return;
    warn(fmt::format("skipped {} broken link(s), pipe(s) or device(s): {}{}", count_, names_,
                     count_ > kNamed ? ", ..." : ""));
  }

 private:
  static constexpr int kNamed = 10;

  int64_t count_ = 0;
  std::string names_;
};

// The names of one kind, in byte order.
std::vector<std::string> list_folder(const std::string& folder, EntryKind kind,
                                     const NameFilter& filter, SkippedEntries& skipped) {
  const auto is_wanted = [&](const std::string& name) {
    const bool is_macos_metadata = kind == EntryKind::kFile && name.starts_with("._");
    return !is_macos_metadata && filter.matches(name);
  };
  std::vector<std::string> names;
  for (Entry& entry : file_system_of(folder).list(folder, is_wanted)) {
    if (entry.kind == EntryKind::kOther) skipped.add(folder, entry.name);
    if (entry.kind == kind) names.push_back(std::move(entry.name));
  }
  std::sort(names.begin(), names.end());
  return names;
}

}  // namespace

LabelledFiles scan_class_folders(const std::string& root, const NameFilter& classes,
                                 const NameFilter& files) {
  LabelledFiles found;
  SkippedEntries skipped;
  int32_t label = 0;
  for (const std::string& name : list_folder(root, EntryKind::kFolder, classes, skipped)) {
    const std::string folder = join_path(root, name);
    if (name.starts_with('.')) {
      warn(fmt::format(
          "the hidden folder \"{}\" counts as a class: it takes label {}, and the classes after it "
          "move up by one; to leave it out, remove it or set dir_filters=\"[!.]*\"",
          folder, label));
    }
    for (const std::string& file : list_folder(folder, EntryKind::kFile, files, skipped)) {
      found.add(join_path(name, file), label);
    }
    label++;
  }
  skipped.report();

  require(label > 0, "no files found: \"{}\" has no subfolder{}; it needs one for each class", root,
          classes.text() == "*" ? "" : " that matches " + classes.text());
  require(found.size() > 0, "no files found: none in the {} subfolder(s) of \"{}\" matches {}",
          label, root, files.text());
  return found;
}

LabelledFiles scan_folder_and_subfolders(const std::string& root, const NameFilter& files) {
  LabelledFiles found;
  SkippedEntries skipped, skipped_again;  // `root` is listed twice
  std::vector<std::string> folders = list_folder(root, EntryKind::kFolder, {{"*"}, true}, skipped);
  folders.insert(folders.begin(), ".");
  for (const std::string& folder : folders) {
    SkippedEntries& noted = folder == "." ? skipped_again : skipped;
    for (const std::string& file :
         list_folder(join_path(root, folder), EntryKind::kFile, files, noted)) {
      found.add(join_path(folder, file), 0);
    }
  }
  skipped.report();
  require(found.size() > 0, "no files found: none in \"{}\" or its subfolders matches {}", root,
          files.text());
  return found;
}

}  // namespace headrace::io
