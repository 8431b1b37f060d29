// segmentation.random_object_bbox: the bounds of a random connected object in a mask.
#include <algorithm>

#include "core/convert.h"
#include "kernels/boxes/mask_objects.h"
#include "op/op.h"
#include "ops/segmentation/mask_classes.h"

namespace headrace {
namespace {

using kernels::LabelRun;
using kernels::MaskObject;

struct RandomObjectBBox {
  using Self = RandomObjectBBox;

  MaskClasses classes;
  PerSample<float> foreground_prob;
  PerSample<std::vector<int>> threshold;
  std::optional<int> k_largest;
  std::string format;
  bool ignore_class, output_class;

  static void describe(Schema<Self>& s) {
    s.doc(
        "Gives the bounds of a random object in a mask, as int32.\n\n"
        "An object is a set of pixels that have one label and are joined by their faces. A class "
        "is drawn first, then one of its objects. If no object qualifies, the bounds are the whole "
        "mask's.");
    s.random();
    s.input("input", "Masks of integers or bools, of any rank.");
    s.include(&Self::classes);
    s.arg(&Self::foreground_prob, "foreground_prob", 1.0f,
          "The chance of looking for an object. Otherwise the bounds are the whole mask's.");
    s.arg(&Self::threshold, "threshold", "The least extent of an object's bounds along each axis.");
    s.arg(&Self::k_largest, "k_largest", "Picks among this many objects with the largest bounds.");
    s.arg(&Self::ignore_class, "ignore_class", false,
          "Picks among the objects of all classes at once. It excludes `classes`, `class_weights` "
          "and `output_class`.");
    s.arg(&Self::format, "format", "anchor_shape",
          "\"anchor_shape\" and \"start_end\" give two outputs, and \"box\" gives the start and "
          "the end in one.");
    s.arg(&Self::output_class, "output_class", false,
          "Adds a last output: the object's label, or the background's.");
    s.hint("cache_objects", false, "No effect: finding objects costs about as much as a hash.");
    s.schema().num_outputs = [](const OpSpec& spec) {
      const auto is = [&](const char* name, const ArgValue& value) {
        const auto given = spec.arguments.find(name);
        return given != spec.arguments.end() && given->second == value;
      };
      return (is("format", std::string("box")) ? 1 : 2) + (is("output_class", true) ? 1 : 0);
    };
    s.init(&RandomObjectBBox::init);
  }

  void init(const Node& /*node*/) const {
    require(format == "anchor_shape" || format == "start_end" || format == "box",
            "`format` must be \"anchor_shape\", \"start_end\" or \"box\", but it is \"{}\"",
            format);
    require(!ignore_class || !(classes.are_listed() || output_class),
            "`ignore_class` cannot be given with `classes`, `class_weights` or `output_class`");
    require(k_largest.value_or(1) > 0, "`k_largest` must be positive, but it is {}",
            k_largest.value_or(1));
  }

  std::vector<int> least_extents(const Sample& sample, int rank) const {
    std::vector<int> least = threshold.given() ? threshold(sample) : std::vector{0};
    if (least.size() == 1) least.resize(rank, int{least[0]});
    require(std::ssize(least) == rank, "`threshold` has {} extents, but the mask has {} axes",
            least.size(), rank);
    return least;
  }

  std::optional<MaskObject> pick(std::span<const LabelRun> runs, const Shape& shape,
                                 const std::vector<int>& least, Random& random) const {
    std::vector<MaskObject> objects = kernels::find_objects(runs, shape);
    std::vector<std::pair<int64_t, size_t>> ranked;  // by falling volume, then by place
    for (size_t i = 0; i < objects.size(); i++) {
      int64_t volume = 1;
      for (int axis = 0; axis < shape.rank(); axis++) {
        const int extent = objects[i].end[axis] - objects[i].start[axis];
        volume *= extent >= least[axis] ? extent : 0;
      }
      if (volume > 0) ranked.emplace_back(-volume, i);
    }
    if (ranked.empty()) return std::nullopt;

    const int64_t count = std::min<int64_t>(std::ssize(ranked), k_largest.value_or(INT32_MAX));
    const auto chosen = ranked.begin() + static_cast<int64_t>(random.below(count));
    if (count < std::ssize(ranked)) std::ranges::nth_element(ranked, chosen);
    return objects[chosen->second];
  }

  // Sets `label` if it finds an object of a certain class.
  std::optional<MaskObject> find(const View& mask, ClassDraw draw, const std::vector<int>& least,
                                 Random& random, int64_t& label) const {
    const std::vector<LabelRun> runs = kernels::find_runs(mask, draw.background);
    if (ignore_class) return pick(runs, mask.shape, least, random);

    std::map<int64_t, std::vector<LabelRun>> by_label;
    for (const LabelRun& run : runs) by_label[run.label].push_back(run);
    if (!draw.is_listed) {
      for (const auto& entry : by_label) draw.labels.push_back(entry.first);
    }
    while (const auto drawn = draw.next(random)) {
      if (const auto object = pick(by_label[*drawn], mask.shape, least, random)) {
        label = *drawn;
        return object;
      }
    }
    return std::nullopt;
  }

  void write(Sample& sample, MaskObject object, int64_t label) const {
    const int64_t rank = sample.input(0).rank();
    int output = 0;
    const auto next = [&](const Shape& shape) {
      return sample.allocate_output(output++, shape, DType::kInt32).as<int32_t>();
    };
    int32_t* first = next({format == "box" ? 2 * rank : rank});
    int32_t* second = format == "box" ? first + rank : next({rank});
    for (int axis = 0; axis < rank; axis++) {
      first[axis] = object.start[axis];
      second[axis] = object.end[axis] - (format == "anchor_shape" ? object.start[axis] : 0);
    }
    if (output_class) *next({}) = convert<int32_t>(label);
  }

  void run(Sample& sample) const {
    const Tensor& mask = sample.input(0);
    require(!is_floating(mask.dtype), "the mask must hold integers, but it holds {}", mask.dtype);
    require(mask.rank() > 0, "the mask must have an axis, but it is a scalar");
    MaskObject object{};
    for (int axis = 0; axis < mask.rank(); axis++) {
      require(mask.shape[axis] <= INT32_MAX, "int32 cannot hold the mask's shape, {}", mask.shape);
      object.end[axis] = static_cast<int32_t>(mask.shape[axis]);
    }
    const float chance = foreground_prob(sample);
    require(chance >= 0 && chance <= 1, "`foreground_prob` must be from 0 to 1, but it is {}",
            chance);
    const ClassDraw draw = classes(sample);
    const std::vector<int> least = least_extents(sample, mask.rank());

    int64_t label = draw.background;
    Random random = sample.random();
    if (random.unit_float() < chance) {
      object = find(mask, draw, least, random, label).value_or(object);
    }
    write(sample, object, label);
  }
};

const auto registered = register_op<RandomObjectBBox>("segmentation__RandomObjectBBox");

}  // namespace
}  // namespace headrace
