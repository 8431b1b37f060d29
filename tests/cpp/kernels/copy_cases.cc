#include "kernels/copy_cases.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "core/convert.h"

namespace headrace::kernels {
namespace {

float pick(const std::vector<float>& values, int64_t channel, float fallback) {
  return values.empty() ? fallback : values.at(values.size() > 1 ? channel : 0);
}

template <class T>
T element(const uint8_t* data, int64_t index) {
  T value;
  std::memcpy(&value, data + index * sizeof(T), sizeof(T));
  return value;
}

double number(const uint8_t* data, int64_t index, DType dtype) {
  return visit_dtype(dtype, [&]<class T>(T) { return convert<double>(element<T>(data, index)); });
}

template <class T>
void put(T value, uint8_t* out, DType dtype) {
  visit_dtype(dtype, [&]<class Out>(Out) {
    const Out converted = convert<Out>(value);
    std::memcpy(out, &converted, sizeof converted);
  });
}

}  // namespace

std::vector<uint8_t> CopyCase::expected() const {
  std::vector<uint8_t> output(out_bytes());
  const Shape strides = in_shape.strides();
  for (int64_t flat = 0; flat < out_shape.volume(); flat++) {
    int64_t rest = flat, source = 0, channel = 0;
    bool inside = true;
    for (int k = out_shape.rank() - 1; k >= 0; rest /= out_shape[k--]) {
      const CopyAxis& axis = params.axes[k];
      const int64_t i = rest % out_shape[k];
      inside = inside && i >= axis.begin && i < axis.end;
      source += (axis.start + i * axis.step) * strides[axis.source];
      if (k == params.channel_axis) channel = i;
    }
    uint8_t* out = &output[flat * size_of(out_dtype)];
    if (!inside) {
      put(pick(params.fill, channel, 0), out, out_dtype);
      continue;
    }
    visit_dtype(in_dtype, [&]<class In>(In) {
      const In value = element<In>(input.data(), source);
      if (params.scale.empty() && params.shift.empty()) return put(value, out, out_dtype);
      put(std::fma(convert<float>(value), pick(params.scale, channel, 1),
                   pick(params.shift, channel, 0)),
          out, out_dtype);
    });
  }
  return output;
}

testing::AssertionResult CopyCase::gives(const uint8_t* output) const {
  const std::vector<uint8_t> wanted = expected();
  if (std::equal(wanted.begin(), wanted.end(), output)) return testing::AssertionSuccess();
  const size_t size = size_of(out_dtype);
  for (int64_t i = 0; i < out_shape.volume(); i++) {
    const double got = number(output, i, out_dtype), right = number(wanted.data(), i, out_dtype);
    if (std::memcmp(output + i * size, &wanted[i * size], size) != 0 &&
        !(std::isnan(got) && std::isnan(right))) {
      return testing::AssertionFailure()
             << fmt::format("{} {} to {} {}: element {} is {}, not {}", in_shape, in_dtype,
                            out_shape, out_dtype, i, got, right);
    }
  }
  return testing::AssertionSuccess();
}

int64_t CopyCases::between(int64_t low, int64_t high) {
  return low + static_cast<int64_t>(random_() % (high - low + 1));
}

DType CopyCases::dtype() { return static_cast<DType>(between(0, static_cast<int>(DType::kBool))); }

Shape CopyCases::shape(int rank) {
  Shape shape = Shape::filled(rank, 1);
  std::vector<int> order(rank);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), random_);
  for (const int axis : order) {
    const int64_t room = std::max<int64_t>(2, 6000 / shape.volume());
    shape[axis] = between(1, std::min<int64_t>(room, between(0, 2) == 0 ? 4 : 150));
  }
  if (rank > 0 && between(0, 30) == 0) shape[order[0]] = 0;
  return shape;
}

std::vector<uint8_t> CopyCases::data(const Shape& shape, DType dtype) {
  constexpr double kEdges[] = {-0.0,    0.49999997, -0.49999997, 8388607.5, 65504,
                               65520,   6e-8,       0x1p31,      -0x1p31,   0x1p32,
                               0x1p63,  -0x1p63,    0x1p64,      32767.5,   -32768.5,
                               65535.5, INFINITY,   -INFINITY,   NAN};
  const size_t size = size_of(dtype);
  std::vector<uint8_t> bytes(shape.volume() * size);
  for (size_t at = 0; at < bytes.size(); at += size) {
    const uint64_t bits = random_(), choice = bits >> 61;
    if (dtype == DType::kBool) {
      bytes[at] = bits & 1;
    } else if (choice == 0) {
      put(kEdges[bits % std::size(kEdges)], &bytes[at], dtype);
    } else if (choice < 4 && size > 1) {
      put(static_cast<double>(bits % 2400) / 4 - 300, &bytes[at], dtype);
    } else {
      std::memcpy(&bytes[at], &bits, size);
    }
  }
  return bytes;
}

CopyCase CopyCases::geometry(const Shape& shape, bool may_pad) {
  CopyCase copy{shape};
  std::vector<int> order(shape.rank());
  std::iota(order.begin(), order.end(), 0);
  if (between(0, 1) == 0) std::shuffle(order.begin(), order.end(), random_);
  const bool pads = may_pad && between(0, 2) == 0;

  for (const int source : order) {
    const int64_t size = shape[source];
    CopyAxis axis{source, 0, 1, 0, size};
    if (size > 0 && between(0, 2) == 0) {
      axis.start = between(0, size / 3);
      axis.step = between(0, 2) == 0 ? between(0, 3) : 1;
      const int64_t most = (size - 1 - axis.start) / std::max<int64_t>(axis.step, 1) + 1;
      axis.end = between(0, 40) == 0 ? 0 : between((most + 1) / 2, most);
    }
    int64_t extent = axis.end;
    if (pads && between(0, shape.rank() / 2) == 0) {
      const int64_t before = between(0, 2);
      axis = {source, axis.start - before * axis.step, axis.step, before, before + axis.end};
      extent = axis.end + between(0, 2);
    }
    if (between(0, 3) == 0) axis.reverse(extent);
    copy.params.axes[copy.out_shape.rank()] = axis;
    copy.out_shape.push_back(extent);
  }
  return copy;
}

void CopyCases::add_values(CopyCase& copy, bool scales) {
  const int rank = copy.out_shape.rank();
  copy.params.channel_axis =
      static_cast<int>(between(0, 1) == 0 ? rank - 1 : between(-1, rank - 1));
  const int64_t channels =
      copy.params.channel_axis < 0 ? 1 : copy.out_shape[copy.params.channel_axis];
  const auto values = [&](float unit) {
    const int64_t count = between(0, 3);
    std::vector<float> list(count < 2 ? count : channels);
    for (float& value : list) value = static_cast<float>(between(-300, 300)) * unit;
    return list;
  };
  copy.params.fill = values(0.5f);
  if (scales) {
    copy.params.scale = values(0.013f);
    copy.params.shift = values(0.37f);
  }
}

CopyCase CopyCases::any(int rank, DType in, DType out, bool scales) {
  CopyCase copy = geometry(shape(rank), true);
  copy.in_dtype = in;
  copy.out_dtype = out;
  copy.input = data(copy.in_shape, in);
  add_values(copy, scales);
  return copy;
}

}  // namespace headrace::kernels
