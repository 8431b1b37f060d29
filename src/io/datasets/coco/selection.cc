#include "io/datasets/coco/selection.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "core/error.h"
#include "core/warning.h"
#include "io/datasets/coco/annotations.h"
#include "io/datasets/coco/masks.h"
#include "io/fs/about_file.h"

namespace headrace::io::coco {
namespace {

int32_t narrow(int64_t value, std::string_view what) {
  require(std::in_range<int32_t>(value), "{} {} does not fit in 32 bits", what, value);
  return static_cast<int32_t>(value);
}

class Builder {
 public:
  Builder(Annotations found, const Parts& parts, const Selection& selection)
      : found_(std::move(found)), parts_(parts), selection_(selection) {}

  DataSet build(const std::string& path) && {
    require(!found_.images.empty(), "it lists no \"images\"");
    std::sort(found_.images.begin(), found_.images.end(),
              [](const Image& a, const Image& b) { return a.id < b.id; });
    int32_t label = 1;
    for (const auto& [id, name] : found_.categories) {
      data_.classes.try_emplace(selection_.avoid_class_remapping ? id : label, name);
      labels_.try_emplace(id, label++);
    }
    const std::vector<std::vector<const Object*>> objects = objects_by_image(path);

    data_.vertices.values.reserve(found_.num_vertices);
    for (const size_t i : chosen_images()) {
      if (selection_.skip_empty && objects[i].empty()) continue;
      const Image& image = found_.images[i];
      try {
        add_image(image, objects[i]);
      } catch (const Error& error) {
        fail(error.kind(), "image {} (\"{}\"): {}", image.id, image.name, error.what());
      }
    }
    require(data_.files.size() > 0, "`skip_empty` leaves no image");
    return std::move(data_);
  }

 private:
  std::vector<std::vector<const Object*>> objects_by_image(const std::string& path) const {
    std::unordered_map<int64_t, size_t> places(found_.images.size());
    for (const Image& image : found_.images) {
      require(places.try_emplace(image.id, places.size()).second, "two images have the id {}",
              image.id);
    }
    std::vector<std::vector<const Object*>> objects(places.size());
    int64_t strays = 0, stray_id = 0;
    for (const Object& object : found_.objects) {
      const auto place = places.find(object.image_id);
      if (place == places.end()) {
        if (strays++ == 0) stray_id = object.image_id;
      } else if (is_wanted(object)) {
        objects[place->second].push_back(&object);
      }
    }
    // Not an error, since a subset is often made by shortening only the list of images.
    if (strays > 0) {
      warn(
          fmt::format("\"{}\": left out {} annotation(s) of images that it does not list, such as "
                      "image {}",
                      path, strays, stray_id));
    }
    return objects;
  }

  bool is_wanted(const Object& object) const {
    return std::min(object.box[2], object.box[3]) >= selection_.size_threshold &&
           (selection_.include_iscrowd || !object.is_crowd);
  }

  std::vector<size_t> chosen_images() const {
    std::vector<size_t> chosen;
    if (!selection_.images) {
      chosen.resize(found_.images.size());
      std::iota(chosen.begin(), chosen.end(), 0);
      return chosen;
    }
    std::unordered_map<std::string_view, size_t> places(found_.images.size());
    for (size_t i = 0; i < found_.images.size(); i++) places.try_emplace(found_.images[i].name, i);
    std::vector<std::string_view> unknown;
    for (const std::string& name : *selection_.images) {
      const auto place = places.find(name);
      if (place == places.end()) {
        unknown.push_back(name);
      } else {
        chosen.push_back(place->second);
      }
    }
    if (unknown.empty()) return chosen;
    const auto cause =
        fmt::format("no image has the \"file_name\" \"{}\", which `images` lists", unknown[0]);
    require(!chosen.empty(), "{}", cause);
    warn(fmt::format("readers.coco: {}; {} such name(s) are left out", cause, unknown.size()));
    return chosen;
  }

  void add_image(const Image& image, std::span<const Object* const> objects) {
    const bool paints = parts_.masks == Masks::kPixels;
    require((image.height > 0 && image.width > 0) || !(paints || selection_.ratio),
            "`ratio` and `pixelwise_masks` need its \"height\" and \"width\"");
    const Vertex size =
        selection_.ratio ? Vertex{static_cast<float>(image.width), static_cast<float>(image.height)}
                         : Vertex{1, 1};

    data_.files.add(image.name, 0);
    if (parts_.ids) data_.ids.push_back(narrow(image.id, "the id"));
    data_.boxes.begin_image();
    data_.labels.begin_image();
    for (const Object* object : objects) {
      data_.boxes.add(converted(object->box, size));
      data_.labels.add(label_of(object->category_id));
    }
    if (parts_.masks != Masks::kNone) add_polygons(objects);
    if (parts_.masks == Masks::kPolygons && selection_.ratio) {
      for (Vertex& vertex : std::span(data_.vertices.values).last(data_.vertices.counts.back())) {
        vertex = {vertex.x / size.x, vertex.y / size.y};
      }
    }
    if (paints) add_pixel_masks(image, objects);
  }

  BoundingBox converted(BoundingBox box, Vertex size) const {
    if (selection_.ltrb) box = {box[0], box[1], box[0] + box[2], box[1] + box[3]};
    return {box[0] / size.x, box[1] / size.y, box[2] / size.x, box[3] / size.y};
  }

  int32_t label_of(int64_t category_id) const {
    if (selection_.avoid_class_remapping) return narrow(category_id, "the category");
    const auto label = labels_.find(category_id);
    require(label != labels_.end(),
            "category {} is not in \"categories\"; list it, or set `avoid_class_remapping`",
            category_id);
    return label->second;
  }

  void add_polygons(std::span<const Object* const> objects) {
    data_.polygons.begin_image();
    data_.vertices.begin_image();
    const auto count = [&] { return narrow(data_.vertices.counts.back(), "the vertex count"); };
    for (int32_t i = 0; i < std::ssize(objects); i++) {
      for (size_t p = objects[i]->first_polygon; p < objects[i]->end_polygon; p++) {
        const int32_t begin = count();
        data_.vertices.add(found_.polygons[p]);
        data_.polygons.add(Polygon{i, begin, count()});
      }
    }
  }

  void add_pixel_masks(const Image& image, std::span<const Object* const> objects) {
    data_.heights.push_back(narrow(image.height, "the height"));
    data_.widths.push_back(narrow(image.width, "the width"));
    data_.run_lengths.begin_image();
    for (int32_t i = 0; i < std::ssize(objects); i++) {
      if (objects[i]->run_lengths < 0) continue;
      data_.run_lengths.add(found_.run_lengths[objects[i]->run_lengths]);
      data_.run_lengths.values.back().object = i;
    }
    check_mask(data_, data_.files.size() - 1);
  }

  Annotations found_;
  const Parts& parts_;
  const Selection& selection_;
  std::unordered_map<int64_t, int32_t> labels_;  // by category id
  DataSet data_;
};

}  // namespace

DataSet read_annotations(const std::string& path, const Parts& parts, const Selection& selection) {
  Builder builder(parse_annotations(path, parts.masks), parts, selection);
  return about_file(path, [&] { return std::move(builder).build(path); });
}

}  // namespace headrace::io::coco
