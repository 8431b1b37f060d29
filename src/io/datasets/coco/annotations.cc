#include "io/datasets/coco/annotations.h"

#include <limits>
#include <optional>
#include <utility>

#include "core/warning.h"
#include "io/datasets/coco/masks.h"
#include "io/formats/json.h"
#include "io/formats/json_arrays.h"

namespace headrace::io::coco {
namespace {

static_assert(kJsonPadding >= simdjson::SIMDJSON_PADDING);

template <class T>
T present(std::optional<T> value, std::string_view key) {
  if (!value) fail("\"{}\" is missing", key);
  return std::move(*value);
}

double coordinate(json::Value& value) {
  const double number = json::number(value);
  require(std::abs(number) <= std::numeric_limits<float>::max(), "a coordinate is out of range");
  return number;
}

bool read_flag(json::Value& value) {
  return json::type_of(value) == json::Type::boolean ? value.get_bool().value()
                                                     : json::integer(value) != 0;
}

RunLengths read_run_lengths(json::Value& object) {
  RunLengths mask;
  json::for_each_member(object.get_object(), [&](std::string_view key, json::Value& value) {
    if (key == "size") {
      std::vector<int64_t> size;
      json::for_each_element(value,
                             [&](json::Value& each) { size.push_back(json::integer(each)); });
      require(size.size() == 2, "expected 2 numbers, got {}", size.size());
      mask.height = size[0];
      mask.width = size[1];
    } else if (key == "counts" && json::type_of(value) == json::Type::string) {
      mask.runs = decode_runs(json::string(value));
    } else if (key == "counts") {
      json::for_each_element(
          value, [&](json::Value& run) { mask.runs.push_back(checked_run(json::integer(run))); });
    }
  });
  return mask;
}

class Parser {
 public:
  explicit Parser(Masks masks) : masks_(masks) {}

  void add(std::string_view section, std::string_view text) {
    if (section == "annotations") {
      add_object(text);
    } else if (section == "images") {
      add_image(text);
    } else if (section == "categories") {
      add_category(text);
    }
  }

  Annotations finish(const std::string& path) && {
    if (empty_boxes_ > 0) {
      warn(
          fmt::format("\"{}\": {} annotation(s) have an empty \"bbox\", and are left out unless "
                      "`size_threshold` is 0",
                      path, empty_boxes_));
    }
    if (long_boxes_ > 0) {
      warn(
          fmt::format("\"{}\": {} annotation(s) have a fifth number in \"bbox\", which is passed "
                      "over; if it is an angle, the boxes are wrong",
                      path, long_boxes_));
    }
    return std::move(found_);
  }

 private:
  void add_image(std::string_view text) {
    Image image;
    std::optional<int64_t> id;
    json::for_each_member(json_, text, [&](std::string_view key, json::Value& value) {
      if (key == "id") {
        id = json::integer(value);
      } else if (key == "file_name") {
        image.name = json::string(value);
      } else if (key == "height") {
        image.height = json::integer(value);
      } else if (key == "width") {
        image.width = json::integer(value);
      }
    });
    image.id = present(id, "id");
    require(!image.name.empty(), "\"file_name\" is missing");
    found_.images.push_back(std::move(image));
  }

  void add_category(std::string_view text) {
    std::optional<int64_t> id;
    std::string_view name;
    json::for_each_member(json_, text, [&](std::string_view key, json::Value& value) {
      if (key == "id") id = json::integer(value);
      // Reading needs no name, so one that is no string is no error.
      if (key == "name" && value.get_string().get(name) != simdjson::SUCCESS) name = {};
    });
    const int64_t number = present(id, "id");
    found_.categories.push_back(
        {number, name.empty() ? std::to_string(number) : std::string(name)});
  }

  void add_object(std::string_view text) {
    Object object{.first_polygon = found_.polygons.size()};
    std::optional<int64_t> image_id, category_id;
    std::optional<BoundingBox> box;
    json::for_each_member(json_, text, [&](std::string_view key, json::Value& value) {
      if (key == "image_id") {
        image_id = json::integer(value);
      } else if (key == "category_id") {
        category_id = json::integer(value);
      } else if (key == "bbox") {
        box = read_box(value);
      } else if (key == "iscrowd") {
        object.is_crowd = read_flag(value);
      } else if (key == "segmentation" && masks_ != Masks::kNone) {
        add_segmentation(value, object);
      }
    });
    object.image_id = present(image_id, "image_id");
    object.category_id = present(category_id, "category_id");
    object.box = present(box, "bbox");
    object.end_polygon = found_.polygons.size();
    found_.objects.push_back(object);
  }

  BoundingBox read_box(json::Value& list) {
    BoundingBox box{};
    size_t count = 0;
    json::for_each_element(list, [&](json::Value& value) {
      if (count < box.size()) box[count] = static_cast<float>(coordinate(value));
      count++;
    });
    require(count == 0 || count == 4 || count == 5, "expected 4 numbers, got {}", count);
    if (count == 0) empty_boxes_++;
    if (count == 5) long_boxes_++;
    return box;
  }

  void add_segmentation(json::Value& value, Object& object) {
    if (json::type_of(value) != json::Type::object) {
      json::for_each_element(value, [&](json::Value& polygon) { add_polygon(polygon); });
    } else if (masks_ == Masks::kPixels) {
      object.run_lengths = static_cast<int32_t>(found_.run_lengths.size());
      found_.run_lengths.push_back(read_run_lengths(value));
    }
  }

  // Most of a file is these numbers, so their parser is worth inlining.
  [[gnu::flatten]] void add_polygon(json::Value& list) {
    require(json::type_of(list) == json::Type::array, "expected a list of lists of coordinates");
    outline_.clear();
    size_t count = 0;
    float x = 0;
    json::for_each_element(list, [&](json::Value& value) {
      const double exact = coordinate(value);
      const float stored =
          masks_ == Masks::kPixels ? narrow_for_painting(exact) : static_cast<float>(exact);
      if (count++ % 2 == 1) outline_.push_back({x, stored});
      x = stored;
    });
    require(count % 2 == 0, "a polygon has {} coordinates, which is an odd number", count);
    found_.polygons.push_back(outline_);
    found_.num_vertices += outline_.size();
  }

  Masks masks_;
  json::Parser json_;
  std::vector<Vertex> outline_;  // reused, so that a polygon takes one allocation of its exact size
  Annotations found_;
  int64_t empty_boxes_ = 0, long_boxes_ = 0;
};

}  // namespace

Annotations parse_annotations(const std::string& path, Masks masks) {
  Parser parser(masks);
  for_each_array_element(
      path, [&](std::string_view section, std::string_view text) { parser.add(section, text); });
  return std::move(parser).finish(path);
}

}  // namespace headrace::io::coco
