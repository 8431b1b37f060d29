// Makes a data set of an annotations file: picks images and objects, and converts their numbers.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/datasets/coco/data_set.h"

namespace headrace::io::coco {

// Named after the reader's arguments.
struct Selection {
  std::optional<std::vector<std::string>> images;  // by default all, in order of id
  float size_threshold = 0;
  bool include_iscrowd = true, skip_empty = false;
  bool ltrb = false, ratio = false, avoid_class_remapping = false;
};

DataSet read_annotations(const std::string& path, const Parts& parts, const Selection& selection);

}  // namespace headrace::io::coco
