// Python's buffer protocol, in and out.
#include <array>
#include <memory>
#include <string_view>

#include "python/exchange.h"

namespace headrace::python {
namespace {

// The struct module's codes, in the order of DType.
constexpr std::array kFormats{"B", "H", "I", "L", "b", "h", "i", "l", "e", "f", "d", "?"};
static_assert(sizeof(long) == sizeof(int64_t));

// Integer codes change their size with the prefix, so only their sign is taken from them.
char family(char code) {
  if (std::string_view("BHILQN").find(code) != std::string_view::npos) return 'B';
  if (std::string_view("bhilqn").find(code) != std::string_view::npos) return 'b';
  return code;
}

DType dtype_of(const Py_buffer& view) {
  const std::string_view format = view.format ? view.format : "B";
  std::string_view code = format;
  if (code.starts_with('@') || code.starts_with('=') || code.starts_with('<')) {
    code.remove_prefix(1);
  }
  for (size_t number = 0; code.size() == 1 && number < kFormats.size(); number++) {
    const auto dtype = static_cast<DType>(number);
    if (family(code[0]) == family(kFormats[number][0]) &&
        size_of(dtype) == static_cast<size_t>(view.itemsize)) {
      return dtype;
    }
  }
  fail(ErrorKind::kType,
       "tensors hold little-endian integers, floats and bools, not elements of format \"{}\"",
       format);
}

void release(Py_buffer* view) {
  PyBuffer_Release(view);
  delete view;
}

// For fields of structured arrays and the like, whose elements are not aligned.
PlacedTensor copy_bytewise(Py_buffer& view, const StridedArray& array) {
  const BufferPtr buffer = Pool::for_this_thread().acquire(view.len);
  if (PyBuffer_ToContiguous(buffer->data(), &view, view.len, 'C') != 0) nb::raise_python_error();
  return {{{buffer->data(), array.shape, array.dtype, {}}, buffer, nullptr}, Place::host()};
}

struct Export {
  BufferPtr owner;
  Shape shape, strides;
};

int export_buffer(PyObject* self, Py_buffer* view, int flags) {
  const nb::object handle = nb::steal(PyObject_GetAttrString(self, "_handle"));
  PlacedTensor* tensor = nullptr;
  if (!handle || !nb::try_cast(handle, tensor) || tensor == nullptr || tensor->place.on_gpu() ||
      ((flags & PyBUF_F_CONTIGUOUS) == PyBUF_F_CONTIGUOUS && tensor->rank() > 1)) {
    view->obj = nullptr;
    PyErr_SetString(PyExc_BufferError, "only a row-major tensor in host memory is a buffer");
    return -1;
  }
  if (tensor->place.is_pinned()) tensor->owner->used_on(nullptr);
  const auto bytes = static_cast<Py_ssize_t>(tensor->bytes());
  if (PyBuffer_FillInfo(view, self, tensor->data, bytes,
                        tensor->owner && tensor->owner->is_read_only, flags) != 0)
    return -1;

  auto* exported = new Export{tensor->owner, tensor->shape, tensor->shape.strides()};
  view->internal = exported;
  view->itemsize = static_cast<Py_ssize_t>(size_of(tensor->dtype));
  for (int axis = 0; axis < tensor->rank(); axis++) exported->strides[axis] *= view->itemsize;
  if (view->format) view->format = const_cast<char*>(kFormats[static_cast<int>(tensor->dtype)]);
  if (view->shape) {
    view->ndim = tensor->rank();
    view->shape = &exported->shape[0];
  }
  if (view->strides) view->strides = &exported->strides[0];
  return 0;
}

void end_export(PyObject* /*self*/, Py_buffer* view) {
  delete static_cast<Export*>(view->internal);
}

}  // namespace

PlacedTensor from_buffer(nb::handle object) {
  std::unique_ptr<Py_buffer, decltype(&release)> view(new Py_buffer{}, release);
  if (PyObject_GetBuffer(object.ptr(), view.get(), PyBUF_RECORDS_RO) != 0) nb::raise_python_error();

  StridedArray array{view->buf, Shape(std::span(view->shape, view->ndim)), {}, dtype_of(*view), {}};
  array.strides = array.shape.strides();
  bool aligned = reinterpret_cast<uintptr_t>(view->buf) % view->itemsize == 0;
  for (int axis = 0; view->strides != nullptr && axis < view->ndim; axis++) {
    array.strides[axis] = view->strides[axis] / view->itemsize;
    aligned = aligned && view->strides[axis] % view->itemsize == 0;
  }
  if (!aligned) return copy_bytewise(*view, array);
  const bool is_read_only = view->readonly != 0;
  PlacedTensor tensor = adopt(array, nullptr, [held = view.release()] { release(held); });
  tensor.owner->is_read_only = is_read_only && tensor.data == array.data;
  return tensor;
}

nb::object make_buffer_exporter_class() {
  static PyType_Slot slots[] = {{Py_bf_getbuffer, reinterpret_cast<void*>(export_buffer)},
                                {Py_bf_releasebuffer, reinterpret_cast<void*>(end_export)},
                                {0, nullptr}};
  static PyType_Spec spec{"headrace._native.BufferExporter", sizeof(PyObject), 0,
                          Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
  PyObject* type = PyType_FromSpec(&spec);
  if (type == nullptr) nb::raise_python_error();
  return nb::steal(type);
}

}  // namespace headrace::python
