// Text files with a file name, and perhaps an integer label, on each line.
#pragma once

#include <string>

#include "io/datasets/labelled_files.h"

namespace headrace::io {

// The label is a line's last word, and the name is all before it. Blank lines are skipped. Names
// stay as written, relative to `root`. Throws, with the line and the cause, on anything else.
LabelledFiles read_file_list(const std::string& path, const std::string& root);

// For a list of names alone, which get label 0. Blank lines and blanks around a name are skipped.
LabelledFiles read_name_list(const std::string& path);

}  // namespace headrace::io
