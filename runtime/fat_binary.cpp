// NVIDIA does not document this format. The layouts here are what nvcc 12.4 and 13.0 write.
#include "runtime/fat_binary.h"

#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <charconv>
#include <cstdint>

#include "arch/error.h"
#include "runtime/binary_view.h"

namespace smx {
namespace {

constexpr uint32_t kMagic = 0xba55ed50;
constexpr uint16_t kPtxKind = 1;
constexpr uint64_t kLz4Flag = 0x2000;
constexpr uint64_t kZstdFlag = 0x8000;
constexpr uint64_t kMaxPtxBytes = uint64_t{1} << 30;
constexpr std::string_view kWhat = "the program's fat binary";

struct Header {
  uint32_t magic;
  uint16_t version;
  uint16_t header_bytes;
  uint64_t entry_bytes;
};

struct Entry {
  uint16_t kind;
  uint16_t version;
  uint32_t header_bytes;
  uint64_t padded_bytes;
  uint32_t compressed_bytes;
  uint32_t options_offset;
  uint32_t code_version;
  uint32_t architecture;
  uint32_t name_offset;
  uint32_t name_bytes;
  uint64_t flags;
  uint64_t reserved;
  uint64_t expanded_bytes;
};

Header read_header(std::string_view bytes) {
  const auto header = BinaryView(bytes, kWhat).read<Header>(0);
  if (header.magic != kMagic || header.header_bytes < sizeof(Header))
    throw Error("{} is of an unknown format", kWhat);
  return header;
}

std::string expand(const Entry& entry, const BinaryView& bytes) {
  if ((entry.flags & (kLz4Flag | kZstdFlag)) == 0)
    return std::string(bytes.slice(entry.header_bytes, entry.padded_bytes));
  const std::string_view packed = bytes.slice(entry.header_bytes, entry.compressed_bytes);
  if (entry.expanded_bytes > kMaxPtxBytes) throw Error("{} holds more than 1 GiB of PTX", kWhat);
  std::string text(entry.expanded_bytes, '\0');
  const size_t size =
      (entry.flags & kZstdFlag) != 0
          ? ZSTD_decompress(text.data(), text.size(), packed.data(), packed.size())
          : LZ4_decompress_safe(packed.data(), text.data(), packed.size(), text.size());
  if (size != text.size()) bytes.fail();
  return text;
}

// An entry's header ends with the options that nvcc would give to ptxas.
unsigned register_limit(std::string_view header) {
  constexpr std::string_view kOption = "-maxrregcount";
  const size_t option = header.rfind(kOption);
  unsigned limit = 0;
  if (option != std::string_view::npos && option + kOption.size() < header.size())
    std::from_chars(header.begin() + option + kOption.size() + 1, header.end(), limit);
  return limit;
}

// NVIDIA's library for launches from the device, which nvcc links in unasked.
bool is_device_runtime(const EmbeddedPtx& ptx) {
  return ptx.text.find("__CNPRT_VERSION_NUMBER__") != std::string::npos;
}

}  // namespace

std::string ptx_name(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  return std::string(path.substr(0, path.rfind(".cu"))) + ".ptx";
}

FatBinary::FatBinary(const void* start) {
  const auto* bytes = static_cast<const char*>(start);
  const Header header = read_header({bytes, sizeof(Header)});
  entries_ = {bytes + header.header_bytes, header.entry_bytes};
}

FatBinary FatBinary::take_from(std::string_view& section) {
  const Header header = read_header(section);
  FatBinary binary;
  binary.entries_ = BinaryView(section, kWhat).slice(header.header_bytes, header.entry_bytes);
  section.remove_prefix(header.header_bytes + header.entry_bytes);
  section.remove_prefix(std::min(section.find_first_not_of('\0'), section.size()));
  return binary;
}

std::optional<std::string_view> FatBinary::find_ptx() const {
  std::optional<std::string_view> best;
  uint32_t oldest = UINT32_MAX;
  for (std::string_view rest = entries_; !rest.empty();) {
    const BinaryView bytes(rest, kWhat);
    const auto entry = bytes.read<Entry>(0);
    if (entry.header_bytes < sizeof(Entry)) bytes.fail();
    const size_t size =
        entry.header_bytes + bytes.slice(entry.header_bytes, entry.padded_bytes).size();
    if (entry.kind == kPtxKind && entry.architecture < oldest) {
      oldest = entry.architecture;
      best = rest.substr(0, size);
    }
    rest.remove_prefix(size);
  }
  return best;
}

std::optional<EmbeddedPtx> FatBinary::ptx(std::string_view program) const {
  const auto found = find_ptx();
  if (!found) return std::nullopt;
  const BinaryView bytes(*found, kWhat);
  const auto entry = bytes.read<Entry>(0);
  std::string text = expand(entry, bytes);
  text.resize(std::min(text.find('\0'), text.size()));
  return EmbeddedPtx{
      std::move(text),
      ptx_name(entry.name_bytes == 0 ? program : bytes.slice(entry.name_offset, entry.name_bytes)),
      register_limit(bytes.slice(0, entry.header_bytes))};
}

bool FatBinary::has_own_code() const {
  const auto found = ptx("");
  return found ? !is_device_runtime(*found) : !entries_.empty();
}

GpuCode link_gpu_code(const std::vector<FatBinary>& binaries, std::string_view program) {
  std::vector<PtxSource> sources;
  unsigned max_registers = 0;
  for (const FatBinary& binary : binaries) {
    auto ptx = binary.ptx(program);
    if (!ptx) throw Error("some of the GPU code of {} has no PTX: {}", program, kRebuildAdvice);
    if (is_device_runtime(*ptx)) continue;
    max_registers = std::max(max_registers, ptx->max_registers);
    sources.push_back({std::move(ptx->text), std::move(ptx->origin)});
  }
  if (sources.empty()) throw Error("{} has no kernels of its own", program);
  return {PtxModule(std::move(sources)), max_registers};
}

}  // namespace smx
