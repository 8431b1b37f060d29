#include "io/datasets/webdataset_selection.h"

#include <algorithm>
#include <utility>

#include "core/ascii.h"
#include "core/limits.h"
#include "core/random.h"
#include "io/formats/json_field.h"
#include "io/formats/tar.h"

namespace headrace::io::webdataset {
namespace {

// A listing's details are one of these for each sample and output, and then the texts.
struct StoredPart {
  Extent data;
  size_t text = 0;  // where its name and its extension begin, each of which ends in a zero byte
};

// From the first part's header to the last one's end; nothing if much else lies between them.
Extent span_of(std::span<const StoredPart> parts) {
  constexpr uint64_t kWorthARequest = 1 << 20;
  uint64_t begin = UINT64_MAX, end = 0, wanted = 0;
  for (const StoredPart& part : parts) {
    if (part.data.offset < kTarBlock) continue;
    begin = std::min(begin, part.data.offset - kTarBlock);
    end = std::max(end, part.data.end());
    wanted += part.data.size;
  }
  if (begin >= end || end - begin > wanted + kWorthARequest) return {};
  return {begin, end - begin};
}

}  // namespace

bool SampleFilter::accepts(std::span<const Component> sample) {
  std::vector<Scalar> values;
  for (const std::string& name : filter_.names()) values.push_back(value_of(name, sample));
  return filter_.accepts(values);
}

Scalar SampleFilter::value_of(std::string_view name, std::span<const Component> sample) {
  for (const Component& component : sample) {
    if (name != component.extension && !name.starts_with(component.extension + ".")) continue;
    const std::string_view field =
        name.substr(std::min(component.extension.size() + 1, name.size()));
    try {
      check_limit(Limit::kHeaderBytes, component.data.size, "it");
      JsonField found = find_json_field(window_.view(component.data), field);
      require(found.shape.rank() == 0, "the field \"{}\" is a list, which `filter` cannot compare",
              field);
      return std::move(found.values[0]);
    } catch (const Error& error) {
      fail(error.kind(), "\"{}\": {}", component.name, error.what());
    }
  }
  return {};
}

// Makes one archive's listing.
class Selection::Lister {
 public:
  Lister(const Selection& selection, const ByteSource& archive, ParseWarning& warning)
      : selection_(selection), filter_(selection.filter_, archive), warning_(warning) {}

  void add(std::span<const Component> sample) {
    if (!filter_.accepts(sample)) return;
    const std::vector<std::string>& ext = selection_.ext_;
    size_t found = 0;
    for (size_t i = 0; i < ext.size(); i++) {
      const Component* component = selection_.choose(i, sample, warning_);
      require(component != nullptr || selection_.if_missing_ != "error",
              "the sample of \"{}\", at byte {}, has no component \"{}\"", sample[0].name,
              sample[0].data.offset, ext[i]);
      add_part(component);
      found += component != nullptr;
    }
    if (found == 0) {
      warning_.note(
          "the sample of \"{}\" has nothing that `ext` asks for; that file's extension, "
          "all after the first dot, is \"{}\"",
          sample[0].name, sample[0].extension);
    }
    if (found < ext.size()) explain_gaps(sample);
    if (found < ext.size() && selection_.if_missing_ == "skip") {
      parts_.resize(parts_.size() - ext.size());
    } else {
      listing_.records.push_back(span_of(std::span(parts_).last(ext.size())));
    }
  }

  ShardListing finish() && {
    for (const StoredPart& part : parts_) {
      listing_.fingerprint = mix_seed(listing_.fingerprint, part.data.size);
    }
    listing_.details.reserve(as_bytes(parts_).size() + texts_.size());
    listing_.details.append(as_bytes(parts_)).append(texts_);
    return std::move(listing_);
  }

 private:
  void add_part(const Component* component) {
    if (component == nullptr) return parts_.push_back({});
    parts_.push_back({component->data, texts_.size()});
    texts_.append(component->name).append(1, '\0').append(component->extension).append(1, '\0');
  }

  // Notes the two usual reasons for which a sample lacks a component that the archive has.
  void explain_gaps(std::span<const Component> sample) {
    const Component& first = sample[0];
    const size_t stem = first.name.size() - std::min(first.name.size(), first.extension.size());
    if (stem > 0 && !incomplete_.insert(first.name.substr(0, stem)).second) {
      warning_.note(
          "\"{}\" lies apart from the other files of its sample, so that is read as several "
          "incomplete ones; pack the archive again with `tar --sort=name`",
          first.name);
    }
    for (const Component& component : sample) {
      const auto is_it = [&](const std::string& wanted) {
        return wanted != component.extension && to_lower(wanted) == to_lower(component.extension);
      };
      for (const std::vector<std::string>& wanted : selection_.extensions_) {
        if (!selection_.is_case_sensitive_ || std::ranges::count(wanted, component.extension) > 0 ||
            std::ranges::none_of(wanted, is_it))
          continue;
        warning_.note(
            "\"{}\" is not read, since its extension differs in case; set "
            "`case_sensitive_extensions=False`",
            component.name);
      }
    }
  }

  const Selection& selection_;
  SampleFilter filter_;
  ParseWarning& warning_;
  ShardListing listing_;
  std::vector<StoredPart> parts_;
  std::string texts_{'\0', '\0'};  // those of a part that is missing
  std::unordered_set<std::string> incomplete_;
};

Selection::Selection(std::vector<std::string> ext, bool is_case_sensitive,
                     std::string_view if_missing, std::string_view filter)
    : ext_(std::move(ext)),
      is_case_sensitive_(is_case_sensitive),
      if_missing_(if_missing.empty() ? "empty" : to_lower(if_missing)),
      variant_(fmt::format(" {} {} {} {}", is_case_sensitive, if_missing_, filter.size(), filter)),
      filter_(filter) {
  require(!ext_.empty(), "`ext` is empty");
  require(if_missing_ == "empty" || if_missing_ == "skip" || if_missing_ == "error",
          "`missing_component_behavior` must be \"empty\", \"skip\" or \"error\", not \"{}\"",
          if_missing_);
  for (const std::string& set : ext_) {
    const std::string compared = is_case_sensitive ? set : to_lower(set);
    const std::vector<std::string_view> choices = split_at(';', compared);
    extensions_.emplace_back(choices.begin(), choices.end());
    variant_ += "/" + set;
  }
}

ShardFormat Selection::format(std::vector<std::string> indexes) const {
  ShardFormat format{.name = "webdataset", .is_filtered = !filter_.empty()};
  format.variant = indexes.empty() ? std::optional(variant_) : std::nullopt;
  format.takes = [self = *this](std::string_view kind) { return self.takes(kind); };
  format.list = [self = *this, indexes = std::move(indexes)](
                    size_t shard, const ByteSource& archive, ParseWarning& warning) {
    Lister lister(self, archive, warning);
    const auto add = [&](std::span<const Component> sample) { lister.add(sample); };
    if (indexes.empty()) {
      scan(archive, warning, add);
    } else {
      read_index(lines_of(indexes[shard]), archive, warning, add);
    }
    return std::move(lister).finish();
  };
  return format;
}

const Component* Selection::choose(size_t output, std::span<const Component> sample,
                                   ParseWarning& warning) const {
  const Component* chosen = nullptr;
  for (const Component& component : sample) {
    const std::string extension =
        is_case_sensitive_ ? component.extension : to_lower(component.extension);
    if (std::ranges::count(extensions_[output], extension) == 0) continue;
    if (chosen == nullptr) {
      chosen = &component;
    } else {
      warning.note("\"{}\" is not read, since \"{}\" comes first and fits \"{}\" too",
                   component.name, chosen->name, ext_[output]);
    }
  }
  return chosen;
}

bool Selection::takes(std::string_view kind) const {
  std::vector<Component> sample;
  for (const std::string_view extension : split_at('/', kind)) {
    sample.push_back({"", std::string(extension)});
  }
  ParseWarning unused;
  for (size_t i = 0; i < ext_.size() && if_missing_ != "empty"; i++) {
    if (choose(i, sample, unused) != nullptr) continue;
    require(if_missing_ == "skip", "a sample has no component \"{}\", but only {}", ext_[i], kind);
    return false;
  }
  return true;
}

Part Selection::part(const ShardListing& listing, int64_t record, size_t output) const {
  const size_t row = ext_.size() * sizeof(StoredPart);
  const auto stored =
      number_at<StoredPart>(listing.details, record * row + output * sizeof(StoredPart));
  const std::string_view name = &listing.details[listing.records.size() * row + stored.text];
  return {stored.data, name, name.end() + 1};
}

Part Selection::part(std::span<const Component> sample, size_t output) const {
  ParseWarning unused;
  const Component* chosen = choose(output, sample, unused);
  return chosen != nullptr ? Part{chosen->data, chosen->name, chosen->extension} : Part();
}

}  // namespace headrace::io::webdataset
