#include "io/formats/tf_example.h"

#include "io/formats/protobuf.h"

namespace headrace::io {
namespace {

// Example, Features and the three kinds of list have just this field.
enum class OnlyField : uint32_t { kItem = 1 };
enum class EntryField : uint32_t { kName = 1, kFeature };
enum class FeatureField : uint32_t { kStrings = 1, kFloats, kIntegers };

template <class Visit>
void for_each_item(std::string_view bytes, Visit visit) {
  Message<OnlyField> message(bytes);
  message.for_each_field([&](OnlyField field) {
    if (field == OnlyField::kItem) visit(message);
  });
}

// A list that comes in several pieces is their sum, and another kind of list replaces it.
template <class T>
std::vector<T>& list_in(ExampleFeature& feature) {
  auto* list = std::get_if<std::vector<T>>(&feature);
  return list != nullptr ? *list : feature.emplace<std::vector<T>>();
}

ExampleFeature read_feature(std::string_view bytes) {
  ExampleFeature feature;
  Message<FeatureField> message(bytes);
  message.for_each_field([&](FeatureField field) {
    if (field == FeatureField::kStrings) {
      auto& list = list_in<std::string_view>(feature);
      for_each_item(message.bytes(), [&](auto& item) { list.push_back(item.bytes()); });
    } else if (field == FeatureField::kFloats) {
      auto& list = list_in<float>(feature);
      for_each_item(message.bytes(), [&](auto& item) { item.append_floats(list); });
    } else if (field == FeatureField::kIntegers) {
      auto& list = list_in<int64_t>(feature);
      for_each_item(message.bytes(), [&](auto& item) { item.append_integers(list); });
    }
  });
  return feature;
}

}  // namespace

std::vector<ExampleFeature> find_features(std::string_view example,
                                          std::span<const std::string> names) {
  std::vector<ExampleFeature> found(names.size());
  for_each_item(example, [&](Message<OnlyField>& features) {
    for_each_item(features.bytes(), [&](Message<OnlyField>& item) {
      std::string_view name, feature;
      Message<EntryField> entry(item.bytes());
      entry.for_each_field([&](EntryField field) {
        if (field == EntryField::kName) name = entry.bytes();
        if (field == EntryField::kFeature) feature = entry.bytes();
      });
      for (size_t i = 0; i < names.size(); i++) {
        if (names[i] == name) found[i] = read_feature(feature);
      }
    });
  });
  return found;
}

}  // namespace headrace::io
