#include "io/datasets/class_folders.h"

#include <algorithm>
#include <map>
#include <vector>

#include "core/error.h"
#include "core/warning.h"
#include "io/fs/file_system.h"
#include "io/fs/in_parallel.h"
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

bool is_macos_metadata(std::string_view name) { return name.starts_with("._"); }

// Lists folders. Remote ones are listed many at a time, before they are needed.
class Listings {
 public:
  // Call it before each of `folders` is listed, in order.
  void look_ahead(const std::string& root, const std::vector<std::string>& folders, size_t next) {
    constexpr size_t kAtOnce = 256, kThreads = 32;
    if (next % kAtOnce != 0 || !file_system_of(root).is_remote()) return;
    std::vector<std::vector<Entry>> found(std::min(kAtOnce, folders.size() - next));
    const auto path = [&](size_t i) { return join_path(root, folders[next + i]); };
    for_each_in_parallel(found.size(), kThreads, [&](size_t i) {
      found[i] = file_system_of(root).list(path(i), [](const std::string&) { return true; });
    });
    ahead_.clear();
    for (size_t i = 0; i < found.size(); i++) ahead_[path(i)] = std::move(found[i]);
  }

  std::vector<Entry> list(const std::string& folder, const FileSystem::NameTest& wanted) const {
    const auto known = ahead_.find(folder);
    if (known == ahead_.end()) return file_system_of(folder).list(folder, wanted);
    std::vector<Entry> entries = known->second;
    std::erase_if(entries, [&](const Entry& entry) { return !wanted(entry.name); });
    return entries;
  }

 private:
  std::map<std::string, std::vector<Entry>> ahead_;
};

// The names of one kind, in byte order. Those that the filter refuses go to `others`.
std::vector<std::string> list_folder(const Listings& listings, const std::string& folder,
                                     EntryKind kind, const NameFilter& filter,
                                     SkippedEntries& skipped,
                                     std::vector<std::string>* others = nullptr) {
  const auto is_wanted = [&](const std::string& name) {
    if (kind == EntryKind::kFile && is_macos_metadata(name)) return false;
    const bool matches = filter.matches(name);
    if (!matches && others != nullptr) others->push_back(name);
    return matches;
  };
  std::vector<std::string> names;
  for (Entry& entry : listings.list(folder, is_wanted)) {
    if (entry.kind == EntryKind::kOther) skipped.add(folder, entry.name);
    if (entry.kind == kind) {
      names.push_back(std::move(entry.name));
    } else if (entry.kind == EntryKind::kFolder && others != nullptr) {
      others->push_back(std::move(entry.name));
    }
  }
  std::sort(names.begin(), names.end());
  return names;
}

class ClassScanner {
 public:
  ClassScanner(const std::string& root, const FolderRules& rules) : root_(root), rules_(rules) {}

  // `folder` is relative to the root.
  void scan(const std::string& folder, int32_t label, int depth = 0) {
    const std::string path = join_path(root_, folder);
    const bool takes = depth == 0 || rules_.recursive == true;
    require(depth <= kDeepest, "\"{}\" is nested too deep; does a link lead in a circle?", path);
    std::vector<std::string> others;
    SkippedEntries unreported;
    for (const std::string& name : list_folder(listings, path, EntryKind::kFile, rules_.files,
                                               takes ? skipped : unreported, &others)) {
      takes ? found.add(join_path(folder, name), label) : deeper_.add(join_path(path, name));
    }
    std::ranges::sort(others);
    for (const std::string& name : others) {
      if (rules_.expected.matches(name)) unmatched_.add(join_path(path, name));
    }
    if (others.empty()) return;
    try {
      for (const std::string& name : subfolders(path))
        scan(join_path(folder, name), label, depth + 1);
    } catch (const Error&) {
      if (rules_.recursive == true || depth > 0) throw;  // else they were only being counted
    }
  }

  void report() const {
    skipped.report();
    std::string text;
    if (deeper_.count > 0) {
      text = fmt::format("{} file(s) below the class folders, such as \"{}\"{}", deeper_.count,
                         deeper_.first, rules_.recursive ? ", which `recursive=True` takes" : "");
    }
    if (unmatched_.count > 0) {
      text += fmt::format("{}{} file(s) that only another `file_filters` takes, such as \"{}\"",
                          text.empty() ? "" : "; and ", unmatched_.count, unmatched_.first);
    }
    if (!text.empty()) warn("left out " + text);
  }

  LabelledFiles found;
  SkippedEntries skipped;
  Listings listings;

 private:
  static constexpr int kDeepest = 32;

  struct LeftOut {
    int64_t count = 0;
    std::string first;

    void add(std::string path) {
      if (count++ == 0) first = std::move(path);
    }
  };

  // Hidden ones hold copies, such as a notebook's checkpoints.
  std::vector<std::string> subfolders(const std::string& path) const {
    SkippedEntries unreported;
    return list_folder(listings, path, EntryKind::kFolder, {{"[!.]*"}, true}, unreported);
  }

  const std::string& root_;
  const FolderRules& rules_;
  LeftOut deeper_, unmatched_;
};

}  // namespace

ClassFolders scan_class_folders(const std::string& root, const FolderRules& rules) {
  ClassScanner scanner(root, rules);
  int32_t label = 0;
  std::vector<std::string> classes =
      list_folder(scanner.listings, root, EntryKind::kFolder, rules.classes, scanner.skipped);
  for (const std::string& name : classes) {
    if (name.starts_with('.')) {
      warn(fmt::format(
          "the hidden folder \"{}\" counts as a class: it takes label {}, and the classes after it "
          "move up by one; to leave it out, remove it or set dir_filters=\"[!.]*\"",
          join_path(root, name), label));
    }
    scanner.listings.look_ahead(root, classes, label);
    scanner.scan(name, label++);
  }
  scanner.report();

  require(label > 0, "no files found: \"{}\" has no subfolder{}; it needs one for each class", root,
          rules.classes.text() == "*" ? "" : " that matches " + rules.classes.text());
  require(scanner.found.size() > 0,
          "no files found: none in the {} subfolder(s) of \"{}\" matches {}", label, root,
          rules.files.text());
  return {std::move(scanner.found), std::move(classes)};
}

LabelledFiles scan_folder_and_subfolders(const std::string& root, const NameFilter& files) {
  LabelledFiles found;
  SkippedEntries skipped, skipped_again;  // `root` is listed twice
  Listings listings;
  std::vector<std::string> folders =
      list_folder(listings, root, EntryKind::kFolder, {{"*"}, true}, skipped);
  folders.insert(folders.begin(), ".");
  for (size_t i = 0; i < folders.size(); i++) {
    listings.look_ahead(root, folders, i);
    const std::string& folder = folders[i];
    SkippedEntries& noted = folder == "." ? skipped_again : skipped;
    for (const std::string& file :
         list_folder(listings, join_path(root, folder), EntryKind::kFile, files, noted)) {
      found.add(join_path(folder, file), 0);
    }
  }
  skipped.report();
  require(found.size() > 0, "no files found: none in \"{}\" or its subfolders matches {}", root,
          files.text());
  return found;
}

}  // namespace headrace::io
