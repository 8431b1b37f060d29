#include "capi/held_batch.h"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "capi/boundary.h"
#include "capi/placement.h"

namespace headrace::capi {
namespace {

DType element_type(daliDataType_t dtype) {
  require(dtype != DALI_NO_TYPE, "a tensor with data needs a type, got DALI_NO_TYPE");
  if (!is_element_type(static_cast<DType>(dtype))) {
    fail(ErrorKind::kValue, "`dtype` must be a number type or DALI_BOOL, got {}",
         static_cast<int>(dtype));
  }
  return static_cast<DType>(dtype);
}

Layout checked_layout(const char* letters, int rank) {
  const Layout layout(letters == nullptr ? "" : letters);
  if (!layout.empty() && layout.size() != rank) {
    fail(ErrorKind::kValue, "layout \"{}\" does not fit {} axes", layout, rank);
  }
  return layout;
}

void check_counts(const BatchForm& form) {
  if (form.num_samples < 0)
    fail(ErrorKind::kValue, "`num_samples` must not be negative, got {}", form.num_samples);
  if (form.rank < 0 || form.rank > kMaxRank) {
    fail(ErrorKind::kValue, "`ndim` must be from 0 to {}, got {}", kMaxRank, form.rank);
  }
}

void check_sample(const daliTensorDesc_t& sample, int index, const BatchForm& form) {
  if (sample.ndim != form.rank || sample.dtype != form.dtype) {
    fail(ErrorKind::kValue, "sample {} has {} axes and type {}, but the list has {} and {}", index,
         sample.ndim, static_cast<int>(sample.dtype), form.rank, static_cast<int>(form.dtype));
  }
  if (sample.layout != nullptr && form.layout != nullptr &&
      std::string_view(sample.layout) != form.layout) {
    fail(ErrorKind::kValue, "sample {} has layout \"{}\", but the list has \"{}\"", index,
         sample.layout, form.layout);
  }
  if (sample.ndim > 0) not_null(sample.shape, "shape");
}

void pack_into(TensorList& list, std::byte* next, const BufferPtr& owner) {
  for (Tensor& sample : list.samples) {
    sample.data = next;
    sample.owner = owner;
    next += sample.bytes();
  }
}

std::span<std::byte> packed_span(const TensorList& list) {
  if (list.size() == 0 || !list.is_contiguous()) return {};
  return {list.samples[0].as<std::byte>(), list.bytes()};
}

std::vector<int64_t> extents_of(const TensorList& list) {
  std::vector<int64_t> extents;
  extents.reserve(list.samples.size() * list.rank);
  for (const Tensor& sample : list.samples)
    extents.insert(extents.end(), sample.shape.begin(), sample.shape.end());
  return extents;
}

}  // namespace

HeldBatch::HeldBatch(TensorList list, std::optional<gpu::Stream> stream)
    : list_(std::move(list)),
      extents_(extents_of(list_)),
      order_(list_.place, stream),
      room_(packed_span(list_)) {}

void HeldBatch::inherit_from(const HeldBatch& parent) {
  order_.follow(parent.order_);
  is_attached_ = parent.is_attached_;
}

daliTensorDesc_t HeldBatch::describe(int sample) const {
  const Tensor& tensor = item_at(list_.samples, sample, "sample");
  return {list_.rank, extents() + ptrdiff_t{sample} * list_.rank,
          static_cast<daliDataType_t>(list_.dtype), text_or_null(list_.layout), tensor.data};
}

// A list of that form with no memory yet.
TensorList HeldBatch::shaped(const BatchForm& form) const {
  check_counts(form);
  if (form.num_samples > 0 && form.rank > 0) not_null(form.extents, "shape");
  const bool keeps_layout = form.layout == nullptr && form.rank == list_.rank;
  const Layout layout = keeps_layout ? list_.layout : checked_layout(form.layout, form.rank);
  TensorList next{list_.place, element_type(form.dtype), form.rank, layout, {}};

  next.samples.reserve(form.num_samples);
  ptrdiff_t total = 0;
  for (int64_t i = 0; i < form.num_samples; i++) {
    const Shape shape(std::span(form.extents + i * form.rank, form.rank));
    if (__builtin_add_overflow(total, checked_bytes(shape, next.dtype), &total)) {
      fail(ErrorKind::kOutOfMemory, "a batch of {} samples cannot fit in memory", shape);
    }
    next.samples.push_back({{nullptr, shape, next.dtype, layout}, nullptr, nullptr});
  }
  return next;
}

void HeldBatch::replace(TensorList next, std::span<std::byte> room, bool is_attached) {
  extents_ = extents_of(next);
  order_.let_go(list_);
  room_ = room;
  is_attached_ = is_attached;
  std::swap(list_, next);  // the old deleters run last, and find this object in order
}

void HeldBatch::resize(const BatchForm& form) {
  TensorList next = shaped(form);
  for (int i = 0; i < std::min(next.size(), list_.size()); i++)
    next.samples[i].source_info = list_.samples[i].source_info;
  if (next.size() == 0) return replace(std::move(next), {}, false);

  const size_t bytes = next.bytes();
  if (!room_.empty() && bytes <= room_.size()) {
    pack_into(next, room_.data(), list_.samples[0].owner);
    return replace(std::move(next), room_, is_attached_);
  }
  if (is_attached_) {
    place_in_old_samples(next);
    return replace(std::move(next), {}, true);
  }
  const BufferPtr memory = allocate(list_.place, bytes, order_.stream());
  pack_into(next, memory->data(), memory);
  replace(std::move(next), {memory->data(), bytes}, false);
}

void HeldBatch::place_in_old_samples(TensorList& next) const {
  for (int i = 0; i < next.size(); i++) {
    Tensor& sample = next.samples[i];
    require(i < list_.size() && sample.bytes() <= list_.samples[i].bytes(),
            "the new shape does not fit the attached memory; attach more, or resize a new object");
    sample.data = list_.samples[i].data;
    sample.owner = list_.samples[i].owner;
  }
}

void HeldBatch::attach_buffer(const BatchForm& form, void* data, const ptrdiff_t* offsets,
                              const daliDeleter_t& deleter) {
  TensorList next = shaped(form);
  const size_t bytes = next.bytes();
  if (bytes > 0) not_null(data, "data");

  auto* start = static_cast<std::byte*>(data);
  pack_into(next, start, borrow(list_.place, data, bytes, deleter));
  for (int i = 0; i < next.size() && offsets != nullptr && start != nullptr; i++)
    next.samples[i].data = start + offsets[i];
  const std::span<std::byte> room = packed_span(next);
  replace(std::move(next), room, true);
}

void HeldBatch::attach_samples(BatchForm form, const daliTensorDesc_t* samples,
                               const daliDeleter_t* deleters) {
  if (form.num_samples > 0) {
    const daliTensorDesc_t& first = *not_null(samples, "samples");
    if (form.rank == -1) form.rank = first.ndim;
    if (form.dtype == DALI_NO_TYPE) form.dtype = first.dtype;
    if (form.layout == nullptr) form.layout = first.layout;
  }
  check_counts(form);
  if (form.dtype == DALI_NO_TYPE)
    fail(ErrorKind::kValue, "neither `dtype` nor a sample gives a type");

  std::vector<int64_t> extents;
  for (int i = 0; i < form.num_samples; i++) {
    if (form.layout == nullptr) form.layout = samples[i].layout;
    check_sample(samples[i], i, form);
    extents.insert(extents.end(), samples[i].shape, samples[i].shape + form.rank);
  }
  form.extents = extents.data();
  TensorList next = shaped(form);
  for (int i = 0; i < next.size(); i++) {
    if (next.samples[i].bytes() > 0) not_null(samples[i].data, "data");
  }

  for (int i = 0; i < next.size(); i++) {
    Tensor& sample = next.samples[i];
    sample.data = samples[i].data;
    sample.owner = borrow(list_.place, sample.data, sample.bytes(),
                          deleters != nullptr ? deleters[i] : daliDeleter_t{});
  }
  const std::span<std::byte> room = packed_span(next);
  replace(std::move(next), room, true);
}

void HeldBatch::set_layout(const char* layout) {
  list_.layout = checked_layout(layout, list_.rank);
  for (Tensor& sample : list_.samples) sample.layout = list_.layout;
}

void HeldBatch::set_source_info(int sample, const char* source) {
  const bool is_given = source != nullptr && *source != '\0';
  item_at(list_.samples, sample, "sample").source_info =
      is_given ? std::make_shared<const std::string>(source) : nullptr;
}

template <class Copy>
void HeldBatch::read_in_order(Place to_place, std::optional<gpu::Stream> stream, bool synchronize,
                              Copy copy) {
  if (!list_.place.on_gpu() && !to_place.on_gpu()) {
    order_.make_wait(std::nullopt);
    // Queued work may still use a pinned destination.
    if (stream && to_place.is_pinned()) StreamOrder(to_place, stream).make_wait(std::nullopt);
    return copy(nullptr);
  }

  if (!stream) stream = order_.stream();
  const gpu::DeviceScope scope(list_.place.on_gpu() ? list_.place.gpu_id : to_place.gpu_id);
  const gpu::Stream queue = stream.value_or(nullptr);
  order_.make_wait(queue);
  copy(queue);
  if (synchronize || !stream) return gpu::synchronize(queue);
  order_.note_read(queue);
}

void HeldBatch::copy_out(void* to, Place to_place, std::optional<gpu::Stream> stream,
                         bool synchronize) {
  read_in_order(to_place, stream, synchronize,
                [&](gpu::Stream queue) { list_.copy_to(to, to_place, queue); });
}

void HeldBatch::scatter_out(void* const* to, Place to_place, std::optional<gpu::Stream> stream,
                            bool synchronize) {
  read_in_order(to_place, stream, synchronize, [&](gpu::Stream queue) {
    for (int i = 0; i < list_.size(); i++) {
      if (to[i] == nullptr) continue;
      TensorList::of(list_.place, {list_.samples[i]}).copy_to(to[i], to_place, queue);
    }
  });
}

}  // namespace headrace::capi
