// readers.coco: images with their boxes, labels and masks.
#include <algorithm>
#include <optional>
#include <string>

#include "core/hash.h"
#include "core/pool.h"
#include "core/warning.h"
#include "io/datasets/coco/masks.h"
#include "io/datasets/coco/preprocessed.h"
#include "io/datasets/coco/selection.h"
#include "io/fs/path.h"
#include "kernels/copy/copy.h"
#include "op/op.h"
#include "ops/readers/list_options.h"
#include "ops/readers/whole_file.h"

namespace headrace {
namespace {

namespace coco = io::coco;

struct Selection : coco::Selection {
  static void describe(Schema<Selection>& s) {
    s.arg<std::optional<std::vector<std::string>>>(
        &Selection::images, "images",
        "The images to read, by their \"file_name\", in this order and with any repeats. Names "
        "that the annotations lack are left out, with a warning.");
    s.arg<float>(&Selection::size_threshold, "size_threshold", 0.1f,
                 "Leaves out objects whose box is narrower or lower than this many pixels.");
    s.arg<bool>(&Selection::include_iscrowd, "include_iscrowd", true,
                "Keeps the objects that are marked as crowds.");
    s.arg<bool>(&Selection::skip_empty, "skip_empty", false,
                "Leaves out images that have no object left.");
    s.arg<bool>(&Selection::ltrb, "ltrb", false,
                "Gives boxes as left, top, right and bottom instead of x, y, width and height.");
    s.arg<bool>(&Selection::ratio, "ratio", false,
                "Gives boxes and vertices as fractions of the image's width and height.");
    s.arg<bool>(&Selection::avoid_class_remapping, "avoid_class_remapping", false,
                "Gives category ids as labels. By default, categories are numbered from 1 in the "
                "order that the file lists them.");
  }
};

template <class T>
const View& output_rows(Sample& sample, int output, std::span<const T> rows, const Shape& shape,
                        DType dtype) {
  const View& out = sample.allocate_output(output, shape, dtype);
  std::copy(rows.begin(), rows.end(), out.as<T>());
  return out;
}

struct CocoReader {
  ListOptions options;
  Selection selection;
  std::string file_root, annotations_file, preprocessed, save_folder;
  bool image_ids, polygon_masks, legacy_masks, pixelwise_masks, saves;

  coco::Parts parts;
  coco::DataSet data;

  static void describe(Schema<CocoReader>& s) {
    s.doc(
        "Reads a COCO data set, in order of image id. For an image with M objects it gives:\n\n"
        "- the bytes of the image's file;\n"
        "- boxes, float32 of shape [M, 4], and labels, int32 of shape [M];\n"
        "- with `polygon_masks`: polygons, int32 rows of object, first vertex and end vertex, and "
        "then vertices, float32 rows of x and y;\n"
        "- with `pixelwise_masks`: the label at each pixel, int32 of shape [H, W, 1];\n"
        "- with `image_ids`: the id, int32 of shape [1].");
    s.alias("COCOReader");
    s.types([](Types& t) {
      t.output(0) = EdgeType::bytes();
      t.output(1) = EdgeType::plain(DType::kFloat32, 2);
      t.output(2) = EdgeType::plain(DType::kInt32, 1);
    });
    s.schema().num_outputs = [](const OpSpec& spec) {
      return 3 +
             2 * (argument_or(spec, "polygon_masks", false) || argument_or(spec, "masks", false)) +
             argument_or(spec, "pixelwise_masks", false) + argument_or(spec, "image_ids", false);
    };
    s.required(&CocoReader::file_root, "file_root", "The folder that holds the images.");
    s.arg(&CocoReader::annotations_file, "annotations_file", "", "The JSON file.");
    s.include(&CocoReader::selection);
    s.arg(&CocoReader::image_ids, "image_ids", false, "Adds the image's id as the last output.");
    s.arg(&CocoReader::polygon_masks, "polygon_masks", false,
          "Adds polygons and their vertices. An object with a run-length mask has none.");
    s.arg(&CocoReader::legacy_masks, "masks", false,
          "An old form of `polygon_masks`, in which ranges count coordinates and not vertices.");
    s.arg(&CocoReader::pixelwise_masks, "pixelwise_masks", false,
          "Adds a mask of labels, from both polygons and run lengths. It is 0 where there is no "
          "object, and the highest label where objects overlap.");
    s.arg(&CocoReader::preprocessed, "preprocessed_annotations", "",
          "A folder of saved annotations, to read instead of `annotations_file`. They are as the "
          "arguments of that time picked and converted them.");
    s.arg(&CocoReader::saves, "save_preprocessed_annotations", false,
          "Saves the annotations when the pipeline is built.");
    s.arg(&CocoReader::save_folder, "save_preprocessed_annotations_dir", "",
          "The folder to save them in.");
    s.picks_data({"file_root", "annotations_file", "preprocessed_annotations",
                  "save_preprocessed_annotations", "save_preprocessed_annotations_dir", "images",
                  "size_threshold", "include_iscrowd", "skip_empty", "ltrb", "ratio",
                  "avoid_class_remapping"});
    s.renamed("save_img_ids", "image_ids");
    s.renamed("meta_files_path", "preprocessed_annotations");
    s.renamed("dump_meta_files", "save_preprocessed_annotations");
    s.renamed("dump_meta_files_path", "save_preprocessed_annotations_dir");
    s.include(&CocoReader::options);
    s.init(&CocoReader::init);
  }

  void init(const Node& node) {
    require(polygon_masks + legacy_masks + pixelwise_masks <= 1,
            "only one of `polygon_masks`, `masks` and `pixelwise_masks` can be set");
    require(annotations_file.empty() != preprocessed.empty(),
            "exactly one of `annotations_file` and `preprocessed_annotations` is required");
    require(saves ? !save_folder.empty()
                  : save_folder.empty() || node.has_argument("save_preprocessed_annotations"),
            "`save_preprocessed_annotations` and `save_preprocessed_annotations_dir` go together");
    require(!selection.images || !selection.images->empty(), "`images` is empty");
    parts = {pixelwise_masks                 ? coco::Masks::kPixels
             : polygon_masks || legacy_masks ? coco::Masks::kPolygons
                                             : coco::Masks::kNone,
             image_ids};

    if (preprocessed.empty()) {
      data = coco::read_annotations(annotations_file, parts, selection);
      selection.images.reset();
    } else {
      refuse_selection(node);
      data = coco::load_preprocessed(preprocessed, parts);
    }
    if (saves) coco::save_preprocessed(data, parts, save_folder);
  }

  static void refuse_selection(const Node& node) {
    constexpr const char* kTooLate =
        "`{}` has no effect on `preprocessed_annotations`; give it when they are saved";
    for (const char* name : {"images", "size_threshold", "skip_empty", "ltrb", "ratio"}) {
      require(!node.has_argument(name), kTooLate, name);
    }
    // DALI lets these pass, so working scripts have them.
    for (const char* name : {"include_iscrowd", "avoid_class_remapping"}) {
      if (node.has_argument(name)) warn(fmt::format(kTooLate, name));
    }
  }

  const SamplingOptions& sampling() const { return options.sampling(); }
  int64_t size() const { return data.files.size(); }
  uint64_t fingerprint() const { return data.files.fingerprint(); }
  std::string_view name(int64_t record) const { return data.files.name(record); }
  ClassNames classes() const { return data.classes; }

  uint64_t annotations_hash() const {
    uint64_t hash = hash_bytes(hash_bytes(0, data.boxes.values), data.labels.values);
    hash = hash_bytes(hash, data.labels.counts);
    if (parts.masks == coco::Masks::kPolygons) hash = hash_bytes(hash, data.vertices.values);
    return image_ids ? hash_bytes(hash, data.ids) : hash;
  }

  void load(int64_t record, Sample& sample) const {
    load_whole_file(io::join_path(file_root, name(record)), name(record), sample);
    const int64_t objects = data.labels.counts[record];
    output_rows(sample, 1, data.boxes[record], {objects, 4}, DType::kFloat32);
    output_rows(sample, 2, data.labels[record], {objects}, DType::kInt32);
    if (parts.masks == coco::Masks::kPolygons) load_polygons(record, sample);
    if (parts.masks == coco::Masks::kPixels) load_pixels(record, sample);

    const int outputs = static_cast<int>(sample.node().outputs.size());
    if (image_ids) {
      *sample.allocate_output(outputs - 1, {1}, DType::kInt32).as<int32_t>() = data.ids[record];
    }
    // An error about a box should name the image too.
    for (int i = 1; i < outputs; i++) sample.output(i).source_info = sample.output(0).source_info;
  }

  void load_polygons(int64_t record, Sample& sample) const {
    const int64_t count = data.polygons.counts[record];
    const View polygons = output_rows(sample, 3, data.polygons[record], {count, 3}, DType::kInt32);
    if (legacy_masks) {
      for (coco::Polygon& polygon : std::span(polygons.as<coco::Polygon>(), count)) {
        polygon = {polygon.object, 2 * polygon.begin, 2 * polygon.end};
      }
    }
    output_rows(sample, 4, data.vertices[record], {data.vertices.counts[record], 2},
                DType::kFloat32);
  }

  void load_pixels(int64_t record, Sample& sample) const {
    const int64_t height = data.heights[record], width = data.widths[record];
    const Array<int32_t> columns = scratch<int32_t>(height * width);
    coco::paint_mask(data, record, std::span(columns.data(), height * width));

    const View in{columns.data(), {width, height, 1}, DType::kInt32};
    kernels::CopyParams transpose = kernels::CopyParams::identity(in.shape);
    std::swap(transpose.axes[0], transpose.axes[1]);
    kernels::copy(
        {in, sample.allocate_output(3, {height, width, 1}, DType::kInt32, "HWC"), transpose});
  }
};

const auto registered =
    register_reader_with_classes<AsAnnotatedReader, CocoReader>("readers__COCO");

}  // namespace
}  // namespace headrace
