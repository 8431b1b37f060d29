#include "io/formats/lmdb.h"

#include <bit>
#include <utility>

#include "core/error.h"
#include "core/limits.h"
#include "io/formats/compression.h"

namespace headrace::io::lmdb {
namespace {

// Begins every page, and is followed by the 16-bit offsets of the page's nodes.
struct PageHeader {
  uint64_t number;
  uint16_t unused, flags, offsets_end, nodes_begin;
};
constexpr uint16_t kBranchPage = 0x01, kLeafPage = 0x02;

// Followed by the key and, in a leaf, by the value or the number of the page where that begins.
struct NodeHeader {
  uint32_t value_size;  // in a branch, the child's page, with `flags` as its high bits
  uint16_t flags, key_size;
};
constexpr uint16_t kValueOnOwnPages = 0x01;

struct Tree {
  uint32_t page_size;  // only in the tree of free pages
  uint16_t flags, depth;
  uint64_t branch_pages, leaf_pages, overflow_pages, entries, root;
};

// Each of the first two pages has one, and the one with the later transaction holds.
struct Meta {
  PageHeader page;
  uint32_t magic, version;
  uint64_t address, map_size;
  Tree free, main;
  uint64_t last_page, transaction;
};
constexpr uint32_t kMagic = 0xBEEFC0DE, kVersion = 1;

Meta meta_at(ReadWindow& window, uint64_t offset) {
  const auto meta = number_at<Meta>(window.view({offset, sizeof(Meta)}), 0);
  const uint32_t page_size = meta.free.page_size;
  require(meta.magic == kMagic && meta.version == kVersion && std::has_single_bit(page_size) &&
              page_size >= sizeof(Meta) && page_size <= 1 << 16,
          "it is damaged, or is not a database of LMDB 0.9 from a 64-bit machine");
  return meta;
}

class Walk {
 public:
  Walk(const ByteSource& file, uint64_t page_size)
      : window_(file), page_size_(page_size), is_seen_(file.size() / page_size) {}

  void visit(uint64_t number, int depth) {
    check_limit(Limit::kNesting, depth, "its tree");
    check_page(number);
    require(!is_seen_[number], "it is damaged: page {} is used twice", number);
    is_seen_[number] = true;

    // A copy, since the window moves on to the children.
    const std::string page(window_.view({number * page_size_, page_size_}));
    const auto header = take<PageHeader>(page, 0, number);
    const int kind = header.flags & (kBranchPage | kLeafPage);
    require(header.number == number && (kind == kBranchPage || kind == kLeafPage),
            "page {} is damaged", number);
    for (size_t at = sizeof header; at < header.offsets_end; at += sizeof(uint16_t)) {
      const size_t offset = take<uint16_t>(page, at, number);
      const auto node = take<NodeHeader>(page, offset, number);
      if (kind == kBranchPage) {
        visit(uint64_t{node.flags} << 32 | node.value_size, depth + 1);
      } else {
        values.push_back(value_of(node, page, offset + sizeof node + node.key_size, number));
      }
    }
  }

  std::vector<Extent> values;

 private:
  template <class T>
  static T take(std::string_view page, size_t offset, uint64_t number) {
    require(Extent{offset, sizeof(T)}.lies_within(page.size()), "page {} is damaged", number);
    return number_at<T>(page, offset);
  }

  void check_page(uint64_t number) const {
    require(number < is_seen_.size(), "it is cut short: it has {} pages, but needs page {}",
            is_seen_.size(), number);
  }

  Extent value_of(NodeHeader node, std::string_view page, size_t offset, uint64_t number) const {
    require((node.flags & ~kValueOnOwnPages) == 0,
            "it has named databases or several values for a key, which are not supported");
    if (node.flags == 0) {
      require(Extent{offset, node.value_size}.lies_within(page_size_), "page {} is damaged",
              number);
      return {number * page_size_ + offset, node.value_size};
    }
    const auto first = take<uint64_t>(page, offset, number);
    check_page(first);
    const Extent value{first * page_size_ + sizeof(PageHeader), node.value_size};
    check_page((value.end() - 1) / page_size_);
    return value;
  }

  ReadWindow window_;
  uint64_t page_size_;
  std::vector<bool> is_seen_;
};

}  // namespace

std::vector<Extent> scan(const ByteSource& file) {
  ReadWindow window(file);
  refuse_compressed(window);
  const Meta first = meta_at(window, 0), second = meta_at(window, first.free.page_size);
  const Tree& tree = (second.transaction > first.transaction ? second : first).main;

  Walk walk(file, first.free.page_size);
  if (tree.entries > 0) walk.visit(tree.root, 1);
  require(walk.values.size() == tree.entries,
          "it is damaged: it should have {} entries, but has {}", tree.entries, walk.values.size());
  return std::move(walk.values);
}

}  // namespace headrace::io::lmdb
