#include "io/datasets/shard_set.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/random.h"
#include "io/datasets/scanning.h"
#include "io/remote/listing_cache.h"

namespace headrace::io {
namespace {

constexpr uint64_t kBlocksInRound = 32;

// Null if the paths are shards.
std::unique_ptr<ManifestSet> manifests_among(const std::vector<std::string>& paths,
                                             const ShardFormat& format) {
  if (format.name.empty() || std::ranges::none_of(paths, is_manifest_name)) return nullptr;
  require(std::ranges::all_of(paths, is_manifest_name), "manifests and shards cannot be mixed");
  require(format.variant.has_value(), "a manifest takes the place of indexes; leave those out");
  require(!format.is_filtered,
          "a manifest cannot be filtered; give `headrace index` the `--filter`");
  return std::make_unique<ManifestSet>(paths, format);
}

std::vector<std::string> paths_in(const ManifestSet& manifests) {
  std::vector<std::string> paths;
  paths.reserve(manifests.shards().size());
  for (const ManifestSet::Shard& shard : manifests.shards()) paths.push_back(shard.described.path);
  return paths;
}

}  // namespace

ShardListing ShardListing::of(std::vector<Extent> records) {
  ShardListing listing{std::move(records)};
  for (const Extent& record : listing.records) {
    listing.fingerprint = mix_seed(listing.fingerprint, record.size);
  }
  return listing;
}

struct ShardSet::Fetched : Block {
  std::shared_ptr<const ShardListing> listing;
  std::unique_ptr<ByteSource> whole;  // or else
  FetchedParts parts;
};

ShardSet::ShardSet(const std::vector<std::string>& paths, ShardFormat format, bool is_streaming)
    : format_(std::move(format)),
      manifests_(manifests_among(paths, format_)),
      files_(manifests_ ? paths_in(*manifests_) : paths) {
  require(!is_streaming || (!manifests_ && format_.variant),
          "`streaming` is for shards that have neither a manifest nor indexes");
  layout_.is_estimated = is_streaming;
  lay_out(manifests_     ? take_from_manifests()
          : is_streaming ? list_first_and_last(paths)
                         : list_all());
}

std::vector<ShardSet::Summary> ShardSet::list_all() {
  std::vector<Summary> summaries(files_.size());
  listings_.resize(files_.size());
  scan_shards(files_, [&](size_t shard, const File& file, ParseWarning& warning) {
    listings_[shard] = list(shard, file, warning, summaries[shard]);
    listings_[shard].records.shrink_to_fit();
  });
  return summaries;
}

std::vector<ShardSet::Summary> ShardSet::list_first_and_last(
    const std::vector<std::string>& paths) const {
  std::vector<std::string> outer{paths.front()};
  if (paths.size() > 1) outer.push_back(paths.back());
  std::vector<Summary> found(outer.size());
  scan_shards(ShardFiles(outer), [&](size_t i, const File& file, ParseWarning& warning) {
    list(i * (paths.size() - 1), file, warning, found[i]);
  });
  require(found[0].records > 0, "there are no samples in \"{}\", which stands for all shards",
          path(0));
  std::vector<Summary> summaries(paths.size(), found.front());
  summaries.back() = found.back();
  return summaries;
}

std::vector<ShardSet::Summary> ShardSet::take_from_manifests() {
  std::vector<Summary> summaries;
  for (const ManifestSet::Shard& shard : manifests_->shards()) {
    const ManifestShard& described = shard.described;
    const bool is_compressed = described.expanded_bytes > 0;
    files_.expect_size(summaries.size(), described.bytes);
    summaries.push_back({shard.records, mix_seed(described.checksum, shard.records),
                         is_compressed ? described.expanded_bytes : described.bytes,
                         is_compressed});
  }
  return summaries;
}

ShardListing ShardSet::list(size_t shard, const File& file, ParseWarning& warning,
                            Summary& summary) const {
  const Compression compression =
      format_.name.empty() ? Compression::kNone : compression_of_shard(file);
  summary.is_compressed = compression != Compression::kNone;
  std::optional<CachedListing> cached;
  if (format_.variant) {
    cached.emplace(file, format_.name + *format_.variant,
                   file.is_remote() || summary.is_compressed);
  }

  ShardListing listing;
  if (auto fields = cached ? cached->load() : std::nullopt) {
    const std::vector<uint64_t> numbers = from_bytes<uint64_t>(fields->at(0));
    listing = {from_bytes<Extent>(fields->at(1)), numbers.at(0), std::move(fields->at(2))};
    summary.bytes = numbers.at(1);
    warning.note("{}", fields->at(3));
  } else {
    with_content(file, compression, [&](const ByteSource& content) {
      listing = format_.list(shard, content, warning);
      summary.bytes = content.size();
    });
    const std::vector<uint64_t> numbers{listing.fingerprint, summary.bytes};
    if (cached) {
      cached->store(
          {as_bytes(numbers), as_bytes(listing.records), listing.details, warning.text()});
    }
  }
  summary.records = std::ssize(listing.records);
  summary.fingerprint = listing.fingerprint;
  return listing;
}

void ShardSet::lay_out(const std::vector<Summary>& summaries) {
  int64_t records = 0;
  uint64_t bytes = 0;
  bool is_read_whole = layout_.is_estimated;
  for (size_t shard = 0; shard < summaries.size(); shard++) {
    const Summary& summary = summaries[shard];
    layout_.ends.push_back(records += summary.records);
    bytes += summary.bytes;
    is_read_whole |= summary.is_compressed;
    fingerprint_ = files_.add_to_fingerprint(fingerprint_, shard, summary.fingerprint);
  }
  require(records > 0, "there are no samples in \"{}\"{}{}", path(0),
          files_.size() > 1 ? " or in the other files" : "",
          format_.is_filtered ? " that pass `filter`" : "");
  layout_.record_bytes = static_cast<int64_t>(std::clamp<uint64_t>(bytes / records, 1, INT32_MAX));
  layout_.most = is_read_whole ? 0 : BlockLayout::records_per_block(layout_.record_bytes);
  layout_.is_preferred = is_read_whole || manifests_ || files_.has_remote();
}

ShardSet::Position ShardSet::locate(int64_t record) const {
  record %= size();
  const size_t shard = layout_.part_of(record);
  return {shard, record - layout_.records_of(shard).begin};
}

const ShardListing* ShardSet::listing(size_t shard) const {
  return listings_.empty() ? nullptr : &listings_[shard];
}

// Null when streaming.
std::shared_ptr<const ShardListing> ShardSet::known_listing(size_t shard) const {
  if (manifests_) return manifests_->listing(shard);
  return {std::shared_ptr<void>(), listing(shard)};
}

std::string ShardSet::name(const Record& record) const {
  return fmt::format("{} at index {}", path(record.shard), record.extent().offset);
}

std::string ShardSet::name(int64_t record) const {
  const auto [shard, index] = locate(record);
  const ShardListing* known = listing(shard);
  if (known == nullptr) return fmt::format("{}, sample {}", path(shard), index);
  return fmt::format("{} at index {}", path(shard), known->records[index].offset);
}

std::shared_ptr<const BlockReader::Block> ShardSet::fetch(RecordRange records) const {
  const Position first = locate(records.begin);
  auto block = std::make_shared<Fetched>();
  block->listing = known_listing(first.shard);
  files_.read(first.shard, [&](const File& file) {
    if (layout_.most > 0) {
      const auto extents = block->listing->records.begin() + first.record;
      block->parts = {file, {extents, extents + records.size()}, *memory_};
      if (++blocks_fetched_ % kBlocksInRound == 0) memory_->end_round();
      return;
    }
    block->whole = decompress(file, compression_of_shard(file));
    if (block->listing) return;
    ParseWarning warning;
    block->listing =
        std::make_shared<ShardListing>(format_.list(first.shard, *block->whole, warning));
    const int64_t found = std::ssize(block->listing->records);
    require(found > 0, "it has no samples");
    if (found != records.size()) {
      warning.note(
          "it has {} samples, and the first shard has {}. Streaming takes {} from each, so "
          "some come twice or wait for a later pass; a manifest from `headrace index` gives "
          "each once",
          found, records.size(), records.size());
    }
    if (!warning.text().empty()) warn_once_("\"{}\": {}", path(first.shard), warning.text());
  });
  return block;
}

// Where a shard is longer than was guessed, each pass goes on where the last one ended.
int64_t ShardSet::wrap_around(int64_t record, Position position,
                              const ShardListing& listing) const {
  const int64_t taken = record / size() * layout_.records_of(position.shard).size();
  return (taken + position.record) % std::ssize(listing.records);
}

void ShardSet::read(int64_t record, const std::function<void(const Record&)>& use) const {
  Position position = locate(record);
  const auto block = std::static_pointer_cast<const Fetched>(block_with(record));
  const auto listing = block ? block->listing : known_listing(position.shard);
  if (layout_.is_estimated) position.record = wrap_around(record, position, *listing);
  files_.read(position.shard, [&](const File& file) {
    if (block && block->whole) return use({position, *block->whole, *listing});
    if (block) return use({position, Prefetched(file, block->parts), *listing});
    if (!file.is_remote()) return use({position, file, *listing});
    const FetchedParts alone(file, {listing->records[position.record]}, Pool::for_this_thread());
    use({position, Prefetched(file, alone), *listing});
  });
}

}  // namespace headrace::io
