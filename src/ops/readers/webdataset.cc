// readers.webdataset: the components of samples in tar archives.
#include "io/datasets/webdataset.h"

#include <algorithm>
#include <optional>
#include <string>
#include <unordered_set>

#include "core/hash.h"
#include "core/limits.h"
#include "io/datasets/shard_set.h"
#include "io/formats/tar.h"
#include "io/formats/text.h"
#include "io/fs/patterns.h"
#include "op/op.h"
#include "ops/readers/packed_options.h"

namespace headrace {
namespace {

using io::webdataset::Component;
using Strings = std::vector<std::string>;

std::string in_lower_case(std::string text) {
  std::ranges::transform(text, text.begin(), io::ascii_lower);
  return text;
}

Strings split_at_semicolons(std::string_view text) {
  Strings parts(1);
  for (const char letter : text) {
    if (letter == ';') {
      parts.emplace_back();
    } else {
      parts.back() += letter;
    }
  }
  return parts;
}

// What one archive gives to the outputs, in little memory.
struct Listing {
  struct Part {
    io::Extent data;
    size_t text = 0;  // where its name and extension are in `texts`

    bool is_missing() const { return data.offset == 0; }
  };

  std::vector<Part> parts;  // for each sample, for each output
  std::string texts;        // each ends in a zero byte

  void add(const Component* component) {
    if (component == nullptr) return parts.push_back({});
    parts.push_back({component->data, texts.size()});
    texts.append(component->name).append(1, '\0').append(component->extension).append(1, '\0');
  }
  std::string_view name(const Part& part) const { return texts.c_str() + part.text; }
  std::string_view extension(const Part& part) const { return name(part).end() + 1; }
};

struct WebDatasetReader {
  PackedOptions options;
  Strings paths, ext;
  std::optional<Strings> index_paths;
  std::optional<std::vector<DType>> given_dtypes;
  std::string if_missing;
  bool is_case_sensitive;

  std::vector<Strings> extensions;  // for each output
  std::vector<DType> dtypes;
  Strings indexes;
  std::vector<Listing> listings;
  io::ShardSet shards;

  static void describe(Schema<WebDatasetReader>& s) {
    s.doc(
        "Reads samples from tar archives, and gives one of their components to each output.\n\n"
        "A file's extension is all that follows the first dot in the last part of its name. "
        "Neighbours whose names differ only in that are the components of one sample. Folders, "
        "links and files whose names begin with a dot are passed over.");
    s.schema().num_outputs = [](const OpSpec& spec) {
      return static_cast<int>(std::get<Strings>(spec.arguments.at("ext")).size());
    };
    s.types([](Types& t) {
      const auto given = t.argument<std::vector<DType>>("dtypes").value_or(std::vector<DType>());
      for (size_t i = 0; i < t.outputs().size(); i++) {
        t.outputs()[i] = EdgeType::plain(i < given.size() ? given[i] : DType::kUint8, 1);
      }
    });
    s.required(&WebDatasetReader::paths, "paths", "The archives, which must not be compressed.");
    s.required(&WebDatasetReader::ext, "ext",
               "The extension that each output takes. With several, as in \"jpg;png\", it takes "
               "the sample's first component that has any of them.");
    s.arg(&WebDatasetReader::index_paths, "index_paths",
          "An index from `wds2idx` for each archive. Without them the archives are scanned.");
    s.arg(&WebDatasetReader::given_dtypes, "dtypes",
          "The type that each output's bytes are taken as; by default uint8.");
    s.arg(&WebDatasetReader::if_missing, "missing_component_behavior", "",
          "For a sample that lacks a component: \"empty\" or \"\" gives an empty tensor, \"skip\" "
          "leaves the sample out, and \"error\" refuses the archive.");
    s.arg(&WebDatasetReader::is_case_sensitive, "case_sensitive_extensions", true,
          "Tells upper from lower case in extensions.");
    s.include(&WebDatasetReader::options);
    s.picks_data({"paths", "index_paths"});
    s.init(&WebDatasetReader::init);
  }

  void init(const Node& /*node*/) {
    require(!ext.empty(), "`ext` is empty");
    for (const std::string& set : ext) {
      extensions.push_back(split_at_semicolons(is_case_sensitive ? set : in_lower_case(set)));
    }
    dtypes = given_dtypes.value_or(std::vector(ext.size(), DType::kUint8));
    require(dtypes.size() == ext.size(), "`dtypes` has {} value(s), but `ext` has {}",
            dtypes.size(), ext.size());
    require(std::all_of(dtypes.begin(), dtypes.end(), is_element_type), "`dtypes` holds NO_TYPE");
    paths = io::expand_patterns(std::move(paths));
    indexes = io::expand_patterns(index_paths.value_or(Strings()));
    require(indexes.empty() || indexes.size() == paths.size(),
            "`index_paths` has {} value(s), but `paths` has {}", indexes.size(), paths.size());
    if_missing = if_missing.empty() ? "empty" : in_lower_case(if_missing);
    require(if_missing == "empty" || if_missing == "skip" || if_missing == "error",
            "`missing_component_behavior` must be \"empty\", \"skip\" or \"error\", not \"{}\"",
            if_missing);

    listings.resize(paths.size());
    shards = io::ShardSet(
        paths, [&](size_t shard, const io::ByteSource& archive, io::ParseWarning& warning) {
          return list(shard, archive, warning);
        });
    options.set_files(shards.ends());
  }

  io::ShardSet::Summary list(size_t shard, const io::ByteSource& archive,
                             io::ParseWarning& warning) {
    Listing& listing = listings[shard];
    std::unordered_set<std::string> incomplete;
    const auto add = [&](std::span<const Component> sample) {
      if (!add_to(listing, sample, warning)) explain_gaps(sample, incomplete, warning);
    };
    if (indexes.empty()) {
      io::webdataset::scan(archive, warning, add);
    } else {
      io::webdataset::read_index(io::lines_of(indexes[shard]), archive, warning, add);
    }
    listing.parts.shrink_to_fit();
    listing.texts.shrink_to_fit();

    io::ShardSet::Summary summary{std::ssize(listing.parts) / std::ssize(ext)};
    for (const Listing::Part& part : listing.parts) {
      summary.fingerprint = mix_seed(summary.fingerprint, part.data.size);
    }
    return summary;
  }

  const Component* choose(size_t output, std::span<const Component> sample,
                          io::ParseWarning& warning) const {
    const Strings& wanted = extensions[output];
    const Component* chosen = nullptr;
    for (const Component& component : sample) {
      const std::string extension =
          is_case_sensitive ? component.extension : in_lower_case(component.extension);
      if (std::find(wanted.begin(), wanted.end(), extension) == wanted.end()) continue;
      if (chosen == nullptr) {
        chosen = &component;
      } else {
        warning.note("\"{}\" is not read, since \"{}\" comes first and fits \"{}\" too",
                     component.name, chosen->name, ext[output]);
      }
    }
    return chosen;
  }

  // Notes the two usual reasons for which a sample lacks a component that the archive has.
  void explain_gaps(std::span<const Component> sample, std::unordered_set<std::string>& incomplete,
                    io::ParseWarning& warning) const {
    const Component& first = sample[0];
    const size_t stem = first.name.size() - std::min(first.name.size(), first.extension.size());
    if (stem > 0 && !incomplete.insert(first.name.substr(0, stem)).second) {
      warning.note(
          "\"{}\" lies apart from the other files of its sample, so that is read as several "
          "incomplete ones; pack the archive again with `tar --sort=name`",
          first.name);
    }
    for (const Component& component : sample) {
      const auto is_it = [&](const std::string& wanted) {
        return wanted != component.extension &&
               in_lower_case(wanted) == in_lower_case(component.extension);
      };
      for (const Strings& wanted : extensions) {
        if (!is_case_sensitive || std::ranges::count(wanted, component.extension) > 0 ||
            std::ranges::none_of(wanted, is_it))
          continue;
        warning.note(
            "\"{}\" is not read, since its extension differs in case; set "
            "`case_sensitive_extensions=False`",
            component.name);
      }
    }
  }

  // Returns whether the sample is complete.
  bool add_to(Listing& listing, std::span<const Component> sample,
              io::ParseWarning& warning) const {
    size_t found = 0;
    for (size_t i = 0; i < ext.size(); i++) {
      const Component* component = choose(i, sample, warning);
      require(component != nullptr || if_missing != "error",
              "the sample of \"{}\", at byte {}, has no component \"{}\"", sample[0].name,
              sample[0].data.offset, ext[i]);
      listing.add(component);
      found += component != nullptr;
    }
    if (found == 0) {
      warning.note(
          "the sample of \"{}\" has nothing that `ext` asks for; that file's extension, "
          "all after the first dot, is \"{}\"",
          sample[0].name, sample[0].extension);
    }
    if (found < ext.size() && if_missing == "skip") {
      listing.parts.resize(listing.parts.size() - ext.size());
    }
    return found == ext.size();
  }

  const SamplingOptions& sampling() const { return options.sampling(); }
  int64_t size() const { return shards.size(); }
  uint64_t fingerprint() const { return shards.fingerprint(); }

  std::span<const Listing::Part> parts_at(io::ShardSet::Position position) const {
    return std::span(listings[position.shard].parts)
        .subspan(position.record * ext.size(), ext.size());
  }

  std::string source_of(size_t shard, const Listing::Part& part) const {
    return fmt::format("{}:{}:{}", shards.path(shard), part.data.offset,
                       listings[shard].name(part));
  }

  std::string name(int64_t record) const {
    const io::ShardSet::Position position = shards.locate(record);
    for (const Listing::Part& part : parts_at(position)) {
      if (!part.is_missing()) return source_of(position.shard, part);
    }
    return fmt::format("{}, sample {}", shards.path(position.shard), position.record);
  }

  // From the first part's header to the last one's end; nothing if much else lies between them.
  static io::Extent span_of(std::span<const Listing::Part> parts) {
    constexpr uint64_t kWorthARequest = 1 << 20;
    uint64_t begin = UINT64_MAX, end = 0, wanted = 0;
    for (const Listing::Part& part : parts) {
      if (part.is_missing()) continue;
      begin = std::min(begin, part.data.offset - io::kTarBlock);
      end = std::max(end, part.data.end());
      wanted += part.data.size;
    }
    if (begin >= end || end - begin > wanted + kWorthARequest) return {};
    return {begin, end - begin};
  }

  void load(int64_t record, Sample& sample) const {
    const io::ShardSet::Position position = shards.locate(record);
    const Listing& listing = listings[position.shard];
    shards.read(position.shard, [&](const io::ByteSource& file) {
      const io::Prefetched archive(file, span_of(parts_at(position)));
      for (int i = 0; i < std::ssize(ext); i++) {
        const Listing::Part& part = parts_at(position)[i];
        if (part.is_missing()) {
          sample.allocate_output(i, {0}, dtypes[i]);
          sample.set_source_info(i, fmt::format("the missing \"{}\" of {}", ext[i], name(record)));
          continue;
        }
        if (!indexes.empty()) {
          io::webdataset::check_indexed(archive, part.data, listing.extension(part));
        }
        check_limit(Limit::kRecordBytes, part.data.size, listing.name(part));
        require(part.data.size % size_of(dtypes[i]) == 0,
                "\"{}\" has {} bytes, which is not a whole number of {} values", listing.name(part),
                part.data.size, dtypes[i]);
        const auto count = static_cast<int64_t>(part.data.size / size_of(dtypes[i]));
        const View& output = sample.allocate_output(i, {count}, dtypes[i]);
        archive.read(part.data.offset, {output.as<char>(), part.data.size});
        sample.set_source_info(i, source_of(position.shard, part));
      }
    });
  }
};

const auto registered = register_op<WebDatasetReader>("readers__Webdataset");

}  // namespace
}  // namespace headrace
