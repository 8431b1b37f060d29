// Turns COCO's polygons and run lengths into the pixels that pycocotools gives for them.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "io/datasets/coco/data_set.h"

namespace headrace::io::coco {

// The runs in a "counts" string.
std::vector<uint32_t> decode_runs(std::string_view text);

// Throws if no run can have this length.
uint32_t checked_run(int64_t length);

// A float next to `coordinate` that paints the same pixels. The nearest one may not.
float narrow_for_painting(double coordinate);

// Throws unless `paint_mask` can paint this image: its size is allowed, and its runs fill it.
void check_mask(const DataSet& data, int64_t image);

// Writes the label at each pixel, column by column: 0 where there is no object, and the highest
// where there are several.
void paint_mask(const DataSet& data, int64_t image, std::span<int32_t> columns);

}  // namespace headrace::io::coco
