#include "io/datasets/coco/masks.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "core/error.h"
#include "core/limits.h"

namespace headrace::io::coco {
namespace {

// COCO defines a polygon's pixels by its outline on a grid that is this many times finer. A pixel
// is inside if the outline crosses its column's centre line an odd number of times above it.
constexpr int kFineness = 5, kCentre = kFineness / 2;

struct Point {
  int64_t x, y;
};

// Truncates, as the definition does, so negative values go up.
int64_t nearest(double value) { return static_cast<int64_t>(std::trunc(value + 0.5)); }

int64_t to_fine(double coordinate) {
  constexpr double kFarOutside = 1e12;  // NaN goes there too
  return nearest(kFineness * std::max(-kFarOutside, std::min(kFarOutside, coordinate)));
}

// The first pixel whose centre is at `fine` or after it, from 0 to `extent`.
int64_t pixel_from(int64_t fine, int64_t extent) {
  return std::clamp<int64_t>((fine - kCentre + kFineness - 1) / kFineness, 0, extent);
}

// Where the edge from `a` to `b` steps between the fine columns `x` and `x + 1`: the upper end of
// that step. An edge is drawn along its longer axis, from its lower coordinate.
int64_t crossing(Point a, Point b, int64_t x) {
  if (std::abs(b.x - a.x) >= std::abs(b.y - a.y)) {
    if (a.x > b.x) std::swap(a, b);
    const double slope = static_cast<double>(b.y - a.y) / (b.x - a.x);
    return std::min(nearest(a.y + slope * (x - a.x)), nearest(a.y + slope * (x + 1 - a.x)));
  }
  if (a.y > b.y) std::swap(a, b);
  const double slope = static_cast<double>(b.x - a.x) / (b.y - a.y);
  int64_t before = 0, after = b.y - a.y;
  while (after - before > 1) {
    const int64_t middle = std::midpoint(before, after);
    const bool has_crossed = (nearest(a.x + slope * middle) > x) != (a.x > x);
    (has_crossed ? after : before) = middle;
  }
  return a.y + before;
}

class Canvas {
 public:
  Canvas(std::span<int32_t> columns, int64_t height, int64_t width)
      : pixels_(columns.data()), height_(height), width_(width) {
    std::fill(columns.begin(), columns.end(), 0);
  }

  void paint(std::span<const Vertex> outline, int32_t label) {
    borders_.clear();
    for (size_t i = 0; i < outline.size(); i++) {
      const Vertex &from = outline[i], &to = outline[(i + 1) % outline.size()];
      const Point a{to_fine(from.x), to_fine(from.y)}, b{to_fine(to.x), to_fine(to.y)};
      const int64_t end = pixel_from(std::max(a.x, b.x), width_);
      for (int64_t column = pixel_from(std::min(a.x, b.x), width_); column < end; column++) {
        const int64_t row = pixel_from(crossing(a, b, column * kFineness + kCentre), height_);
        borders_.push_back(column * height_ + row);
      }
    }
    std::sort(borders_.begin(), borders_.end());
    for (size_t i = 1; i < borders_.size(); i += 2) {
      std::fill(pixels_ + borders_[i - 1], pixels_ + borders_[i], label);
    }
  }

  void paint(const RunLengths& mask, int32_t label) {
    int32_t* next = pixels_;
    for (size_t i = 0; i < mask.runs.size(); i++) {
      if (i % 2 == 1) std::fill_n(next, mask.runs[i], label);
      next += mask.runs[i];
    }
  }

 private:
  int32_t* pixels_;
  int64_t height_, width_;
  std::vector<int64_t> borders_;  // the pixels at which inside and outside change places
};

}  // namespace

// A number is written 5 bits to a character, low bits first and in two's complement. From the
// fourth on, it is the difference from the run before last.
std::vector<uint32_t> decode_runs(std::string_view text) {
  constexpr int kBits = 5, kContinues = 1 << kBits, kSign = kContinues / 2, kMostBits = 35;
  std::vector<uint32_t> runs;
  int64_t number = 0;
  int shift = 0;
  for (const char letter : text) {
    const int group = letter - '0';
    require(group >= 0 && group < 2 * kContinues && shift < kMostBits,
            "the compressed runs are damaged at run {}", runs.size());
    number |= int64_t{group % kContinues} << shift;
    shift += kBits;
    if ((group & kContinues) != 0) continue;
    if ((group & kSign) != 0) number -= int64_t{1} << shift;
    runs.push_back(checked_run(number + (runs.size() >= 3 ? runs[runs.size() - 2] : 0)));
    number = shift = 0;
  }
  require(shift == 0, "the compressed runs are cut short");
  return runs;
}

uint32_t checked_run(int64_t length) {
  require(std::in_range<uint32_t>(length), "a run cannot have length {}", length);
  return static_cast<uint32_t>(length);
}

float narrow_for_painting(double coordinate) {
  const auto narrow = static_cast<float>(coordinate);
  if (to_fine(narrow) == to_fine(coordinate)) return narrow;
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  return std::nextafter(narrow, narrow < coordinate ? kInfinity : -kInfinity);
}

void check_mask(const DataSet& data, int64_t image) {
  const int64_t height = data.heights[image], width = data.widths[image];
  require(height > 0 && width > 0, "a mask cannot be {}x{}", height, width);
  check_limit(Limit::kPixels, height * width, "its mask");
  for (const RunLengths& mask : data.run_lengths[image]) {
    require(mask.height == height && mask.width == width,
            "the mask of its object {} is {}x{}, but the image is {}x{}", mask.object, mask.height,
            mask.width, height, width);
    const int64_t total = std::accumulate(mask.runs.begin(), mask.runs.end(), int64_t{0});
    require(total == height * width, "the runs of its object {} cover {} pixels, but it has {}",
            mask.object, total, height * width);
  }
}

void paint_mask(const DataSet& data, int64_t image, std::span<int32_t> columns) {
  struct Layer {
    int32_t label;
    std::span<const Vertex> outline;
    const RunLengths* runs = nullptr;
  };
  const std::span<const int32_t> labels = data.labels[image];
  std::vector<Layer> layers;
  for (const auto& [object, begin, end] : data.polygons[image]) {
    layers.push_back({labels[object], data.vertices[image].subspan(begin, end - begin)});
  }
  for (const RunLengths& mask : data.run_lengths[image]) {
    layers.push_back({labels[mask.object], {}, &mask});
  }
  std::sort(layers.begin(), layers.end(),
            [](const Layer& a, const Layer& b) { return a.label < b.label; });

  Canvas canvas(columns, data.heights[image], data.widths[image]);
  for (const Layer& layer : layers) {
    if (layer.runs != nullptr) {
      canvas.paint(*layer.runs, layer.label);
    } else {
      canvas.paint(layer.outline, layer.label);
    }
  }
}

}  // namespace headrace::io::coco
