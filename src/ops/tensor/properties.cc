// Shapes and GetProperty: facts about a sample. The host knows them, wherever the data is.
#include <algorithm>
#include <array>

#include "core/convert.h"
#include "core/gpu_queue.h"
#include "op/op.h"

namespace headrace {
namespace {

// `Fact::declare` declares the output, and `Fact::write` fills host memory with its values.
template <class Fact>
struct Report {
  Fact fact;

  static void describe(Schema<Report>& s) {
    s.input("data", "Any tensors. They stay on their device.").on(InputDevice::kAny);
    s.include(&Report::fact);
  }

  void run(Sample& sample) const {
    fact.declare(sample);
    fact.write(sample.input(0), sample.allocate_output(0).data);
  }

  void run(Batch& batch) const {
    batch.for_each([&](Sample& sample) { fact.declare(sample); });
    if (batch.size() == 0) return;
    batch.allocate_output(0);
    const size_t bytes = batch.edge(batch.node().outputs[0]).bytes();
    if (bytes == 0) return;

    const auto staged = batch.gpu().template stage<std::byte>(bytes);
    std::byte* next = staged.host;
    for (int i = 0; i < batch.size(); next += batch[i++].output(0).bytes()) {
      fact.write(batch[i].input(0), next);
    }
    batch.gpu().launch([=, out = batch[0].output(0).data](gpu::Stream stream) {
      gpu::copy(out, staged.device, bytes, stream);
    });
  }
};

struct Extents {
  DType dtype = DType::kInt64;

  static void describe(Schema<Extents>& s) {
    s.doc("Gives each sample's shape.");
    s.arg(&Extents::dtype, "dtype", DType::kInt64, "Type of the output.");
    s.renamed("type", "dtype");
  }

  void declare(Sample& sample) const { sample.set_output(0, {sample.input(0).rank()}, dtype); }

  void write(const Tensor& input, void* out) const {
    visit_dtype(dtype, [&]<class T>(T) {
      std::transform(input.shape.begin(), input.shape.end(), static_cast<T*>(out),
                     convert<T, int64_t>);
    });
  }
};

// What `DataNode.shape` makes.
struct HiddenExtents : Report<Extents> {
  static void describe(Schema<HiddenExtents>& s) {
    s.input("data", "Any tensors. They stay on their device.").on(InputDevice::kAny);
    s.include<Extents>(&HiddenExtents::fact);
    s.schema().is_hidden = true;
  }
};

struct Property {
  std::string key;

  static void describe(Schema<Property>& s) {
    s.doc("Gives a text that describes each sample, as bytes.");
    s.required(&Property::key, "key", "\"source_info\", such as the file's name, or \"layout\".");
    s.init(&Property::init);
  }

  void init(const Node& /*node*/) const {
    if (key != "source_info" && key != "layout") {
      fail(ErrorKind::kValue, "`key` must be \"source_info\" or \"layout\", got \"{}\"", key);
    }
  }

  std::string_view text(const Tensor& input) const {
    if (key == "layout") return input.layout.str();
    return input.source_info ? *input.source_info : std::string_view();
  }

  void declare(Sample& sample) const {
    sample.set_output(0, {std::ssize(text(sample.input(0)))}, DType::kUint8);
  }

  void write(const Tensor& input, void* out) const {
    const std::string_view letters = text(input);
    std::copy(letters.begin(), letters.end(), static_cast<char*>(out));
  }
};

const auto registered = std::array{register_by_device<Report<Extents>>("Shapes"),
                                   register_by_device<HiddenExtents>("_Shape"),
                                   register_by_device<Report<Property>>("GetProperty")};

}  // namespace
}  // namespace headrace
