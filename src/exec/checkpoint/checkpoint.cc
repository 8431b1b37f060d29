#include "exec/checkpoint/checkpoint.h"

#include <protozero/pbf_builder.hpp>

#include <algorithm>

#include "io/formats/checksums.h"
#include "io/formats/protobuf.h"
#include "io/fs/byte_source.h"
#include "op/argument.h"

namespace headrace {
namespace {

using io::Message;
using protozero::pbf_builder;

constexpr std::string_view kMagic = "HEADRACE-CHECKPOINT\n";
constexpr size_t kWordSize = 4;

enum class Field : uint32_t {
  kBatchSize = 1,
  kSamples,
  kOperator,
  kPipelineData,
  kIteratorData,
  kOffset
};
enum class OpField : uint32_t {
  kSchema = 1,
  kWiring,
  kArgument,
  kRecords,
  kDataSet,
  kSampling,
  kSeed,
  kState,
  kAnnotations,
};
enum class ArgumentField : uint32_t { kName = 1, kHash };

void write_operator(pbf_builder<OpField> message, const Checkpoint::Operator& op) {
  message.add_string(OpField::kSchema, op.schema);
  message.add_fixed64(OpField::kWiring, op.wiring);
  for (const auto& [name, hash] : op.arguments) {
    pbf_builder<ArgumentField> argument(message, OpField::kArgument);
    argument.add_string(ArgumentField::kName, name);
    argument.add_fixed64(ArgumentField::kHash, hash);
  }
  if (op.records > 0) {
    message.add_int64(OpField::kRecords, op.records);
    message.add_fixed64(OpField::kDataSet, op.data_set);
    message.add_fixed64(OpField::kSampling, op.sampling);
    if (op.annotations != 0) message.add_fixed64(OpField::kAnnotations, op.annotations);
  }
  message.add_fixed64(OpField::kSeed, op.seed);
  if (op.state) message.add_bytes(OpField::kState, *op.state);
}

std::pair<std::string, uint64_t> read_argument(std::string_view bytes) {
  std::pair<std::string, uint64_t> argument;
  Message<ArgumentField> message(bytes);
  message.for_each_field([&](ArgumentField field) {
    if (field == ArgumentField::kName) argument.first = message.bytes();
    if (field == ArgumentField::kHash) argument.second = message.fixed64();
  });
  return argument;
}

Checkpoint::Operator read_operator(std::string_view bytes) {
  Checkpoint::Operator op;
  Message<OpField> message(bytes);
  message.for_each_field([&](OpField field) {
    switch (field) {
      case OpField::kSchema: op.schema = message.bytes(); break;
      case OpField::kWiring: op.wiring = message.fixed64(); break;
      case OpField::kArgument: op.arguments.insert(read_argument(message.bytes())); break;
      case OpField::kRecords: op.records = message.integer(); break;
      case OpField::kDataSet: op.data_set = message.fixed64(); break;
      case OpField::kSampling: op.sampling = message.fixed64(); break;
      case OpField::kAnnotations: op.annotations = message.fixed64(); break;
      case OpField::kSeed: op.seed = message.fixed64(); break;
      case OpField::kState: op.state = message.bytes(); break;
    }
  });
  return op;
}

std::string_view checked_body(std::string_view bytes) {
  require(!bytes.empty(), "it is empty");
  require(bytes.starts_with(kMagic) || kMagic.starts_with(bytes),
          "it is not a Headrace checkpoint (DALI's describe DALI's own generators, and cannot be "
          "used)");
  const size_t header = kMagic.size() + kWordSize;
  require(bytes.size() >= header + kWordSize, "it is cut short");
  const size_t end = bytes.size() - kWordSize;
  require(io::number_at<uint32_t>(bytes, end) == io::crc32_ieee(bytes.substr(0, end)),
          "it is damaged or cut short: its checksum does not match");
  return bytes.substr(header, end - header);
}

Checkpoint read_checkpoint(std::string_view bytes) {
  const std::string_view body = checked_body(bytes);
  Checkpoint checkpoint{.version = io::number_at<uint32_t>(bytes, kMagic.size())};
  require(checkpoint.version <= Checkpoint::kVersion,
          "it has format version {}, from a newer Headrace; this one reads {}", checkpoint.version,
          Checkpoint::kVersion);
  Message<Field> message(body);
  message.for_each_field([&](Field field) {
    switch (field) {
      case Field::kBatchSize: checkpoint.batch_size = narrow_to_int(message.integer()); break;
      case Field::kSamples: checkpoint.samples = message.integer(); break;
      case Field::kOffset: checkpoint.offset = narrow_to_int(message.integer()); break;
      case Field::kOperator: checkpoint.operators.push_back(read_operator(message.bytes())); break;
      case Field::kPipelineData: checkpoint.pipeline_data = message.bytes(); break;
      case Field::kIteratorData: checkpoint.iterator_data = message.bytes(); break;
    }
  });
  require(checkpoint.samples >= 0 && checkpoint.samples < int64_t{1} << 62,
          "it is damaged: it counts {} samples", checkpoint.samples);
  require(checkpoint.offset >= 0 && checkpoint.offset < std::max(checkpoint.batch_size, 1),
          "it is damaged: it ends at sample {} of a batch", checkpoint.offset);
  return checkpoint;
}

}  // namespace

std::string serialize_checkpoint(const Checkpoint& checkpoint) {
  std::string bytes(kMagic);
  io::append_number(bytes, checkpoint.version);
  pbf_builder<Field> message(bytes);
  message.add_int32(Field::kBatchSize, checkpoint.batch_size);
  message.add_int64(Field::kSamples, checkpoint.samples);
  for (const auto& op : checkpoint.operators) write_operator({message, Field::kOperator}, op);
  message.add_bytes(Field::kPipelineData, checkpoint.pipeline_data);
  message.add_bytes(Field::kIteratorData, checkpoint.iterator_data);
  message.add_int32(Field::kOffset, checkpoint.offset);
  io::append_number(bytes, io::crc32_ieee(bytes));
  return bytes;
}

Checkpoint parse_checkpoint(std::string_view bytes) {
  try {
    return read_checkpoint(bytes);
  } catch (const Error& error) {
    fail("cannot load the checkpoint: {}", error.what());
  }
}

}  // namespace headrace
