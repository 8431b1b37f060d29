// A file is a 32-bit count and that many packed values, in the machine's byte order. A run-length
// mask is its height, width and number of runs in 64 bits each, and then the runs.
#include "io/datasets/coco/preprocessed.h"

#include <cstring>
#include <filesystem>
#include <utility>

#include "core/error.h"
#include "io/datasets/coco/masks.h"
#include "io/formats/lines.h"
#include "io/fs/atomic_write.h"
#include "io/fs/file_system.h"
#include "io/fs/path.h"

namespace headrace::io::coco {
namespace {

// The files that make up a PerImage.
struct Names {
  const char *values, *offsets, *counts;
};
constexpr Names kBoxes{"boxes.dat", "offsets.dat", "counts.dat"};
constexpr Names kLabels{"labels.dat", "offsets.dat", "counts.dat"};
constexpr Names kPolygons{"polygon_data.dat", "polygon_offset.dat", "polygons_count.dat"};
constexpr Names kVertices{"vertices.dat", "vertices_offset.dat", "vertices_count.dat"};
constexpr Names kRunLengths{"masks_rles.dat", "masks_offset.dat", "mask_count.dat"};
constexpr const char *kRunLengthObjects = "masks_rles_idx.dat", *kFileNames = "filenames.dat",
                     *kIds = "original_ids.dat", *kHeights = "heights.dat", *kWidths = "widths.dat";

// Boxes are counted in coordinates.
template <class T>
constexpr size_t kCounted = std::is_same_v<T, BoundingBox> ? 4 : 1;

template <class T>
void append(std::string& bytes, const std::vector<T>& values) {
  bytes.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
}

class Writer {
 public:
  explicit Writer(const std::string& folder) : folder_(folder) {}

  template <class T>
  void write(const char* name, const std::vector<T>& values) const {
    std::string bytes = start(values.size() * kCounted<T>);
    append(bytes, values);
    write_file_atomically(join_path(folder_, name), bytes);
  }

  void write(const char* name, const std::vector<RunLengths>& masks) const {
    std::string bytes = start(masks.size());
    std::vector<int32_t> objects;
    for (const RunLengths& mask : masks) {
      append(bytes, std::vector<int64_t>{mask.height, mask.width, std::ssize(mask.runs)});
      append(bytes, mask.runs);
      objects.push_back(mask.object);
    }
    write_file_atomically(join_path(folder_, name), bytes);
    write(kRunLengthObjects, objects);
  }

  template <class Index, class T>
  void write_lists(const Names& names, const PerImage<T>& lists) const {
    write(names.values, lists.values);
    write(names.offsets, std::vector<Index>(lists.offsets.begin(), lists.offsets.end()));
    write(names.counts, std::vector<Index>(lists.counts.begin(), lists.counts.end()));
  }

  void write_names(const LabelledFiles& files) const {
    std::string lines;
    for (int64_t i = 0; i < files.size(); i++) {
      require(files.name(i).find_first_of("\r\n") == std::string_view::npos,
              "the name \"{}\" has a line break, so it cannot be saved", files.name(i));
      lines.append(files.name(i)) += '\n';
    }
    write_file_atomically(join_path(folder_, kFileNames), lines);
  }

  void remove(std::initializer_list<const char*> names) const {
    for (const char* name : names) {
      const std::string path = join_path(folder_, name);
      std::error_code error;
      std::filesystem::remove(path, error);
      if (error) fail_on_path("remove", path, error.value());
    }
  }

  void remove_lists(const Names& names) const {
    remove({names.values, names.offsets, names.counts});
  }

 private:
  static std::string start(size_t count) {
    require(std::in_range<int32_t>(count), "{} values are too many to save", count);
    std::string bytes;
    append(bytes, std::vector{static_cast<int32_t>(count)});
    return bytes;
  }

  const std::string& folder_;
};

// Takes memory only for values that the file holds.
class Cursor {
 public:
  explicit Cursor(const std::string& path) : path_(path), file_(open_file(path)) {}

  template <class T>
  std::vector<T> take(uint64_t count) {
    require(count <= (file_->size() - at_) / sizeof(T), "\"{}\" is cut short", path_);
    std::vector<T> values(count);
    file_->read(at_, {reinterpret_cast<char*>(values.data()), count * sizeof(T)});
    at_ += count * sizeof(T);
    return values;
  }

  uint32_t take_count() { return take<uint32_t>(1)[0]; }

 private:
  std::string path_;
  std::unique_ptr<File> file_;
  size_t at_ = 0;
};

class Reader {
 public:
  Reader(const std::string& folder, int64_t images) : folder_(folder), images_(images) {}

  template <class T>
  std::vector<T> one_for_each_image(const char* name, std::string_view option) const {
    require(exists(name), "\"{}\" is missing; save the annotations again{}", path(name), option);
    std::vector<T> values = read<T>(name);
    require(std::ssize(values) == images_, "\"{}\" has {} values for {} images", path(name),
            values.size(), images_);
    return values;
  }

  template <class Index, class T>
  void read_lists(const Names& names, PerImage<T>& lists, std::string_view option = "") const {
    const std::vector<Index> offsets = one_for_each_image<Index>(names.offsets, option);
    const std::vector<Index> counts = one_for_each_image<Index>(names.counts, option);
    // DALI leaves out a file that would be empty.
    if (exists(names.values)) lists.values = read<T>(names.values);
    for (int64_t i = 0; i < images_; i++) {
      require(
          offsets[i] >= 0 && counts[i] >= 0 && counts[i] <= std::ssize(lists.values) - offsets[i],
          "\"{}\" lacks the values of image {}", path(names.values), i);
    }
    lists.offsets.assign(offsets.begin(), offsets.end());
    lists.counts.assign(counts.begin(), counts.end());
  }

 private:
  std::string path(const char* name) const { return join_path(folder_, name); }
  bool exists(const char* name) const { return path_exists(path(name)); }

  template <class T>
  std::vector<T> read(const char* name) const {
    Cursor cursor(path(name));
    const uint32_t count = cursor.take_count();
    if constexpr (std::is_same_v<T, RunLengths>) {
      const std::vector<int32_t> objects = read<int32_t>(kRunLengthObjects);
      require(objects.size() == count, "\"{}\" has {} values for {} masks", path(kRunLengthObjects),
              objects.size(), count);
      std::vector<RunLengths> masks;
      for (const int32_t object : objects) {
        const std::vector<int64_t> sizes = cursor.take<int64_t>(3);
        masks.push_back({object, sizes[0], sizes[1], cursor.take<uint32_t>(sizes[2])});
      }
      return masks;
    } else {
      return cursor.take<T>(count / kCounted<T>);
    }
  }

  const std::string& folder_;
  int64_t images_;
};

// What an earlier save left there would pass for a part of this one.
void remove_other_parts(const Writer& writer, const Parts& parts) {
  if (!parts.ids) writer.remove({kIds});
  if (parts.masks == Masks::kPixels) return;
  writer.remove_lists(kRunLengths);
  writer.remove({kRunLengthObjects, kHeights, kWidths});
  if (parts.masks == Masks::kPolygons) return;
  writer.remove_lists(kPolygons);
  writer.remove_lists(kVertices);
}

void check_references(const DataSet& data, int64_t image, Masks masks) {
  const auto is_object = [&](int32_t object) {
    return object >= 0 && object < data.labels.counts[image];
  };
  for (const auto& [object, begin, end] : data.polygons[image]) {
    require(is_object(object) && begin >= 0 && begin <= end && end <= data.vertices.counts[image],
            "a polygon in {} refers to an object or vertex that is not there", kPolygons.values);
  }
  if (masks != Masks::kPixels) return;
  for (const RunLengths& mask : data.run_lengths[image]) {
    require(is_object(mask.object), "{} refers to an object that is not there", kRunLengthObjects);
  }
  check_mask(data, image);
}

}  // namespace

void save_preprocessed(const DataSet& data, const Parts& parts, const std::string& folder) {
  check_writable(folder);
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) fail_on_path("make the folder", folder, error.value());

  const Writer writer(folder);
  remove_other_parts(writer, parts);
  writer.write_names(data.files);
  writer.write(kBoxes.values, data.boxes.values);
  writer.write_lists<int32_t>(kLabels, data.labels);
  if (parts.ids) writer.write(kIds, data.ids);
  if (parts.masks == Masks::kNone) return;
  writer.write_lists<int64_t>(kPolygons, data.polygons);
  writer.write_lists<int64_t>(kVertices, data.vertices);
  if (parts.masks == Masks::kPolygons) return;
  writer.write_lists<int64_t>(kRunLengths, data.run_lengths);
  writer.write(kHeights, data.heights);
  writer.write(kWidths, data.widths);
}

DataSet load_preprocessed(const std::string& folder, const Parts& parts) {
  DataSet data;
  const std::string names = join_path(folder, kFileNames);
  for_each_line(names, [&](std::string_view name) { data.files.add(name, 0); });
  require(data.files.size() > 0, "\"{}\" lists no images", names);

  const Reader reader(folder, data.files.size());
  reader.read_lists<int32_t>(kBoxes, data.boxes);
  reader.read_lists<int32_t>(kLabels, data.labels);
  if (parts.ids) data.ids = reader.one_for_each_image<int32_t>(kIds, " with `image_ids`");
  if (parts.masks == Masks::kNone) return data;

  const char* option =
      parts.masks == Masks::kPixels ? " with `pixelwise_masks`" : " with `polygon_masks`";
  reader.read_lists<int64_t>(kPolygons, data.polygons, option);
  reader.read_lists<int64_t>(kVertices, data.vertices, option);
  if (parts.masks == Masks::kPixels) {
    reader.read_lists<int64_t>(kRunLengths, data.run_lengths, option);
    data.heights = reader.one_for_each_image<int32_t>(kHeights, option);
    data.widths = reader.one_for_each_image<int32_t>(kWidths, option);
  }
  for (int64_t i = 0; i < data.files.size(); i++) {
    try {
      check_references(data, i, parts.masks);
    } catch (const Error& error) {
      fail(error.kind(), "\"{}\": image \"{}\": {}", folder, data.files.name(i), error.what());
    }
  }
  return data;
}

}  // namespace headrace::io::coco
