#include "ops/image/random_window.h"

#include <algorithm>
#include <cmath>

namespace headrace {
namespace {

// Ranges that no window meets would otherwise cost a minute for each image.
constexpr int kMostWindowAttempts = 100'000;

// One value stands for both ends.
void check_range(std::vector<float>& range, const char* name) {
  require(range.size() == 1 || range.size() == 2, "`{}` must have one or two values, and has {}",
          name, range.size());
  range = {range.front(), range.back()};
  require(range[0] >= 0 && range[0] <= range[1] && std::isfinite(range[1]),
          "`{}` must be a finite range with 0 <= first <= second, and is [{}, {}]", name, range[0],
          range[1]);
}

int whole_pixels(double extent, int limit) {
  return static_cast<int>(std::clamp<double>(extent, 1, limit));
}

}  // namespace

void RandomWindow::describe(Schema<RandomWindow>& s) {
  s.random();
  s.arg(&RandomWindow::area_, "random_area", {0.08f, 1.0f},
        "Least and greatest share of the image's area that the window covers; drawn uniformly.");
  s.arg(&RandomWindow::aspect_, "random_aspect_ratio", {3.0f / 4, 4.0f / 3},
        "Least and greatest width / height of the window; its logarithm is drawn uniformly.");
  s.arg(&RandomWindow::num_attempts_, "num_attempts", 10,
        "How many windows to draw in search of one that fits. If none does, the largest that the "
        "ranges allow is taken.");
  s.arg(
      &RandomWindow::match_torchvision_, "match_torchvision", false,
      "Draws as torchvision's `RandomResizedCrop` does. A window is not refused for how its sides "
      "were rounded, and if none fits, the middle is taken. DALI has no such argument.");
  s.init(&RandomWindow::init);
}

void RandomWindow::init(const Node& /*node*/) {
  check_range(area_, "random_area");
  check_range(aspect_, "random_aspect_ratio");
  require(aspect_[0] > 0, "`random_aspect_ratio` must be positive, and starts at {}", aspect_[0]);
  num_attempts_ = std::min(num_attempts_, kMostWindowAttempts);
  log_aspect_start_ = std::log(double{aspect_[0]});
  log_aspect_range_ = std::log(double{aspect_[1]}) - log_aspect_start_;
}

codecs::Window RandomWindow::draw(Random random, int height, int width) const {
  if (match_torchvision_) return draw_as_torchvision(random, height, width);
  const Size size = draw_size(random, height, width);
  return place(random, size, height, width);
}

codecs::Window RandomWindow::place(Random& random, Size size, int height, int width) {
  const auto y = static_cast<int>(random.below(height - size.height + 1));
  const auto x = static_cast<int>(random.below(width - size.width + 1));
  return {y, x, size.height, size.width};
}

codecs::Window RandomWindow::draw_as_torchvision(Random& random, int height, int width) const {
  for (int attempt = 0; attempt < num_attempts_; attempt++) {
    const auto [rows, columns] = draw_sides(random, static_cast<double>(height) * width);
    if (rows > 0 && rows <= height && columns > 0 && columns <= width) {
      return place(random, {static_cast<int>(rows), static_cast<int>(columns)}, height, width);
    }
  }
  const int rows = whole_pixels(std::nearbyint(static_cast<float>(width) / aspect_[0]), height);
  const int columns = whole_pixels(std::nearbyint(static_cast<float>(height) * aspect_[1]), width);
  return {(height - rows) / 2, (width - columns) / 2, rows, columns};
}

std::pair<double, double> RandomWindow::draw_sides(Random& random, double image_area) const {
  const double area = image_area * (area_[0] + random.unit_double() * (area_[1] - area_[0]));
  const double aspect = std::exp(log_aspect_start_ + random.unit_double() * log_aspect_range_);
  return {std::round(std::sqrt(area / aspect)), std::round(std::sqrt(area * aspect))};
}

RandomWindow::Size RandomWindow::draw_size(Random& random, int height, int width) const {
  const double image_area = static_cast<double>(height) * width;
  const Size largest = largest_allowed(height, width);
  const double largest_share = static_cast<double>(largest.height) * largest.width / image_area;
  if (largest_share < area_[0]) return largest;

  for (int attempt = 0; attempt < num_attempts_; attempt++) {
    const auto sides = draw_sides(random, image_area);
    const double rows = std::max(1.0, sides.first), columns = std::max(1.0, sides.second);
    const auto rounded_aspect = static_cast<float>(columns / rows);
    if (rows <= height && columns <= width && rounded_aspect >= aspect_[0] &&
        rounded_aspect <= aspect_[1]) {
      return {static_cast<int>(rows), static_cast<int>(columns)};
    }
  }
  const double shrink = std::sqrt(std::min(1.0, area_[1] / largest_share));
  return {whole_pixels(largest.height * shrink, height),
          whole_pixels(largest.width * shrink, width)};
}

RandomWindow::Size RandomWindow::largest_allowed(int height, int width) const {
  // In float, as the ratios are, so that 300 rows at 4/3 give 400 columns and not 399.
  return {whole_pixels(static_cast<float>(width) / aspect_[0], height),
          whole_pixels(static_cast<float>(height) * aspect_[1], width)};
}

}  // namespace headrace
