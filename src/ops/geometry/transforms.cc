// transforms.*: affine matrices for warp_affine and coord_transform, made and combined.
#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numbers>
#include <optional>
#include <vector>

#include "op/op.h"
#include "ops/geometry/transform.h"

namespace headrace {
namespace {

using Coordinates = std::vector<float>;

// The first frame of the longest input or argument that has a value for each frame.
Frame first_frame(const Sample& sample) {
  Frame frame;
  const auto count = [&](int edge) {
    const Tensor& values = sample.edge(edge);
    if (is_sequence(values.layout) && frame.count == 1) frame = {0, values.shape[0], true};
  };
  for (const int edge : sample.node().inputs) count(edge);
  for (const auto& [name, edge] : sample.node().argument_edges) count(edge);
  return frame;
}

Transform input_transform(const Sample& sample, int input, Frame frame) {
  const View matrix = at_frame(sample.input(input), frame, "input");
  require(matrix.rank() == 2 && matrix.shape[1] == matrix.shape[0] + 1,
          "input {} must be a matrix of shape N x (N + 1), and has shape {}", input, matrix.shape);
  return {matrix.shape[0], read_as<Coordinates>(matrix, "input")};
}

void write_transforms(Sample& sample, const std::function<Transform(Frame)>& make) {
  Frame frame = first_frame(sample);
  require(frame.count > 0, "cannot make transforms for a sequence of no frames");
  const Transform first = make(frame);
  const int rows = first.dimensions(), columns = rows + 1;
  const Shape shape = frame.in_sequence ? Shape{frame.count, rows, columns} : Shape{rows, columns};
  auto* out =
      sample.allocate_output(0, shape, DType::kFloat32, frame.in_sequence ? "F**" : "").as<float>();
  first.write(out);
  while (++frame.index < frame.count) make(frame).write(out + frame.index * rows * columns);
}

float coordinate(const Coordinates& values, int axis, int dimensions, const char* name) {
  require(values.size() == 1 || std::ssize(values) == dimensions,
          "`{}` must have one value, or one for each of the {} dimensions, and has {}", name,
          dimensions, values.size());
  return values[values.size() == 1 ? 0 : axis];
}

// Makes a transform that has no offset keep `center` in place.
Transform about(Transform transform, const PerFrame<Coordinates>& center, const Sample& sample,
                Frame frame) {
  if (!center.given()) return transform;
  const Coordinates point = center(sample, frame);
  const int dimensions = transform.dimensions();
  for (int j = 0; j < dimensions; j++) {
    const double value = coordinate(point, j, dimensions, "center");
    transform.offset(j) += value;
    for (int i = 0; i < dimensions; i++) transform.offset(i) -= transform.at(i, j) * value;
  }
  return transform;
}

// An operator that adds a Step to its input, if it has one. A step's `make` is told the input's
// number of dimensions, or 1.
template <class Step>
struct Chained {
  Step step;
  bool reverse_order = false;

  static void describe(Schema<Chained>& s) {
    s.input("input", "A transform to apply first, as a matrix of shape N x (N + 1).").optional();
    s.include(&Chained::step);
    s.arg(&Chained::reverse_order, "reverse_order", false, "Applies the input last, not first.");
  }

  void run(Sample& sample) const {
    write_transforms(sample, [&](Frame frame) {
      if (sample.num_inputs() == 0) return step.make(sample, frame, 1);
      const Transform input = input_transform(sample, 0, frame);
      const Transform own = step.make(sample, frame, input.dimensions());
      return reverse_order ? own.then(input) : input.then(own);
    });
  }
};

struct TranslationStep {
  PerFrame<Coordinates> offset;

  static void describe(Schema<TranslationStep>& s) {
    s.doc("The matrix that moves points by an offset.");
    s.alias("TransformTranslation");
    s.required(&TranslationStep::offset, "offset", "One value for each dimension, x first.");
  }

  Transform make(const Sample& sample, Frame frame, int /*dimensions*/) const {
    const Coordinates values = offset(sample, frame);
    Transform result(std::ssize(values));
    for (int i = 0; i < result.dimensions(); i++) result.offset(i) = values[i];
    return result;
  }
};

struct ScaleStep {
  PerFrame<Coordinates> scale, center;
  std::optional<int> ndim;

  static void describe(Schema<ScaleStep>& s) {
    s.doc("The matrix that stretches each axis.");
    s.required(&ScaleStep::scale, "scale", "One factor for each dimension, x first, or for all.");
    s.arg(&ScaleStep::center, "center", "The point that stays in place; the origin by default.");
    s.arg(&ScaleStep::ndim, "ndim", "Number of dimensions, where nothing else tells it.");
  }

  Transform make(const Sample& sample, Frame frame, int dimensions) const {
    const Coordinates factors = scale(sample, frame);
    Transform result(ndim.value_or(factors.size() == 1 ? dimensions : std::ssize(factors)));
    for (int i = 0; i < result.dimensions(); i++) {
      result.at(i, i) = coordinate(factors, i, result.dimensions(), "scale");
    }
    return about(result, center, sample, frame);
  }
};

struct RotationStep {
  PerFrame<float> angle;
  PerFrame<Coordinates> axis, center;

  static void describe(Schema<RotationStep>& s) {
    s.doc("The matrix that turns points: from x towards y in a plane, or about an axis in space.");
    s.required(&RotationStep::angle, "angle", "In degrees.");
    s.arg(&RotationStep::axis, "axis", "Its (x, y, z), of any length. Makes the transform 3-D.");
    s.arg(&RotationStep::center, "center", "The point that stays in place; the origin by default.");
  }

  Transform make(const Sample& sample, Frame frame, int /*dimensions*/) const {
    const float degrees = angle(sample, frame);
    return about(axis.given() ? Transform::rotation(degrees, axis(sample, frame))
                              : Transform::rotation(degrees),
                 center, sample, frame);
  }
};

struct ShearStep {
  PerFrame<Coordinates> shear, angles, center;

  static void describe(Schema<ShearStep>& s) {
    s.doc("The matrix that slides each coordinate in proportion to the others.");
    s.arg(&ShearStep::shear, "shear",
          "The matrix without its diagonal, row by row: (xy, yx), or (xy, xz, yx, yz, zx, zy). xy "
          "is how far x moves for each unit of y.");
    s.arg(&ShearStep::angles, "angles",
          "In place of `shear`: the angles, from -90 to 90 degrees, whose tangents it would hold.");
    s.arg(&ShearStep::center, "center", "The point that stays in place; the origin by default.");
    s.init(&ShearStep::init);
  }

  void init(const Node& /*node*/) const {
    require(shear.given() != angles.given(), "give exactly one of `shear` and `angles`");
  }

  Transform make(const Sample& sample, Frame frame, int /*dimensions*/) const {
    const Coordinates values = (shear.given() ? shear : angles)(sample, frame);
    require(values.size() == 2 || values.size() == 6, "`{}` must have 2 or 6 values, and has {}",
            shear.given() ? "shear" : "angles", values.size());
    Transform result(values.size() == 2 ? 2 : 3);
    const float* next = values.data();
    for (int i = 0; i < result.dimensions(); i++) {
      for (int j = 0; j < result.dimensions(); j++) {
        if (i != j) result.at(i, j) = shear.given() ? *next++ : tangent(*next++);
      }
    }
    return about(result, center, sample, frame);
  }

  static double tangent(float degrees) {
    require(std::abs(degrees) <= 90, "`angles` must be from -90 to 90, and one is {}", degrees);
    return std::tan(degrees * (std::numbers::pi / 180));
  }
};

struct CropStep {
  PerFrame<Coordinates> from_start, from_end, to_start, to_end;
  bool absolute = false;

  static void describe(Schema<CropStep>& s) {
    s.doc(
        "The matrix that takes one box onto another. A corner has one value for each dimension, x "
        "first, or one for all.");
    s.arg(&CropStep::from_start, "from_start", {0}, "The corner that goes to `to_start`.");
    s.arg(&CropStep::from_end, "from_end", {1}, "The corner that goes to `to_end`.");
    s.arg(&CropStep::to_start, "to_start", {0}, "First corner of the new box.");
    s.arg(&CropStep::to_end, "to_end", {1}, "Opposite corner of the new box.");
    s.arg(&CropStep::absolute, "absolute", false,
          "Puts each start and end in rising order, so that nothing is mirrored.");
  }

  Transform make(const Sample& sample, Frame frame, int dimensions) const {
    const auto corner = [&](const PerFrame<Coordinates>& argument, float fallback) {
      const Coordinates values = argument(sample, frame);
      dimensions = std::max(dimensions, narrow_to_int(std::ssize(values)));
      return values.empty() ? Coordinates{fallback} : values;
    };
    const Coordinates old_starts = corner(from_start, 0), old_ends = corner(from_end, 1);
    const Coordinates new_starts = corner(to_start, 0), new_ends = corner(to_end, 1);
    Transform result(dimensions);
    for (int i = 0; i < dimensions; i++) {
      double old_start = coordinate(old_starts, i, dimensions, "from_start");
      double old_end = coordinate(old_ends, i, dimensions, "from_end");
      double new_start = coordinate(new_starts, i, dimensions, "to_start");
      double new_end = coordinate(new_ends, i, dimensions, "to_end");
      require(old_start != old_end, "`from_start` and `from_end` are both {} in dimension {}",
              old_start, i);
      if (absolute && old_start > old_end) std::swap(old_start, old_end);
      if (absolute && new_start > new_end) std::swap(new_start, new_end);
      result.at(i, i) = (new_end - new_start) / (old_end - old_start);
      result.offset(i) = new_start - result.at(i, i) * old_start;
    }
    return result;
  }
};

struct CombineTransforms {
  bool reverse_order = false;

  static void describe(Schema<CombineTransforms>& s) {
    s.doc("The one matrix that does what its inputs do, one after another.");
    s.input("first", "A matrix of shape N x (N + 1).");
    s.input("others", "More such matrices.");
    s.schema().max_inputs = OpSchema::kUnlimited;
    s.arg(&CombineTransforms::reverse_order, "reverse_order", false,
          "Applies the last input first.");
  }

  void run(Sample& sample) const {
    write_transforms(sample, [&](Frame frame) {
      Transform result = input_transform(sample, 0, frame);
      for (int i = 1; i < sample.num_inputs(); i++) {
        const Transform next = input_transform(sample, i, frame);
        result = reverse_order ? next.then(result) : result.then(next);
      }
      return result;
    });
  }
};

[[maybe_unused]] const std::array registered_transforms{
    register_op<Chained<TranslationStep>>("transforms__Translation"),
    register_op<Chained<ScaleStep>>("transforms__Scale"),
    register_op<Chained<RotationStep>>("transforms__Rotation"),
    register_op<Chained<ShearStep>>("transforms__Shear"),
    register_op<Chained<CropStep>>("transforms__Crop"),
    register_op<CombineTransforms>("transforms__Combine"),
};

}  // namespace
}  // namespace headrace
