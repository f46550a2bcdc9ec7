#include "cpp_tb/trace/fst_writer.h"

#define ZLIB_CONST
#include <zlib.h>

#include <bit>
#include <new>
#include <numbers>

namespace smx::trace {
namespace {

enum class Section : uint8_t { Header = 0, Geometry = 3, Hierarchy = 4, Changes = 5 };
constexpr char kWireVariable = 16, kTextVariable = 21;
constexpr char kEnterScope = '\xfe', kLeaveScope = '\xff';
constexpr char kTimeExponent = -10;

std::string big_endian(uint64_t number) {
  std::string bytes;
  for (int shift = 56; shift >= 0; shift -= 8) bytes += static_cast<char>(number >> shift);
  return bytes;
}

// Seven bits a byte, the lowest first.
void put_varint(std::string& out, uint64_t number) {
  for (; number >= 0x80; number >>= 7) out += static_cast<char>(number | 0x80);
  out += static_cast<char>(number);
}

std::string section(Section kind, const std::string& body) {
  return static_cast<char>(kind) + big_endian(sizeof(uint64_t) + body.size()) + body;
}

std::string deflated(std::string_view bytes, bool as_gzip) {
  z_stream stream{};
  const int window = as_gzip ? MAX_WBITS + 16 : MAX_WBITS;
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, window, 8, Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  std::string out(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = out.size();
  deflate(&stream, Z_FINISH);
  out.resize(stream.total_out);
  deflateEnd(&stream);
  return out;
}

// A reader knows that bytes were left as they are from their unchanged length.
std::string packed(const std::string& bytes) {
  constexpr size_t kWorthPacking = 64;
  if (bytes.size() < kWorthPacking) return bytes;
  std::string smaller = deflated(bytes, false);
  return smaller.size() < bytes.size() ? smaller : bytes;
}

// `steps` is how many of the block's times have passed since the signal's last change.
void put_change(std::string& out, unsigned bits, uint64_t steps, std::string_view value) {
  if (bits == FstWriter::kText) {
    put_varint(out, steps << 1);
    put_varint(out, value.size());
    out += value;
  } else if (bits == 1) {
    put_varint(out, value == "z" ? steps << 4 | 3 : steps << 2 | (value == "1" ? 2 : 0));
  } else if (value.find('z') != std::string_view::npos) {
    put_varint(out, steps << 1 | 1);
    out += value;
  } else {
    put_varint(out, steps << 1);
    for (size_t first = 0; first < bits; first += 8) {
      unsigned byte = 0;
      for (size_t i = first; i < first + 8; ++i) byte = byte << 1 | (i < bits ? value[i] & 1 : 0);
      out += static_cast<char>(byte);
    }
  }
}

}  // namespace

void FstWriter::enter(std::string_view scope) {
  hierarchy_.append({kEnterScope, 0}).append(scope).append(2, '\0');
  ++scopes_;
}

void FstWriter::leave() { hierarchy_ += kLeaveScope; }

FstWriter::Handle FstWriter::declare(std::string_view name, unsigned bits) {
  add_variable(name, bits, 0);
  signals_.push_back({.bits = bits, .value = std::string(bits, 'x')});
  return signals_.size() - 1;
}

void FstWriter::declare_alias(std::string_view name, Handle signal) {
  add_variable(name, signals_[signal].bits, signal + 1);
}

void FstWriter::add_variable(std::string_view name, unsigned bits, uint64_t alias) {
  hierarchy_.append({bits == kText ? kTextVariable : kWireVariable, 0}).append(name) += '\0';
  put_varint(hierarchy_, bits);
  put_varint(hierarchy_, alias);
  ++variables_;
}

void FstWriter::set_time(uint64_t time) {
  if (changed_bytes_ >= block_bytes_) end_block();
  if (times_.empty()) {
    if (block_count_ == 0) first_time_ = time;
    for (const Signal& signal : signals_) {
      if (signal.bits != kText) frame_ += signal.value;
    }
  }
  times_.push_back(last_time_ = time);
}

void FstWriter::set(Handle handle, std::string_view value) {
  Signal& signal = signals_[handle];
  if (signal.has_value && signal.value == value) return;
  const size_t now = times_.size() - 1;
  const size_t before = signal.changes.size();
  put_change(signal.changes, signal.bits, now - signal.last_time, value);
  changed_bytes_ += signal.changes.size() - before;
  signal.has_value = true;
  signal.value = value;
  signal.last_time = now;
}

// A block has the signals' values before it, each signal's changes, where those lie, and the times.
void FstWriter::end_block() {
  // GTKWave can misread a block in which the first signal has no change.
  if (Signal& first = signals_.front(); first.changes.empty()) {
    put_change(first.changes, first.bits, 0, first.value);
    changed_bytes_ += first.changes.size();
  }
  std::string body =
      big_endian(times_.front()) + big_endian(times_.back()) + big_endian(changed_bytes_);
  const std::string frame = packed(frame_);
  put_varint(body, frame_.size());
  put_varint(body, frame.size());
  put_varint(body, signals_.size());
  body += frame;

  put_varint(body, signals_.size());
  size_t last_place = body.size();
  body += 'Z';
  std::string places;
  for (Signal& signal : signals_) {
    if (signal.changes.empty()) {
      put_varint(places, 1 << 1);  // Skips one signal.
      continue;
    }
    put_varint(places, (body.size() - last_place) << 1 | 1);
    last_place = body.size();
    const std::string changes = packed(signal.changes);
    put_varint(body, changes.size() < signal.changes.size() ? signal.changes.size() : 0);
    body += changes;
    signal.changes.clear();
    signal.last_time = 0;
  }
  body += places + big_endian(places.size());

  std::string steps;
  for (size_t i = 0; i < times_.size(); ++i)
    put_varint(steps, times_[i] - (i == 0 ? 0 : times_[i - 1]));
  const std::string packed_steps = packed(steps);
  body += packed_steps + big_endian(steps.size()) + big_endian(packed_steps.size()) +
          big_endian(times_.size());

  blocks_ += section(Section::Changes, body);
  ++block_count_;
  times_.clear();
  frame_.clear();
  changed_bytes_ = 0;
}

std::string FstWriter::finish() {
  if (!times_.empty()) end_block();
  std::string header = big_endian(first_time_) + big_endian(last_time_);
  for (const uint64_t field : {std::bit_cast<uint64_t>(std::numbers::e), uint64_t{block_bytes_},
                               scopes_, variables_, uint64_t{signals_.size()}, block_count_}) {
    header += big_endian(field);
  }
  header += kTimeExponent;
  header += "smx";
  constexpr size_t kHeaderBytes =
      321;  // The date is left blank, so that equal runs give equal files.
  header.resize(kHeaderBytes);

  std::string widths;
  for (const Signal& signal : signals_)
    put_varint(widths, signal.bits == kText ? ~uint32_t{0} : signal.bits);
  return section(Section::Header, header) + blocks_ +
         section(Section::Geometry,
                 big_endian(widths.size()) + big_endian(signals_.size()) + packed(widths)) +
         section(Section::Hierarchy, big_endian(hierarchy_.size()) + deflated(hierarchy_, true));
}

}  // namespace smx::trace
