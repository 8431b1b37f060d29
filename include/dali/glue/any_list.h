// All of TensorList that does not name its backend, so that it is compiled only once.
#pragma once

#include <string>
#include <vector>

#include "dali/glue/storage.h"

namespace dali {
inline namespace HEADRACE_HEADERS {
namespace glue {

class AnyList : public Storage {
 public:
  int num_samples() const { return static_cast<int>(samples_.size()); }
  int sample_dim() const { return shape_.sample_dim(); }
  const TensorListShape<>& shape() const { return shape_; }
  const TensorShape<>& tensor_shape(int i) const { return at(i).shape; }
  span<const int64_t> tensor_shape_span(int i) const { return shape_.tensor_shape_span(i); }
  int64_t _num_elements() const { return shape_.num_elements(); }
  size_t nbytes() const { return _num_elements() * type_.size(); }
  size_t capacity() const { return std::max(block_.capacity, nbytes()); }
  bool has_data() const { return !samples_.empty() && samples_[0].memory.data != nullptr; }
  bool shares_data() const { return !samples_.empty() && samples_[0].memory.is_shared; }

  const void* raw_tensor(int i) const { return at(i).memory.data; }
  void* raw_mutable_tensor(int i) { return at(i).memory.data; }

  template <class T>
  const T* tensor(int i) const {
    check_type<T>(type());
    return static_cast<const T*>(raw_tensor(i));
  }
  template <class T>
  T* mutable_tensor(int i) {
    return const_cast<T*>(tensor<T>(i));
  }

  // Lays the samples out back to back. A list that shares its memory keeps it if the sizes match,
  // which is how an operator reshapes without a copy.
  __attribute__((noinline)) void Resize(const TensorListShape<>& shape, DALIDataType type,
                                        BatchContiguity /*hint*/ = BatchContiguity::Automatic) {
    const TypeInfo info(type);
    bool moves = shape.num_samples() != num_samples();
    size_t total = 0;
    for (int i = 0; i < shape.num_samples(); i++) {
      const size_t bytes = bytes_of(shape.tensor_shape_span(i), info);
      if (__builtin_add_overflow(total, bytes, &total)) fail("a batch is too large for any memory");
      moves = moves || raw_tensor(i) == nullptr || bytes != sample_bytes(i);
    }
    if (moves) make_room(block_, total);

    if (has_data() && shape.sample_dim() != sample_dim()) layout_ = {};
    shape_ = shape;
    type_ = info;
    const bool recycles = samples_.empty();
    if (recycles) samples_.swap(spare_);
    samples_.resize(shape.num_samples());
    auto* next = static_cast<char*>(block_.data);
    for (int i = 0; i < num_samples(); i++) {
      samples_[i].set_shape(tensor_shape_span(i));
      if (recycles) samples_[i].meta.SetSourceInfo({});
      if (moves) place(samples_[i], next);
    }
  }

  void Resize(const TensorListShape<>& shape) { Resize(shape, known_type()); }

  // Leaves the other samples where they are. Tasks may resize different samples at once.
  void ResizeSample(int i, const TensorShape<>& shape) {
    check_rank(shape.size(), sample_dim(), sample_dim());
    make_room(at(i).memory, bytes_of(shape, TypeInfo(known_type())));
    set_shape(i, shape);
  }

  // New samples are empty.
  void SetSize(int count) {
    const int before = num_samples();
    shape_.resize(count);
    samples_.resize(count);
    for (int i = before; i < count; i++) samples_[i].shape = shape_[i];
  }

  void set_sample_dim(int rank) {
    if (rank == sample_dim()) return;
    if (has_data()) fail("the number of axes cannot be set once a batch has data");
    shape_ = TensorListShape<>(num_samples(), rank);
    for (Sample& sample : samples_) sample.shape = TensorShape<>::empty_shape(rank);
  }

  // An output that has no samples yet gets empty ones, to be filled one by one.
  void set_type(DALIDataType type) {
    if (output_ >= 0 && samples_.empty()) SetSize(run_->batch_size);
    if (has_data() && type != type_.id()) return Resize(shape_, type);
    type_ = TypeInfo(type);
  }
  template <class T>
  void set_type() {
    set_type(TypeTable::GetTypeId<T>());
  }

  void Reinterpret(DALIDataType type) {
    if (TypeInfo(type).size() != type_.size()) {
      fail("%s cannot be read as %s, which has another size", type_name(type_.id()),
           type_name(type));
    }
    type_ = TypeInfo(type);
  }

  void reserve(size_t bytes) {
    if (output_ < 0) make_room(block_, bytes);
  }
  void reserve(size_t bytes_per_sample, int count) {
    reserve(bytes_per_sample * count);
    SetSize(count);
  }

  __attribute__((noinline)) void Reset() {
    samples_.clear();
    shape_.resize(0, 0);
    block_ = {};
    type_ = {};
    layout_ = {};
  }

  // Whether the samples lie back to back.
  bool IsContiguous() const {
    int next = 1;
    while (next < num_samples() && raw_tensor(next) == end_of(next - 1)) next++;
    return next >= num_samples();
  }
  bool IsContiguousInMemory() const { return IsContiguous(); }
  bool IsDenseTensor() const { return IsContiguous() && is_uniform(shape_); }

  // Hints: any list can be resized as a whole or sample by sample.
  void SetContiguity(BatchContiguity /*hint*/) {}
  void MakeNoncontiguous() {}

  void MakeContiguous() {
    if (IsContiguous()) return;
    const std::vector<Sample> before = samples_;
    block_ = allocate(nbytes());
    auto* next = static_cast<char*>(block_.data);
    for (Sample& sample : samples_) place(sample, next);
    for (int i = 0; i < num_samples(); i++) {
      copy(raw_mutable_tensor(i), *this, before[i].memory.data, sample_bytes(i), {});
    }
  }

  const TensorLayout& GetLayout() const { return layout_; }
  void SetLayout(const TensorLayout& layout) {
    layout_ = layout;
    for (Sample& sample : samples_) sample.meta.SetLayout(layout);
  }

  const DALIMeta& GetMeta(int i) const { return at(i).meta; }
  void SetMeta(int i, const DALIMeta& meta) { SetSourceInfo(i, meta.GetSourceInfo()); }
  void SetSourceInfo(int i, const std::string& source) { at(i).meta.SetSourceInfo(source); }

 protected:
  friend struct Exchange;

  explicit AnyList(bool on_gpu) : Storage(on_gpu) {}
  __attribute__((noinline)) ~AnyList() = default;
  AnyList(const AnyList&) = delete;
  AnyList& operator=(const AnyList&) = delete;

  const Sample& at(int i) const {
    check_index(i, samples_.size(), "sample");
    return samples_[i];
  }
  Sample& at(int i) { return const_cast<Sample&>(std::as_const(*this).at(i)); }

  DALIDataType known_type() const {
    if (!IsValidType(type_)) fail("resizing needs a type, and the batch has none yet");
    return type();
  }

  size_t sample_bytes(int i) const { return at(i).shape.num_elements() * type_.size(); }
  const void* end_of(int i) const {
    return static_cast<const char*>(raw_tensor(i)) + sample_bytes(i);
  }

  void set_shape(int i, const TensorShape<>& shape) {
    shape_.set_tensor_shape(i, shape);
    samples_[i].shape = shape;
  }

  // Gives a sample the part of `block_` that starts at `next`, and moves that on.
  void place(Sample& sample, char*& next) const {
    sample.memory.data = next;
    sample.memory.capacity = sample.shape.num_elements() * type_.size();
    sample.memory.owner = block_.owner;
    sample.memory.is_shared = block_.is_shared;
    sample.meta.SetLayout(layout_);
    next += sample.memory.capacity;
  }

  // A Reset after which the next Resize need not make its samples anew.
  void recycle() {
    spare_.clear();
    if (block_.data != nullptr) spare_.swap(samples_);
    Reset();
  }

  // The first sample that a list is given decides its type, rank and layout.
  void admit(DALIDataType type, int rank, const TensorLayout& layout) {
    if (!IsValidType(type_)) type_ = TypeInfo(type);
    if (sample_dim() == 0) set_sample_dim(rank);
    if (layout_.empty() && !layout.empty()) SetLayout(layout);
    if (type != type_.id())
      fail("a batch of %s cannot take %s", type_name(type_.id()), type_name(type));
    check_rank(rank, sample_dim(), sample_dim());
  }

  void share_sample(int i, const Storage& source, const Sample& sample,
                    const TensorLayout& layout) {
    admit(source.type(), sample.shape.size(), layout);
    at(i).memory = share(source, sample.memory);
    set_shape(i, sample.shape);
    SetMeta(i, sample.meta);
  }

  void copy_sample(int i, const Storage& source, const Sample& sample, AccessOrder order) {
    admit(source.type(), sample.shape.size(), {});
    if (at(i).memory.is_shared && run_ != nullptr) at(i).memory = {};  // it may be an input's
    ResizeSample(i, sample.shape);
    copy(raw_mutable_tensor(i), source, sample.memory.data, sample_bytes(i), order);
    SetMeta(i, sample.meta);
  }

  void share_all(const AnyList& other) {
    if (this == &other) return;
    shape_ = other.shape_;
    type_ = other.type_;
    layout_ = other.layout_;
    block_ = {};
    samples_ = other.samples_;
    for (Sample& sample : samples_) sample.memory = share(other, sample.memory);
    take_settings(other);
  }

  void copy_all(const AnyList& other, AccessOrder order) {
    if (this == &other) return;
    if (shares_data() && run_ != nullptr) Reset();
    Resize(other.shape_, other.type());
    SetLayout(other.layout_);
    for (int i = 0; i < num_samples(); i++) SetMeta(i, other.GetMeta(i));
    if (has_data() && IsContiguous() && other.IsContiguous()) {
      return copy(raw_mutable_tensor(0), other, other.raw_tensor(0), nbytes(), order);
    }
    for (int i = 0; i < num_samples(); i++) {
      copy(raw_mutable_tensor(i), other, other.raw_tensor(i), sample_bytes(i), order);
    }
  }

  std::vector<Sample> samples_;
  std::vector<Sample> spare_;  // left by `recycle`
  TensorListShape<> shape_;    // the samples' shapes once more
  TensorLayout layout_;
  Memory block_;  // what `Resize` cuts samples from
};

}  // namespace glue
}  // namespace HEADRACE_HEADERS
}  // namespace dali
