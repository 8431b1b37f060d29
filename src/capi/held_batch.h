// What a tensor list handle stands for. A tensor handle is the same with exactly one sample.
#pragma once

#include <atomic>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "capi/stream_order.h"
#include "core/tensor_list.h"
#include "dali/dali.h"

namespace headrace::capi {

// The shapes and type of a batch, as a client gave them.
struct BatchForm {
  int num_samples;
  int rank;
  const int64_t* extents;
  daliDataType_t dtype;
  const char* layout;
};

// A method that throws has changed nothing.
class HeldBatch {
 public:
  explicit HeldBatch(TensorList list, std::optional<gpu::Stream> stream = std::nullopt);
  ~HeldBatch() { order_.let_go(list_); }

  // These return the new count; at zero the caller deletes the object.
  int add_reference() { return ++references_; }
  int drop_reference() { return --references_; }
  int references() const { return references_; }

  const TensorList& list() const { return list_; }
  const int64_t* extents() const { return extents_.data(); }  // of all samples
  daliTensorDesc_t describe(int sample) const;
  StreamOrder& order() { return order_; }

  void resize(const BatchForm& form);
  void attach_buffer(const BatchForm& form, void* data, const ptrdiff_t* offsets,
                     const daliDeleter_t& deleter);
  void attach_samples(BatchForm form, const daliTensorDesc_t* samples,
                      const daliDeleter_t* deleters);

  // Null clears these, as "" does.
  void set_layout(const char* layout);
  void set_source_info(int sample, const char* source);

  void copy_out(void* to, Place to_place, std::optional<gpu::Stream> stream, bool synchronize);

  // The same with a place for each sample. One whose place is null is left out.
  void scatter_out(void* const* to, Place to_place, std::optional<gpu::Stream> stream,
                   bool synchronize);

  // Of a view that shares `parent`'s memory.
  void inherit_from(const HeldBatch& parent);

 private:
  template <class Copy>
  void read_in_order(Place to_place, std::optional<gpu::Stream> stream, bool synchronize,
                     Copy copy);

  TensorList shaped(const BatchForm& form) const;
  void place_in_old_samples(TensorList& next) const;
  void replace(TensorList next, std::span<std::byte> room, bool is_attached);

  std::atomic<int> references_ = 1;
  TensorList list_;
  std::vector<int64_t> extents_;
  StreamOrder order_;
  std::span<std::byte> room_;  // where `resize` can put packed samples; empty if they are scattered
  bool is_attached_ = false;
};

// Null for no text, as the C API has it.
inline const char* text_or_null(const Layout& layout) {
  return layout.empty() ? nullptr : layout.c_str();
}

}  // namespace headrace::capi

struct _DALITensorList final : headrace::capi::HeldBatch {
  static constexpr const char* kName = "tensor list";
  using HeldBatch::HeldBatch;
};

struct _DALITensor final : headrace::capi::HeldBatch {
  static constexpr const char* kName = "tensor";
  using HeldBatch::HeldBatch;
};
