#include "plugin/library_file.h"

#include <elf.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <span>
#include <vector>

#include "core/error.h"
#include "io/fs/local.h"
#include "io/fs/path.h"
#include "plugin/locations.h"

namespace headrace::plugin {
namespace {

// Classes whose members every binary that was built against DALI's own headers imports.
constexpr std::array<std::string_view, 5> kDaliSymbols{
    "_ZN4dali14SchemaRegistry", "_ZN4dali8OpSchema", "_ZN4dali19CPUOperatorRegistry",
    "_ZN4dali19GPUOperatorRegistry", "_ZN4dali21MixedOperatorRegistry"};

class ElfReader {
 public:
  explicit ElfReader(const std::string& path) : file_(io::local_file_system().open(path)) {}

  size_t size() const { return file_->size(); }

  void check_within(size_t offset, size_t bytes) const {
    require(offset <= size() && bytes <= size() - offset,
            "the file is cut short or damaged; build or copy it again");
  }

  template <class T>
  std::vector<T> read(size_t offset, size_t bytes) const {
    check_within(offset, bytes);
    std::vector<T> items(bytes / sizeof(T));
    file_->read(offset, {reinterpret_cast<char*>(items.data()), items.size() * sizeof(T)});
    return items;
  }

  // A section of names, with a terminator for certain. Empty if there is no such section.
  std::vector<char> names(std::span<const Elf64_Shdr> sections, size_t index) const {
    std::vector<char> table;
    if (index < sections.size()) {
      table = read<char>(sections[index].sh_offset, sections[index].sh_size);
    }
    table.push_back('\0');
    return table;
  }

 private:
  std::unique_ptr<io::File> file_;
};

std::string_view name_at(const std::vector<char>& names, size_t offset) {
  return offset < names.size() ? &names[offset] : "";
}

Elf64_Ehdr read_header(const ElfReader& file) {
  const auto magic = file.read<char>(0, std::min<size_t>(SELFMAG, file.size()));
  require(std::string_view(magic.data(), magic.size()) == ELFMAG,
          "it is not a shared library; `headrace plugin build` makes one from sources");
  const Elf64_Ehdr header = file.read<Elf64_Ehdr>(0, sizeof(Elf64_Ehdr))[0];
  const auto& own = *static_cast<const Elf64_Ehdr*>(own_base_address());
  require(header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_machine == own.e_machine,
          "it was built for another kind of processor; build it on this machine");
  return header;
}

void note_symbol(std::string_view name, const Elf64_Sym& symbol, LibraryFile& library) {
  const bool is_defined = symbol.st_shndx != SHN_UNDEF;
  if (is_defined && name.starts_with(kEntryPrefix)) {
    int abi = 0;
    std::from_chars(name.data() + kEntryPrefix.size(), name.data() + name.size(), abi);
    library.abi = std::max(library.abi, abi);
  } else if (!is_defined) {
    if (ELF64_ST_BIND(symbol.st_info) == STB_GLOBAL) library.imports.emplace_back(name);
    library.needs_dali_abi |= std::any_of(kDaliSymbols.begin(), kDaliSymbols.end(),
                                          [&](auto start) { return name.starts_with(start); });
  }
}

}  // namespace

LibraryFile inspect(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) {
    if (errno != ENOENT) io::fail_on_path("open", path, errno);
    fail(ErrorKind::kNotFound, "there is no such file; check the path, or build the plugin first");
  }
  require(!S_ISDIR(status.st_mode), "it is a folder; load_directory loads those");
  LibraryFile library{.identity = {status.st_dev, status.st_ino}};

  const ElfReader file(path);
  const Elf64_Ehdr header = read_header(file);
  library.is_shared = header.e_type == ET_DYN;
  // The system's loader would map what is missing, and die on touching it.
  for (const auto& segment :
       file.read<Elf64_Phdr>(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr))) {
    if (segment.p_type == PT_LOAD) file.check_within(segment.p_offset, segment.p_filesz);
  }

  const auto sections = file.read<Elf64_Shdr>(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  const std::vector<char> section_names = file.names(sections, header.e_shstrndx);
  for (const Elf64_Shdr& section : sections) {
    const std::string_view name = name_at(section_names, section.sh_name);
    library.has_entry |= name == "headrace_plugin" || name == "headrace_operators";
    if (section.sh_type != SHT_DYNSYM) continue;
    const std::vector<char> names = file.names(sections, section.sh_link);
    for (const auto& symbol : file.read<Elf64_Sym>(section.sh_offset, section.sh_size)) {
      note_symbol(name_at(names, symbol.st_name), symbol, library);
    }
  }
  return library;
}

}  // namespace headrace::plugin
