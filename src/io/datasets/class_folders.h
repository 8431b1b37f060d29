// Data sets that are laid out as ROOT/CLASS/FILE.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/datasets/labelled_files.h"
#include "io/datasets/name_filter.h"

namespace headrace::io {

// Gives names as "CLASS/FILE", both in byte order, and follows links. Every subfolder that
// `classes` passes takes the next label, even if it is hidden or empty: models that were trained
// with DALI have learnt those labels. Warns of what it has to skip, and throws if no file is left.
//
// With `recursive`, a class's own files are followed by those of its subfolders, in byte order.
// Files that only `expected` matches, and those that only `recursive` would reach, are counted in a
// warning.
struct FolderRules {
  NameFilter classes, files;
  NameFilter expected{{}, false};
  std::optional<bool> recursive;  // unset if the user has no such choice
};
struct ClassFolders {
  LabelledFiles files;
  std::vector<std::string> classes;  // by label
};
ClassFolders scan_class_folders(const std::string& root, const FolderRules& rules);

// Gives "./FILE" for the files in `root` itself, and then "SUBFOLDER/FILE", all with label 0.
LabelledFiles scan_folder_and_subfolders(const std::string& root, const NameFilter& files);

}  // namespace headrace::io
