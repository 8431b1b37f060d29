// Correlation on the CPU. Every direction is a weighted sum of rows.
#include <algorithm>
#include <vector>

#include "kernels/filter/filters.h"
#include "kernels/filter/rows.h"

namespace headrace::kernels::filter {
namespace {

// Writes weighted sums as the consecutive rows of a tensor of any type.
class SumWriter {
 public:
  SumWriter(const View& out, int length)
      : next_(out.as<uint8_t>()),
        dtype_(out.dtype),
        length_(length),
        copy_(DType::kFloat32, out.dtype),
        floats_(dtype_ == DType::kUint8 || dtype_ == DType::kFloat32 ? 0 : length) {}

  void write(Rows<float> rows, const float* weights) {
    if (dtype_ == DType::kUint8) {
      weighted_sum(rows, weights, length_, next_);
    } else if (dtype_ == DType::kFloat32) {
      weighted_sum(rows, weights, length_, reinterpret_cast<float*>(next_));
    } else {
      weighted_sum(rows, weights, length_, floats_.data());
      copy_(floats_.data(), next_, length_);
    }
    next_ += length_ * size_of(dtype_);
  }

 private:
  uint8_t* next_;
  DType dtype_;
  int length_;
  RowCopier copy_;
  std::vector<float> floats_;
};

void correlate_dense(const Job<LinearParams>& job) {
  const Window& window = job.params.window;
  const Extents source = Extents::of(job.in, job.params.axes);
  const Extents target = Extents::of(job.out, job.params.axes);
  WindowRows<float> under(job.in, source, window);
  SumWriter writer(job.out, target.row());
  std::vector<const float*> taps(window.taps());
  for (int z = 0; z < target.depth; z++) {
    for (int y = 0; y < target.height; y++) {
      auto tap = taps.begin();
      for (const float* row : under.at(z, y)) {
        for (int x = 0; x < window.x.size; x++) *tap++ = row + x * source.channels;
      }
      writer.write(taps, job.params.weights.data());
    }
  }
}

// The input's rows as floats, filtered along the depth. Each is made once for a plane.
class DepthRows {
 public:
  // `in` is float32 if there are several `weights`. At most `held` adjacent rows are used together.
  DepthRows(const View& in, const Extents& extents, std::span<const float> weights, int held)
      : in_(in),
        extents_(extents),
        weights_(weights),
        is_ready_(in.dtype == DType::kFloat32 && weights.size() == 1),
        copy_(in.dtype, DType::kFloat32),
        held_(is_ready_ ? 0 : std::min(held, extents.height), -1),
        store_(std::ssize(held_), extents.row()),
        planes_(weights.size()) {}

  const float* at(int z, int y) {
    const int first = z * extents_.plane() + y * extents_.row();
    if (is_ready_) return in_.as<float>() + first;
    const int slot = y % static_cast<int>(held_.size());
    if (held_[slot] != first) make(z, y, store_[slot]);
    held_[slot] = first;
    return store_[slot];
  }

 private:
  void make(int z, int y, float* row) {
    const std::byte* top = in_.as<std::byte>() + y * extents_.row() * size_of(in_.dtype);
    const size_t plane_bytes = extents_.plane() * size_of(in_.dtype);
    const int size = static_cast<int>(weights_.size());
    if (size == 1) return copy_(top + z * plane_bytes, row, extents_.row());
    for (int k = 0; k < size; k++) {
      const int plane = inside(z + k - size / 2, extents_.depth, Border::kMirror);
      planes_[k] = reinterpret_cast<const float*>(top + plane * plane_bytes);
    }
    weighted_sum(planes_, weights_.data(), extents_.row(), row);
  }

  View in_;
  Extents extents_;
  std::span<const float> weights_;
  bool is_ready_;
  RowCopier copy_;
  std::vector<int> held_;  // where in the input each row of the store starts
  RowStore<float> store_;
  std::vector<const float*> planes_;
};

// `addend` is null, or floats to add to the result.
void correlate_term(const View& in, const Extents& extents, const Separable& term,
                    const float* addend, const View& out) {
  const Window window{.y = Reach::centred(term.y.size()), .x = Reach::centred(term.x.size())};
  DepthRows source(in, extents, term.z, window.y.size);
  RowStore<float> padded(1, padded_length(extents, window.x));
  SumWriter writer(out, extents.row());

  std::vector<const float*> down(window.y.size), across(window.x.size);
  for (int x = 0; x < window.x.size; x++) across[x] = padded[0] + x * extents.channels;
  std::vector<float> weights = term.x;
  if (term.z.size() == 1) {  // which DepthRows does not apply
    for (float& weight : weights) weight *= term.z[0];
  }
  if (addend != nullptr) across.push_back(addend), weights.push_back(1);

  for (int z = 0; z < extents.depth; z++) {
    for (int y = 0; y < extents.height; y++) {
      std::rotate(down.begin(), down.begin() + 1, down.end());
      for (int k = y == 0 ? 0 : window.y.size - 1; k < window.y.size; k++) {
        down[k] = source.at(z, inside(y + k - window.y.anchor, extents.height, window.border));
      }
      float* row = padded[0] + window.x.anchor * extents.channels;
      weighted_sum(down, term.y.data(), extents.row(), row);
      pad_row(padded[0], extents, window);
      writer.write(across, weights.data());
      if (addend != nullptr) across.back() += extents.row();
    }
  }
}

void correlate_separable(const Job<LinearParams>& job) {
  const Extents extents = Extents::of(job.in, job.params.axes);
  const auto floats_in = [&](std::unique_ptr<float[]>& memory) {
    if (!memory) memory = std::make_unique_for_overwrite<float[]>(extents.volume());
    return View{memory.get(), job.in.shape, DType::kFloat32};
  };

  View in = job.in;
  std::unique_ptr<float[]> converted, sums[2];
  if (job.params.axes == 3 && in.dtype != DType::kFloat32) {  // each plane is read many times
    in = floats_in(converted);
    RowCopier(job.in.dtype, in.dtype)(job.in.data, in.data, extents.volume());
  }
  const std::vector<Separable>& terms = job.params.terms;
  const float* so_far = nullptr;
  for (size_t i = 0; i < terms.size(); i++) {
    const View out = i + 1 == terms.size() ? job.out : floats_in(sums[i % 2]);
    correlate_term(in, extents, terms[i], so_far, out);
    so_far = out.as<float>();
  }
}

}  // namespace

void linear(const Job<LinearParams>& job) {
  if (job.out.shape.volume() == 0) return;
  job.params.terms.empty() ? correlate_dense(job) : correlate_separable(job);
}

}  // namespace headrace::kernels::filter
