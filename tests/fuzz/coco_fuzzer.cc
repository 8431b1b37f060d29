// COCO annotations are either refused, or have masks that can be painted.
#include <vector>

#include "io/datasets/coco/masks.h"
#include "io/datasets/coco/selection.h"
#include "memory_file.h"

using namespace headrace::io;

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  parse_as_file(data, size, [](const std::string& path) {
    coco::read_annotations(path, {}, {.ltrb = true, .ratio = true});
  });
  return parse_as_file(data, size, [](const std::string& path) {
    const coco::DataSet set = coco::read_annotations(path, {coco::Masks::kPixels}, {});
    for (int64_t image = 0; image < set.files.size(); image++) {
      const int64_t pixels = int64_t{set.heights[image]} * set.widths[image];
      if (pixels > 1 << 16) continue;
      std::vector<int32_t> columns(pixels);
      coco::paint_mask(set, image, columns);
    }
  });
}
