#include "kernels/copy/convert.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/convert.h"

namespace headrace::kernels {
namespace {

template <class In, class Out>
void cast_loop(const void* in, void* out, int64_t count, const Affine& /*affine*/) {
  for (int64_t i = 0; i < count; i++) {
    static_cast<Out*>(out)[i] = convert<Out>(static_cast<const In*>(in)[i]);
  }
}

template <class In>
void scale_loop(const void* in, void* out, int64_t count, const Affine& affine) {
  for (int64_t i = 0; i < count; i++) {
    const int64_t k = affine.per_element ? i : 0;
    static_cast<float*>(out)[i] =
        std::fma(convert<float>(static_cast<const In*>(in)[i]), affine.scale[k], affine.shift[k]);
  }
}

ConvertLoop find_cast_loop(DType in, DType out) {
  return visit_dtype(in, [out]<class In>(In) {
    return visit_dtype(out, []<class Out>(Out) -> ConvertLoop { return cast_loop<In, Out>; });
  });
}

ConvertLoop find_scale_loop(DType in) {
  return visit_dtype(in, []<class In>(In) -> ConvertLoop { return scale_loop<In>; });
}

// Whether a cast gives the same result by way of float. Large integers do if they will saturate.
bool may_pass_through_float(DType in, DType out) {
  return size_of(in) <= 2 || in == DType::kFloat32 || out == DType::kFloat32 ||
         (is_integer(in) && size_of(out) <= 2);
}

}  // namespace

Converter::Converter(DType in, DType out, bool scales)
    : in_size_(size_of(in)), out_size_(size_of(out)) {
  if (scales || may_pass_through_float(in, out)) {
    first_ = find_vector_loop(in, out);
    if (first_ != nullptr) return;
    first_ = find_vector_loop(in, DType::kFloat32);
    second_ = find_vector_loop(DType::kFloat32, out);
  }
  if (scales) {
    if (first_ == nullptr) first_ = find_scale_loop(in);
    if (second_ == nullptr) second_ = find_cast_loop(DType::kFloat32, out);
  } else if (first_ == nullptr || second_ == nullptr) {
    first_ = find_cast_loop(in, out);
    second_ = nullptr;
  }
}

void Converter::operator()(const uint8_t* in, uint8_t* out, int64_t count, Affine affine) const {
  if (second_ == nullptr) return first_(in, out, count, affine);
  alignas(64) std::array<float, 1024> floats;
  for (int64_t done = 0, part = 0; done < count; done += part) {
    part = std::min(count - done, std::ssize(floats));
    first_(in + done * in_size_, floats.data(), part, affine);
    second_(floats.data(), out + done * out_size_, part, {});
    if (affine.per_element) affine = {affine.scale + part, affine.shift + part, true};
  }
}

}  // namespace headrace::kernels
