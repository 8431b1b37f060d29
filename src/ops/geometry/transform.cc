#include "ops/geometry/transform.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "core/error.h"

namespace headrace {
namespace {

std::pair<double, double> cosine_and_sine(double degrees) {
  require(std::isfinite(degrees), "`angle` must be finite, and is {}", degrees);
  const double reduced = std::fmod(degrees, 360), radians = reduced * (std::numbers::pi / 180);
  const double cosine = std::cos(radians), sine = std::sin(radians);
  if (std::fmod(reduced, 90) == 0) return {std::round(cosine), std::round(sine)};
  return {cosine, sine};
}

}  // namespace

Transform::Transform(int64_t dimensions) : dimensions_(static_cast<int>(dimensions)) {
  require(dimensions >= 1 && dimensions <= kMaxDimensions,
          "a transform must have 1 to {} dimensions, and this one has {}", kMaxDimensions,
          dimensions);
  for (int i = 0; i < dimensions_; i++) at(i, i) = 1;
}

Transform::Transform(int64_t dimensions, std::span<const float> rows) : Transform(dimensions) {
  const int columns = dimensions_ + 1;
  require(std::ssize(rows) == dimensions * columns,
          "the matrix must have {}x{} values for {} dimensions, and has {}", dimensions, columns,
          dimensions, rows.size());
  for (int i = 0; i < dimensions_; i++) std::copy_n(&rows[i * columns], columns, rows_[i].begin());
}

Transform Transform::rotation(double degrees) {
  const auto [cosine, sine] = cosine_and_sine(degrees);
  Transform result(2);
  result.rows_[0] = {cosine, -sine};
  result.rows_[1] = {sine, cosine};
  return result;
}

Transform Transform::rotation(double degrees, std::span<const float> axis) {
  require(axis.size() == 3, "`axis` must have 3 values, and has {}", axis.size());
  const double length = std::hypot(double{axis[0]}, double{axis[1]}, double{axis[2]});
  require(length > 0 && std::isfinite(length),
          "`axis` must have a finite length above zero, and is ({}, {}, {})", axis[0], axis[1],
          axis[2]);
  const auto [cosine, sine] = cosine_and_sine(degrees);
  const auto unit = [&](int i) { return axis[i % 3] / length; };
  Transform result(3);
  for (int i = 0; i < 3; i++) {
    for (int j = 0; j < 3; j++) result.at(i, j) = unit(i) * unit(j) * (1 - cosine);
    result.at(i, i) += cosine;
    result.at(i, (i + 1) % 3) -= unit(i + 2) * sine;
    result.at(i, (i + 2) % 3) += unit(i + 1) * sine;
  }
  return result;
}

Transform Transform::then(const Transform& next) const {
  require(next.dimensions_ == dimensions_, "cannot combine transforms of {} and {} dimensions",
          dimensions_, next.dimensions_);
  Transform result(dimensions_);
  for (int i = 0; i < dimensions_; i++) {
    for (int j = 0; j <= dimensions_; j++) {
      double sum = j == dimensions_ ? next.offset(i) : 0;
      for (int k = 0; k < dimensions_; k++) sum += next.at(i, k) * at(k, j);
      result.at(i, j) = sum;
    }
  }
  return result;
}

// Gauss-Jordan elimination. It leaves `left` x + b = `result` y, with `left` the identity.
Transform Transform::inverse() const {
  Transform left = *this, result(dimensions_);
  for (int i = 0; i < dimensions_; i++) {
    int best = i;
    for (int row = i + 1; row < dimensions_; row++) {
      if (std::abs(left.at(row, i)) > std::abs(left.at(best, i))) best = row;
    }
    std::swap(left.rows_[i], left.rows_[best]);
    std::swap(result.rows_[i], result.rows_[best]);
    const double pivot = left.at(i, i);
    require(pivot != 0, "the matrix has no inverse, which `inverse_map=False` needs");
    for (int j = 0; j <= dimensions_; j++) left.at(i, j) /= pivot, result.at(i, j) /= pivot;
    for (int row = 0; row < dimensions_; row++) {
      const double factor = row == i ? 0 : left.at(row, i);
      for (int j = 0; j <= dimensions_; j++) {
        left.at(row, j) -= factor * left.at(i, j);
        result.at(row, j) -= factor * result.at(i, j);
      }
    }
  }
  for (int i = 0; i < dimensions_; i++) result.offset(i) = -left.offset(i);
  return result;
}

void Transform::write(float* rows) const {
  for (int i = 0; i < dimensions_; i++) {
    for (int j = 0; j <= dimensions_; j++) *rows++ = static_cast<float>(at(i, j));
  }
}

}  // namespace headrace
