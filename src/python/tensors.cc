// Handles of tensors and batches, and the ways to make them from other libraries' arrays.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include <optional>
#include <utility>

#include "op/string_list.h"
#include "python/exchange.h"
#include "python/gil.h"

namespace headrace::python {
namespace {

nb::tuple to_tuple(const Shape& shape) { return nb::tuple(list_of(shape)); }

Shape to_shape(nb::handle extents) {
  Shape shape;
  for (const nb::handle extent : extents) shape.push_back(nb::cast<int64_t>(extent));
  return shape;
}

std::optional<int> gpu_of(Place place) {
  return place.on_gpu() ? std::optional(place.gpu_id) : std::nullopt;
}

Layout checked_layout(std::string_view letters, int rank) {
  const Layout layout(letters);
  if (!layout.empty() && layout.size() != rank) {
    fail(ErrorKind::kValue, "layout \"{}\" does not fit data of {} axes", layout, rank);
  }
  return layout;
}

PlacedTensor view_as(PlacedTensor tensor, nb::handle extents, int dtype, std::string_view layout) {
  const Shape shape = to_shape(extents);
  const auto type = static_cast<DType>(dtype);
  if (checked_bytes(shape, type) != tensor.bytes()) {
    fail(ErrorKind::kValue, "{} data of shape {} cannot be viewed as {} of shape {}", tensor.dtype,
         tensor.shape, type, shape);
  }
  static_cast<View&>(tensor) = {tensor.data, shape, type, checked_layout(layout, shape.rank())};
  return tensor;
}

TensorList split(const PlacedTensor& whole) {
  require(whole.rank() > 0, "a scalar is not a batch: its first axis must count the samples");
  const Shape shape(std::span(whole.shape.begin() + 1, whole.shape.end()));
  const Layout layout(whole.layout.str().substr(whole.layout.empty() ? 0 : 1));
  TensorList batch{whole.place, whole.dtype, shape.rank(), layout, {}};
  batch.samples.reserve(whole.shape[0]);
  Tensor sample{{whole.data, shape, whole.dtype, layout}, whole.owner, nullptr};
  for (int64_t i = 0; i < whole.shape[0]; i++) {
    batch.samples.push_back(sample);
    sample.data = sample.as<std::byte>() + sample.bytes();
  }
  return batch;
}

// `shapes` is int64, with a row for each sample. They lie back to back from the start of `whole`.
TensorList cut(const PlacedTensor& whole, const PlacedTensor& shapes, std::string_view layout) {
  require(shapes.dtype == DType::kInt64 && shapes.rank() == 2 && !shapes.place.on_gpu(),
          "the shapes must be a table of int64");
  const int64_t count = shapes.shape[0], rank = shapes.shape[1];
  Tensor sample{{whole.data, {}, whole.dtype, checked_layout(layout, static_cast<int>(rank))},
                whole.owner,
                nullptr};
  std::vector<Tensor> samples;
  samples.reserve(count);
  size_t left = whole.bytes();
  for (int64_t i = 0; i < count; i++) {
    sample.shape = Shape(std::span(shapes.as<const int64_t>() + i * rank, rank));
    const size_t bytes = checked_bytes(sample.shape, sample.dtype);
    require(bytes <= left, "the samples are larger than the tensor that holds them");
    samples.push_back(sample);
    sample.data = sample.as<std::byte>() + bytes;
    left -= bytes;
  }
  return TensorList::of(whole.place, std::move(samples));
}

TensorList gather(const nb::list& tensors) {
  std::vector<Tensor> samples;
  samples.reserve(tensors.size());
  Place place;
  for (const nb::handle item : tensors) {
    const auto& tensor = nb::cast<const PlacedTensor&>(item);
    require(samples.empty() || gpu_of(tensor.place) == gpu_of(place),
            "a batch cannot mix samples from different devices");
    place = samples.empty() || tensor.place == place ? tensor.place : Place::host();
    samples.push_back(tensor);
  }
  return TensorList::of(place, std::move(samples));
}

PlacedTensor flatten(const TensorList& batch) {
  require(!batch.samples.empty() && batch.is_contiguous(),
          "only samples that lie back to back can be viewed as one tensor");
  const Tensor& first = batch.samples.front();
  const Shape shape{static_cast<int64_t>(batch.bytes() / size_of(batch.dtype))};
  return {{{first.data, shape, batch.dtype, {}}, first.owner, nullptr}, batch.place};
}

TensorList with_layout(TensorList batch, std::string_view letters) {
  if (batch.dtype == DType::kNone) batch.rank = static_cast<int>(letters.size());
  batch.layout = checked_layout(letters, batch.rank);
  for (Tensor& sample : batch.samples) sample.layout = batch.layout;
  return batch;
}

nb::object decoded(std::string_view text) {
  PyObject* string =
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), nullptr);
  if (string == nullptr) nb::raise_python_error();
  return nb::steal(string);
}

nb::list strings(TensorList batch) {
  if (batch.place.on_gpu()) {
    const WithoutGil unlocked;
    batch = clone(batch, /*to_host=*/true);
  }
  nb::list list;
  for (const Tensor& sample : batch.samples) {
    if (sample.rank() != 2) {
      list.append(decoded({sample.as<const char>(), sample.bytes()}));
      continue;
    }
    nb::list rows;
    for (int64_t row = 0; row < sample.shape[0]; row++)
      rows.append(decoded(string_in(sample, row)));
    list.append(rows);
  }
  return list;
}

PlacedTensor from_gpu_pointer(uintptr_t address, nb::handle extents, nb::handle strides, int dtype,
                              nb::object owner, std::optional<uintptr_t> producer,
                              uintptr_t consumer) {
  StridedArray array{
      reinterpret_cast<void*>(address), to_shape(extents), {}, static_cast<DType>(dtype), {}};
  array.strides = strides.is_none() ? array.shape.strides() : to_shape(strides);
  require(array.strides.rank() == array.shape.rank(), "an array of shape {} has {} strides",
          array.shape, array.strides.rank());
  const bool is_empty = array.shape.volume() == 0;
  const int gpu_id = is_empty ? gpu::current_device() : gpu::device_of(array.data);
  require(gpu_id >= 0, "__cuda_array_interface__ gives address {:#x}, which is on no GPU", address);
  array.place = Place::gpu(gpu_id);
  if (producer) order_streams(gpu_id, to_stream(*producer), to_stream(consumer));
  return adopt(array, to_stream(consumer), [held = owner.release()] { held.dec_ref(); });
}

void bind_tensor(nb::module_& module) {
  using Self = const PlacedTensor&;
  nb::class_<PlacedTensor>(module, "Tensor")
      .def_prop_ro("shape", [](Self self) { return to_tuple(self.shape); })
      .def_prop_ro("dtype", [](Self self) { return static_cast<int>(self.dtype); })
      .def_prop_ro("is_read_only", [](Self self) { return self.owner && self.owner->is_read_only; })
      .def_prop_ro("layout", [](Self self) { return to_text(self.layout.str()); })
      .def_prop_ro("is_text", [](Self self) { return self.is_text; })
      .def_prop_ro("source_info",
                   [](Self self) { return to_text(self.source_info ? *self.source_info : ""); })
      .def_prop_ro("gpu_id", [](Self self) { return gpu_of(self.place); })
      .def_prop_ro("address", [](Self self) { return reinterpret_cast<uintptr_t>(self.data); })
      .def("view_as", view_as)
      .def("split", split)
      .def("cut", cut)
      .def("to_dlpack", to_dlpack)
      .def("used_on", [](Self self, uintptr_t stream) {
        if (self.owner && self.place != Place::host()) self.owner->used_on(to_stream(stream));
      });
}

void bind_batch(nb::module_& module) {
  using Self = const TensorList&;
  nb::class_<TensorList>(module, "Batch")
      .def_static("of", gather)
      .def("__len__", &TensorList::size)
      .def("sample",
           [](Self self, size_t i) {
             return PlacedTensor{self.samples.at(i), self.place};
           })
      .def_prop_ro("shapes",
                   [](Self self) {
                     return list_of(self.samples,
                                    [](const Tensor& sample) { return to_tuple(sample.shape); });
                   })
      .def_prop_ro("dtype", [](Self self) { return static_cast<int>(self.dtype); })
      .def_ro("rank", &TensorList::rank)
      .def_prop_ro("layout", [](Self self) { return to_text(self.layout.str()); })
      .def_prop_ro("gpu_id", [](Self self) { return gpu_of(self.place); })
      .def_prop_ro("is_text", &TensorList::is_text)
      .def("strings", strings)
      .def_prop_ro("is_uniform", &TensorList::is_uniform)
      .def_prop_ro("is_contiguous", &TensorList::is_contiguous)
      .def("as_tensor",
           [](Self self) {
             return PlacedTensor{self.as_tensor(), self.place};
           })
      .def("flattened", flatten)
      .def("with_layout", with_layout)
      .def("used_on",
           [](Self self, uintptr_t stream) {
             if (self.place != Place::host()) self.used_on(to_stream(stream));
           })
      .def(
          "clone",
          [](Self self, bool to_host) {
            const WithoutGil unlocked;
            return clone(self, to_host);
          },
          nb::arg("to_host"))
      .def("copy_to",
           [](Self self, uintptr_t address, bool may_be_gpu, uintptr_t stream, bool wait) {
             const WithoutGil unlocked;
             void* to = reinterpret_cast<void*>(address);
             if (to == nullptr && self.bytes() > 0) fail(ErrorKind::kValue, "the pointer is null");
             const int gpu_id = may_be_gpu ? gpu::device_of(to) : -1;
             copy_out(self, to, gpu_id < 0 ? Place::host() : Place::gpu(gpu_id), to_stream(stream),
                      wait);
           });
}

}  // namespace

void bind_tensors(nb::module_& module) {
  bind_tensor(module);
  bind_batch(module);
  module.attr("BufferExporter") = make_buffer_exporter_class();
  module.def("from_buffer", from_buffer);
  module.def("from_utf8", [](const nb::bytes& bytes) {
    PlacedTensor string = from_buffer(bytes);
    string.is_text = true;
    return string;
  });
  module.def("from_dlpack", [](nb::handle capsule, uintptr_t stream) {
    return from_dlpack(capsule, to_stream(stream));
  });
  module.def("dlpack_is_on_gpu", dlpack_is_on_gpu, nb::arg("capsule").none());
  module.def("from_gpu_pointer", from_gpu_pointer, nb::arg("address"), nb::arg("shape"),
             nb::arg("strides").none(), nb::arg("dtype"), nb::arg("owner"),
             nb::arg("producer").none(), nb::arg("consumer"));
  module.def("wait_for_stream", [](int gpu_id, uintptr_t stream) {
    const WithoutGil unlocked;
    wait_for_stream(gpu_id, to_stream(stream));
  });
}

}  // namespace headrace::python
