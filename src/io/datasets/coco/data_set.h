// A COCO data set as the reader gives it: filtered, converted and grouped by image.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "io/datasets/labelled_files.h"

namespace headrace::io::coco {

using BoundingBox = std::array<float, 4>;

struct Vertex {
  float x, y;
};

// `object` counts the image's boxes, and the range its vertices.
struct Polygon {
  int32_t object, begin, end;
};

// A mask as the lengths of its runs down the columns: outside, inside, outside and so on.
struct RunLengths {
  int32_t object = 0;
  int64_t height = 0, width = 0;
  std::vector<uint32_t> runs;
};

// A list of values for each image.
template <class T>
struct PerImage {
  std::vector<T> values;
  std::vector<int64_t> offsets, counts;

  std::span<const T> operator[](int64_t image) const {
    return std::span(values).subspan(offsets[image], counts[image]);
  }

  void begin_image() {
    offsets.push_back(std::ssize(values));
    counts.push_back(0);
  }
  void add(std::span<const T> more) {
    values.insert(values.end(), more.begin(), more.end());
    counts.back() += std::ssize(more);
  }
  void add(const T& value) { add({&value, 1}); }
};

// Each needs all that the one before it does.
enum class Masks { kNone, kPolygons, kPixels };

// What is read besides names, boxes and labels.
struct Parts {
  Masks masks = Masks::kNone;
  bool ids = false;
};

struct DataSet {
  LabelledFiles files;  // all with label 0
  PerImage<BoundingBox> boxes;
  PerImage<int32_t> labels;
  std::map<int64_t, std::string> classes;  // by label; preprocessed annotations have none

  std::vector<int32_t> ids;

  PerImage<Polygon> polygons;
  PerImage<Vertex> vertices;

  // For pixel masks.
  PerImage<RunLengths> run_lengths;
  std::vector<int32_t> heights, widths;
};

}  // namespace headrace::io::coco
