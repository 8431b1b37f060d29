// segmentation.select_masks: keeps the polygons of some masks.
#include <algorithm>

#include "op/op.h"

namespace headrace {
namespace {

struct SelectMasks {
  struct Polygon {
    int32_t mask, start, end;
  };

  bool reindex_masks;

  static void describe(Schema<SelectMasks>& s) {
    s.doc(
        "Keeps the polygons of some masks, in the order of `mask_ids`. Returns polygons and "
        "vertices, in the form that `readers.coco` gives them.");
    s.input("mask_ids", "The masks to keep, each once, as int32.");
    s.input("polygons", "An int32 row for each polygon: its mask, its first vertex and its end.");
    s.input("vertices", "A row for each vertex, of any type and length.");
    s.outputs(2);
    s.arg(&SelectMasks::reindex_masks, "reindex_masks", false,
          "Renumbers the masks by their place in `mask_ids`.");
  }

  static void check(const View& ids, const View& polygons, const View& vertices) {
    require(ids.dtype == DType::kInt32 && ids.rank() <= 1,
            "`mask_ids` must be a list of int32, but it is {} of shape {}", ids.dtype, ids.shape);
    require(polygons.dtype == DType::kInt32 && polygons.rank() == 2 && polygons.shape[1] == 3,
            "`polygons` must be int32 of shape Nx3, but it is {} of shape {}", polygons.dtype,
            polygons.shape);
    require(vertices.rank() == 2, "`vertices` must have two axes, but it has shape {}",
            vertices.shape);
  }

  std::vector<Polygon> select(const View& ids, const View& table) const {
    const std::span wanted(ids.as<const int32_t>(), ids.shape.volume());
    std::vector<Polygon> all(table.as<const Polygon>(), table.as<const Polygon>() + table.shape[0]);
    if (!std::ranges::is_sorted(all, {}, &Polygon::mask)) {
      std::ranges::stable_sort(all, {}, &Polygon::mask);
    }

    std::vector<Polygon> selected;
    selected.reserve(all.size());
    std::vector<bool> is_taken(all.size());
    for (int32_t place = 0; place < std::ssize(wanted); place++) {
      const int32_t id = wanted[place];
      const auto first = std::ranges::lower_bound(all, id, {}, &Polygon::mask);
      const std::span parts(first, std::ranges::upper_bound(all, id, {}, &Polygon::mask));
      require(!parts.empty(), "`mask_ids` has {}, but no polygon belongs to that mask", id);
      auto taken = is_taken[first - all.begin()];
      require(!taken, "`mask_ids` has {} more than once", id);
      taken = true;
      for (const Polygon& part : parts) {
        selected.push_back({reindex_masks ? place : id, part.start, part.end});
      }
    }
    return selected;
  }

  void run(Sample& sample) const {
    const Tensor& vertices = sample.input(2);
    check(sample.input(0), sample.input(1), vertices);
    const std::vector<Polygon> selected = select(sample.input(0), sample.input(1));
    int64_t total = 0;
    for (const auto& [mask, start, end] : selected) {
      require(start >= 0 && start <= end && end <= vertices.shape[0],
              "a polygon runs from vertex {} to {}, but there are {}", start, end,
              vertices.shape[0]);
      total += end - start;
    }
    require(total <= INT32_MAX, "int32 cannot number {} vertices", total);

    auto* polygon =
        sample.allocate_output(0, {std::ssize(selected), 3}, DType::kInt32).as<Polygon>();
    char* out = sample.allocate_output(1, {total, vertices.shape[1]}, vertices.dtype).as<char>();
    const size_t row = vertices.shape[1] * size_of(vertices.dtype);
    int32_t next = 0;
    for (const auto& [mask, start, end] : selected) {
      const int32_t count = end - start;
      std::copy_n(vertices.as<const char>() + start * row, count * row, out + next * row);
      *polygon++ = {mask, next, next + count};
      next += count;
    }
  }
};

const auto registered = register_op<SelectMasks>("segmentation__SelectMasks");

}  // namespace
}  // namespace headrace
