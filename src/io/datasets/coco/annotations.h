// The entries of a COCO annotations file, in the file's order and not yet linked to each other.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/datasets/coco/data_set.h"

namespace headrace::io::coco {

struct Image {
  int64_t id = 0;
  std::string name;
  int64_t height = 0, width = 0;  // 0 if not given
};

struct Category {
  int64_t id = 0;
  std::string name;  // the id, if it has none
};

struct Object {
  int64_t image_id = 0, category_id = 0;
  BoundingBox box{};  // x, y, width, height
  bool is_crowd = false;
  int32_t run_lengths = -1;  // an index, if the object has such a mask
  size_t first_polygon = 0, end_polygon = 0;
};

struct Annotations {
  std::vector<Image> images;
  std::vector<Category> categories;
  std::vector<Object> objects;

  std::vector<std::vector<Vertex>> polygons;
  size_t num_vertices = 0;
  std::vector<RunLengths> run_lengths;
};

// Segmentations are parsed only as far as `masks` needs them.
Annotations parse_annotations(const std::string& path, Masks masks);

}  // namespace headrace::io::coco
