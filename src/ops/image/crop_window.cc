#include "ops/image/crop_window.h"

#include <array>
#include <cmath>

#include "ops/tensor/out_of_bounds.h"

namespace headrace {

void CropWindow::describe(Schema<CropWindow>& s) {
  s.arg(&CropWindow::crop_, "crop",
        "Size of the window: (height, width) or (depth, height, width). Zero keeps a whole axis.");
  s.arg(&CropWindow::width_, "crop_w", 0, "Width of the window, in place of `crop`.");
  s.arg(&CropWindow::height_, "crop_h", 0, "Height of the window, in place of `crop`.");
  s.arg(&CropWindow::depth_, "crop_d", 0,
        "Depth of the window in a volume, or its number of frames in a video.");
  s.arg(&CropWindow::x_, "crop_pos_x", 0.5f, "Places the window from left (0) to right (1).");
  s.arg(&CropWindow::y_, "crop_pos_y", 0.5f, "Places the window from top (0) to bottom (1).");
  s.arg(&CropWindow::z_, "crop_pos_z", 0.5f, "Places the window from front (0) to back (1).");
  s.arg(&CropWindow::rounding_, "rounding", "round",
        "How the window's start becomes whole: \"round\" (halves go away from zero), "
        "\"truncate\", or \"even\" (halves go to the even number, as in torchvision's CenterCrop; "
        "DALI lacks it).");
  s.init(&CropWindow::init);
}

void CropWindow::describe_input(SchemaBase& s) {
  s.input("input", "Images, videos or volumes.")
      .layouts("HWC", "CHW", "DHWC", "CDHW", "FHWC", "FCHW", "CFHW", "FDHWC", "FCDHW", "CFDHW");
}

void CropWindow::init(const Node& /*node*/) {
  if (crop_.given() && (depth_.given() || height_.given() || width_.given())) {
    fail(ErrorKind::kValue, "give either `crop` or `crop_d`, `crop_h` and `crop_w`, not both");
  }
  if (rounding_ == "round") {
    round_ = std::round;
  } else if (rounding_ == "truncate") {
    round_ = std::trunc;
  } else if (rounding_ == "even") {
    round_ = std::rint;
  } else {
    fail(ErrorKind::kValue, R"(`rounding` is "{}", and must be "round", "truncate" or "even")",
         rounding_);
  }
}

Box CropWindow::operator()(const Sample& sample, const Shape& shape, Layout layout) const {
  std::array<float, 3> size{depth_(sample), height_(sample), width_(sample)};
  if (crop_.given()) {
    const std::vector<float> crop = crop_(sample);
    require(crop.size() == 2 || crop.size() == 3, "`crop` must have 2 or 3 values, and has {}",
            crop.size());
    std::copy_backward(crop.begin(), crop.end(), size.end());
  }

  Box window{Shape::filled(shape.rank(), 0), shape};
  const auto place = [&](int axis, float wanted, float position, char name) {
    const int64_t extent = to_coordinate(wanted, "the size of the crop");
    if (axis < 0 || extent <= 0) return;
    require(position >= 0 && position <= 1, "`crop_pos_{}` is {}, and must be between 0 and 1",
            name, position);
    const double start = double{position} * static_cast<double>(shape[axis] - extent);
    window.start[axis] = static_cast<int64_t>(round_(start));
    window.extent[axis] = extent;
  };
  place(layout.find(layout.contains('D') ? 'D' : 'F'), size[0], z_(sample), 'z');
  place(layout.find('H'), size[1], y_(sample), 'y');
  place(layout.find('W'), size[2], x_(sample), 'x');
  return window;
}

}  // namespace headrace
