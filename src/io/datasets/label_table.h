// Tables with a file name and any number of labels in each row, as spreadsheets save them.
#pragma once

#include <string>
#include <vector>

#include "core/dtype.h"
#include "io/datasets/label_rows.h"
#include "io/datasets/labelled_files.h"

namespace headrace::io {

struct LabelTable {
  LabelledFiles files;  // all with label 0
  LabelRows labels;
};

// `columns` has the headings of the names' column and then of the labels'. If it is empty, the name
// comes first and all other columns are labels. `dtype` is FLOAT, INT32 or INT64. Names stay as
// written, relative to `root`. Throws, with the line and the cause, on anything doubtful.
LabelTable read_label_table(const std::string& path, const std::string& root,
                            const std::vector<std::string>& columns, DType dtype);

}  // namespace headrace::io
