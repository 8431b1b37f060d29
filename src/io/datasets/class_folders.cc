#include "io/datasets/class_folders.h"

#include <dirent.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <vector>

#include "core/error.h"
#include "core/warning.h"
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

// The DT_ type of what the entry leads to, or DT_UNKNOWN for a link that leads nowhere.
int target_type(DIR* stream, const std::string& folder, const dirent& entry) {
  if (entry.d_type != DT_LNK && entry.d_type != DT_UNKNOWN) return entry.d_type;
  struct stat status {};
  if (fstatat(dirfd(stream), entry.d_name, &status, 0) == 0) return IFTODT(status.st_mode);
  // To skip on a passing fault would give ranks different lists.
  const int error = errno;
  if (error != ENOENT && error != ENOTDIR && error != ELOOP) {
    fail_on_path("open", join_path(folder, entry.d_name), error);
  }
  return DT_UNKNOWN;
}

// The names of type DT_DIR or DT_REG, in byte order.
std::vector<std::string> list_folder(const std::string& folder, int wanted_type,
                                     const NameFilter& filter, SkippedEntries& skipped) {
  const auto close_stream = [](DIR* stream) { closedir(stream); };
  const std::unique_ptr<DIR, decltype(close_stream)> stream(opendir(folder.c_str()));
  if (!stream) fail_on_path("open the folder", folder, errno);

  std::vector<std::string> names;
  while (true) {
    errno = 0;
    const dirent* entry = readdir(stream.get());
    if (entry == nullptr) break;
    std::string name = entry->d_name;
    const bool is_macos_metadata = wanted_type == DT_REG && name.starts_with("._");
    if (name == "." || name == ".." || is_macos_metadata || !filter.matches(name)) continue;

    const int type = target_type(stream.get(), folder, *entry);
    if (type == wanted_type) {
      names.push_back(std::move(name));
    } else if (type != DT_DIR && type != DT_REG) {
      skipped.add(folder, name);
    }
  }
  if (errno != 0) fail_on_path("read the folder", folder, errno);
  std::sort(names.begin(), names.end());
  return names;
}

}  // namespace

LabelledFiles scan_class_folders(const std::string& root, const NameFilter& classes,
                                 const NameFilter& files) {
  check_path(root);
  LabelledFiles found;
  SkippedEntries skipped;
  int32_t label = 0;
  for (const std::string& name : list_folder(root, DT_DIR, classes, skipped)) {
    const std::string folder = join_path(root, name);
    if (name.starts_with('.')) {
      warn(fmt::format(
          "the hidden folder \"{}\" counts as a class: it takes label {}, and the classes after it "
          "move up by one; to leave it out, remove it or set dir_filters=\"[!.]*\"",
          folder, label));
    }
    for (const std::string& file : list_folder(folder, DT_REG, files, skipped)) {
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
  check_path(root);
  LabelledFiles found;
  SkippedEntries skipped, skipped_again;  // `root` is listed twice
  std::vector<std::string> folders = list_folder(root, DT_DIR, {{"*"}, true}, skipped);
  folders.insert(folders.begin(), ".");
  for (const std::string& folder : folders) {
    SkippedEntries& noted = folder == "." ? skipped_again : skipped;
    for (const std::string& file : list_folder(join_path(root, folder), DT_REG, files, noted)) {
      found.add(join_path(folder, file), 0);
    }
  }
  skipped.report();
  require(found.size() > 0, "no files found: none in \"{}\" or its subfolders matches {}", root,
          files.text());
  return found;
}

}  // namespace headrace::io
