// ExternalSource: data that the user feeds.
#include "op/input.h"
#include "op/op.h"

namespace headrace {
namespace {

struct ExternalSource {
  std::optional<DType> dtype;
  std::optional<int> rank;
  std::optional<Layout> layout;
  bool no_copy, blocking, repeat_last;

  static void describe(Schema<ExternalSource>& s) {
    s.doc("Passes on batches that the user feeds.");
    s.schema().is_hidden = s.schema().is_input = true;
    s.arg(&ExternalSource::dtype, "dtype", "The type that fed data must have.");
    s.arg(&ExternalSource::rank, "ndim", "The number of axes that fed samples must have.");
    s.arg(&ExternalSource::layout, "layout", "The layout of the samples; it implies `ndim`.");
    s.arg(&ExternalSource::no_copy, "no_copy", false,
          "Use the fed memory itself. It must not change while the pipeline has it.");
    s.arg(&ExternalSource::blocking, "blocking", false,
          "Wait for a batch to be fed, instead of failing when there is none.");
    s.arg(&ExternalSource::repeat_last, "repeat_last", false,
          "Give the last batch again when no new one has been fed.");
    s.hint("use_copy_kernel", false, "Accepted for compatibility; runs of samples are one copy.");
    s.init(&ExternalSource::init);
  }

  void init(const Node& /*node*/) {
    if (dtype == DType::kNone) dtype.reset();
    if (layout && layout->empty()) layout.reset();
    if (rank && (*rank < 0 || *rank > kMaxRank)) {
      fail(ErrorKind::kValue, "`ndim` must be from 0 to {}, got {}", kMaxRank, *rank);
    }
    if (layout) {
      require(!rank || *rank == layout->size(), "layout \"{}\" does not fit ndim={}", *layout,
              rank.value_or(0));
      rank = layout->size();
    }
  }
};

const auto registered = register_wrapped<ExternalSource>(
    "ExternalSource", {Backend::kCpu, Backend::kGpu}, [](const ExternalSource& op, const Node&) {
      return std::make_unique<Input>(
          InputOptions{op.dtype, op.rank, op.layout, op.no_copy, op.blocking, op.repeat_last});
    });

}  // namespace
}  // namespace headrace
