#include "io/tables/table_set.h"

#include <algorithm>
#include <utility>

#include "core/hash.h"
#include "core/limits.h"
#include "io/datasets/scanning.h"
#include "io/fs/in_parallel.h"
#include "io/fs/url.h"
#include "io/remote/listing_cache.h"

namespace headrace::io {
namespace {

// A local table of paths and labels is kept whole, since its few large parts would mix badly.
constexpr int64_t kSmallTableBytes = 256 << 20, kSmallRowBytes = 1024;

constexpr size_t kTableThreads = 8;

// After those of TableLibrary::describe comes, for each part, the list of rows that pass.
constexpr size_t kFieldsOfPart = 3;

const TableLibrary* lent_library = nullptr;  // set when Python's module is imported

const TableLibrary& table_library() {
  require(lent_library != nullptr, "tables are read with pyarrow, so only Python can read them");
  return *lent_library;
}

std::vector<ColumnType> types_in(const std::vector<std::string>& fields, size_t count) {
  std::vector<ColumnType> types(count);
  for (size_t i = 0; i < count; i++) types[i] = ColumnType::from_text(fields.at(i));
  return types;
}

}  // namespace

void set_table_library(std::unique_ptr<TableLibrary> library) { lent_library = library.release(); }

struct TableSet::Fetched : Block {
  std::shared_ptr<const ArrowArray> rows;
};

TableSet::TableSet(std::vector<std::string> paths, TableFormat format,
                   std::vector<std::string> columns, const std::string& filter)
    : library_(table_library()),
      format_(std::move(format)),
      columns_(std::move(columns)),
      filter_(filter),
      files_(std::move(paths)),
      is_remote_(files_.has_remote()),
      variant_(fmt::format("{} {} {}", format_.name, filter.size(), filter)),
      types_(columns_.size()) {
  require(!columns_.empty(), "`columns` is empty");
  for (const std::string& column : columns_) variant_.append(1, '\0').append(column);

  std::vector<Fields> listings(files_.size());
  if (is_in_memory()) {
    listings[0] = list(0, nullptr);
  } else {
    scan_shards(files_, [&](size_t file, const File& opened, ParseWarning& /*warning*/) {
      if (format_.name == "csv") {  // which is parsed whole anyway
        listings[file] = list(file, &opened);
        return;
      }
      const CachedListing cached(opened, variant_, opened.is_remote());
      std::optional<Fields> known = cached.load();
      listings[file] = known ? std::move(*known) : list(file, &opened);
      if (!known) cached.store({listings[file].begin(), listings[file].end()});
    });
  }
  for (size_t file = 0; file < files_.size(); file++)
    add_file(file, std::exchange(listings[file], {}));
  lay_out();
}

void TableSet::with_table(size_t file, const File* opened,
                          const std::function<void(const TableFile&)>& use) const {
  const std::string& path = files_.path(file);
  if (opened == nullptr) return use({format_, path, nullptr, ""});
  Compression compression = Compression::kNone;
  if (format_.name == "csv") compression = compression_of(head_of(*opened, 4));
  if (compression == Compression::kZlib) compression = Compression::kNone;  // as "x^" would be
  with_content(*opened, compression, [&](const ByteSource& content) {
    if (format_.name == "csv") check_limit(Limit::kRecordBytes, content.size(), "the file");
    const bool is_plain = compression == Compression::kNone && scheme_of(path).empty() &&
                          &file_system_of(path) == &storage_of(path);
    use({format_, path, &content, opened->version(), is_plain});
  });
}

TableSet::Fields TableSet::list(size_t file, const File* opened) const {
  Fields fields;
  with_table(file, opened, [&](const TableFile& table) {
    fields = library_.describe(table, columns_);
    const size_t end = fields.size();
    const size_t count = filter_.names().size();
    const std::vector<ColumnType> types =
        types_in(count == 0 ? Fields() : library_.describe(table, filter_.names()), count);
    for (size_t i = 0; i < count; i++) {
      require(types[i].lists.rank() == 0 && types[i].kind != ColumnType::kFile,
              "`filter` cannot compare the column \"{}\", which holds more than one value",
              filter_.names()[i]);
    }
    for (size_t i = columns_.size() + 1; i < end; i += kFieldsOfPart) {
      check_limit(Limit::kRecordBytes, std::stoull(fields[i + 1]), "one of its row groups");
      require(std::stoull(fields[i]) <= UINT32_MAX, "one of its row groups has {} rows", fields[i]);
      const std::string place = fields[i + 2];
      fields.emplace_back(count == 0 ? "" : as_bytes(rows_that_pass(table, place, types)));
    }
  });
  return fields;
}

std::vector<uint32_t> TableSet::rows_that_pass(const TableFile& table, const std::string& place,
                                               const std::vector<ColumnType>& types) const {
  const std::shared_ptr<const ArrowArray> part =
      library_.read(table, place, filter_.names(), types);
  std::vector<uint32_t> rows;
  std::vector<Scalar> values(types.size());
  for (int64_t row = 0; row < part->length; row++) {
    for (size_t i = 0; i < types.size(); i++) {
      const std::optional<Cell> cell = Cell::at(*part->children[i], types[i], row);
      values[i] = cell ? cell->scalar(types[i]) : Scalar();
    }
    if (filter_.accepts(values)) rows.push_back(static_cast<uint32_t>(row));
  }
  return rows;
}

void TableSet::add_file(size_t file, const Fields& fields) {
  const std::vector<ColumnType> types = types_in(fields, columns_.size());
  for (size_t i = 0; i < types.size(); i++) {
    const std::optional<ColumnType> joined = types_[i].joined_with(types[i]);
    if (!joined) {
      fail("the column \"{}\" is {} in \"{}\", but {} in the files before it", columns_[i],
           types[i].to_text(), files_.path(file), types_[i].to_text());
    }
    types_[i] = *joined;
  }
  for (std::string_view names = fields.at(types.size()); file == 0 && !names.empty();) {
    names.remove_prefix(class_names_.emplace_back(names.substr(0, names.find('\n'))).size() + 1);
  }

  const auto parts = std::span(fields).subspan(types.size() + 1);
  const size_t count = parts.size() / (kFieldsOfPart + 1);
  int64_t rows = 0;
  uint64_t content = 0;
  for (size_t i = 0; i < count; i++) {
    const auto own = parts.subspan(i * kFieldsOfPart);
    parts_.push_back({file, rows, std::stoll(own[0]), std::stoll(own[1]), own[2],
                      from_bytes<uint32_t>(parts[count * kFieldsOfPart + i])});
    rows += parts_.back().rows;
    content = hash_bytes(mix_seed(content, rows), parts_.back().kept);
  }
  fingerprint_ = is_in_memory() ? content : files_.add_to_fingerprint(fingerprint_, file, content);
}

void TableSet::lay_out() {
  int64_t records = 0, bytes = 0;
  for (const Part& part : parts_) {
    const int64_t count = filter_.empty() ? part.rows : std::ssize(part.kept);
    layout_.ends.push_back(records += count);
    if (count > 0) bytes += part.bytes;
  }
  require(records > 0, "there are no rows in {}{}{}",
          is_in_memory() ? "the table" : fmt::format("\"{}\"", files_.path(0)),
          files_.size() > 1 ? " or in the other files" : "",
          filter_.empty() ? "" : " that pass `filter`");
  layout_.record_bytes = std::max<int64_t>(1, bytes / records);

  const bool is_small = bytes <= kSmallTableBytes && layout_.record_bytes <= kSmallRowBytes;
  layout_.is_preferred = !is_in_memory() && format_.name != "csv" && (is_remote_ || !is_small);
  if (layout_.is_preferred) return;
  for_each_in_parallel(parts_.size(), is_in_memory() ? 1 : kTableThreads, [&](size_t part) {
    if (layout_.records_of(part).size() > 0) parts_[part].resident = read(parts_[part]);
  });
}

std::shared_ptr<const ArrowArray> TableSet::read(const Part& part) const {
  std::shared_ptr<const ArrowArray> rows;
  const auto read_from = [&](const TableFile& table) {
    rows = library_.read(table, part.place, columns_, types_);
    require(rows->length == part.rows, "the rows from {} on should be {}, but are {}",
            part.first_row, part.rows, rows->length);
  };
  if (is_in_memory()) {
    with_table(part.file, nullptr, read_from);
  } else {
    files_.read(part.file, [&](const File& file) { with_table(part.file, &file, read_from); });
  }
  return rows;
}

std::shared_ptr<const BlockReader::Block> TableSet::fetch(RecordRange records) const {
  auto block = std::make_shared<Fetched>();
  block->rows = read(parts_[layout_.part_of(records.begin)]);
  return block;
}

int64_t TableSet::row_in_part(int64_t record, size_t part) const {
  const int64_t index = record - layout_.records_of(part).begin;
  return filter_.empty() ? index : parts_[part].kept[index];
}

std::string TableSet::name(int64_t record) const {
  const size_t number = layout_.part_of(record);
  const Part& part = parts_[number];
  const int64_t row = part.first_row + row_in_part(record, number);
  if (is_in_memory()) return fmt::format("row {}", row);
  return fmt::format("{}, row {}", files_.path(part.file), row);
}

TableSet::Row TableSet::row(int64_t record) const {
  const size_t part = layout_.part_of(record);
  const int64_t index = row_in_part(record, part);
  if (parts_[part].resident) return {parts_[part].resident, index};
  return {std::static_pointer_cast<const Fetched>(block_with(record))->rows, index};
}

}  // namespace headrace::io
