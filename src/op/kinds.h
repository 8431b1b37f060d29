// The kinds of operator, as what their structs must have. Nothing here is optional, so a method
// with a misspelt name does not compile.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "op/fusable.h"
#include "op/reader.h"
#include "op/sampling_options.h"

namespace headrace {

template <class Op, class Params>
concept Plans = requires(const Op op, Sample sample) {
  { op.plan(sample) } -> std::same_as<Params>;
};

// These three only declare their output and describe their work, which is then fused.
template <class Op>
concept DecodeOp = Plans<Op, codecs::DecodeParams>;

template <class Op>
concept ResampleOp = Plans<Op, kernels::ResampleParams>;

template <class Op>
concept CopyOp = Plans<Op, kernels::CopyParams> && requires(const Op op) {
  { op.traits() } -> std::same_as<CopyTraits>;
};

template <class Op>
concept FusableOp = DecodeOp<Op> || ResampleOp<Op> || CopyOp<Op>;

// Does its own work on the host, or only shares its input.
template <class Op>
concept SampleOp = requires(const Op op, Sample sample) {
  op.run(sample);
};

// Needs the whole batch, and may run for several at once.
template <class Op>
concept PureBatchOp = requires(const Op op, Batch batch) {
  op.run(batch);
};

// Needs the whole batch, and has state or a side effect. It gets each batch once, and in order.
template <class Op>
concept StatefulBatchOp = !PureBatchOp<Op> && requires(Op op, Batch batch, std::string_view state) {
  op.run(batch);
  { op.save_state() } -> std::same_as<std::string>;
  op.restore_state(state);
};

template <class Op>
concept BatchOp = PureBatchOp<Op> || StatefulBatchOp<Op>;

// reader.h explains the methods.
template <class Op>
concept ReaderOp = requires(const Op op, int64_t record, Sample sample) {
  { op.sampling() } -> std::same_as<const SamplingOptions&>;
  { op.size() } -> std::same_as<int64_t>;
  { op.fingerprint() } -> std::same_as<uint64_t>;
  std::string(op.name(record));
  op.load(record, sample);
};

template <class Op>
concept LabelledReaderOp = ReaderOp<Op> && requires(const Op op, int64_t record) {
  { op.label(record) } -> std::same_as<std::optional<int32_t>>;
};

template <class Op>
concept AnnotatedReaderOp = ReaderOp<Op> && requires(const Op op) {
  { op.annotations_hash() } -> std::same_as<uint64_t>;
};

template <class Op>
concept NamesClasses = requires(const Op op) {
  { op.classes() } -> std::same_as<ClassNames>;
};

}  // namespace headrace
