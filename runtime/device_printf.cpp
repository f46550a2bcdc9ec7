#include "runtime/device_printf.h"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "arch/error.h"
#include "arch/occupancy.h"

namespace smx {
namespace {

constexpr long kWidestField = 1 << 20;

bool is_one_of(char letter, std::string_view letters) {
  return letters.find(letter) != std::string_view::npos;
}

template <typename Value>
std::string host_printf(const std::string& conversion, long width, long precision, Value value) {
  const auto print = [&](char* out, size_t room) {
    return std::snprintf(out, room, conversion.c_str(), static_cast<int>(width),
                         static_cast<int>(precision), value);
  };
  std::string text(std::max(print(nullptr, 0), 0), '\0');
  print(text.data(), text.size() + 1);
  return text;
}

class Formatter {
 public:
  Formatter(std::string_view format, uint64_t arguments, const DeviceReader& read)
      : rest_(format), arguments_(arguments), read_(read) {}

  std::optional<Printed> run() {
    while (!rest_.empty() && !starved_) {
      printed_.text += take(rest_.find('%'));
      if (!rest_.empty()) printed_.text += convert();
    }
    return starved_ ? std::nullopt : std::optional(printed_);
  }

 private:
  std::string_view take(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  std::string take_any(std::string_view letters) {
    return std::string(take(rest_.find_first_not_of(letters)));
  }
  bool take_if(char letter) { return rest_.starts_with(letter) && !take(1).empty(); }

  std::string read(DeviceRead what) {
    auto bytes = starved_ ? std::nullopt : read_(what);
    starved_ = !bytes;
    return bytes.value_or("");
  }

  uint64_t next_argument(unsigned bytes) {
    const uint64_t offset = round_up(used_bytes_, bytes);
    used_bytes_ = offset + bytes;
    ++printed_.arguments;
    const std::string data = read({arguments_ + offset, bytes});
    uint64_t value = 0;
    std::memcpy(&value, data.data(), data.size());
    return value;
  }

  long field_size() {
    const long size = take_if('*') ? static_cast<int32_t>(next_argument(4))
                                   : std::strtol(take_any("0123456789").c_str(), nullptr, 10);
    if (std::abs(size) > kWidestField)
      throw Error("printf of a field of {} characters, and the limit is {}", size, kWidestField);
    return size;
  }

  std::string convert() {
    const std::string_view start = rest_;
    take(1);
    const std::string head = "%" + take_any("#0- +") + "*.*";
    const long width = field_size();
    const long precision = take_if('.') ? field_size() : -1;
    const std::string size = take_any("hlLzjt");
    const char type = rest_.empty() ? '?' : take(1).front();
    const auto print = [&](const char* host_size, auto value) {
      return host_printf(head + host_size + type, width, precision, value);
    };

    if (type == '%') return "%";
    if (type == 'c') return print("", static_cast<int>(next_argument(4)));
    if (is_one_of(type, "eEfFgGaA")) return print("", std::bit_cast<double>(next_argument(8)));
    if (type == 'p') return print("", std::bit_cast<void*>(next_argument(8)));
    if (is_one_of(type, "diouxX")) {
      if (size.find_first_not_of('h') != std::string::npos) return print("l", next_argument(8));
      return print(size.substr(0, 2).c_str(), static_cast<int>(next_argument(4)));
    }
    if (type == 's') {
      const uint64_t address = next_argument(8);
      const uint64_t most = precision < 0 ? UINT64_MAX : precision;
      return print("", (address == 0 ? "(null)" : read({address, most, true})).c_str());
    }
    return std::string(start.substr(0, start.size() - rest_.size()));
  }

  std::string_view rest_;
  uint64_t arguments_;
  const DeviceReader& read_;
  uint64_t used_bytes_ = 0;
  bool starved_ = false;
  Printed printed_;
};

}  // namespace

std::optional<Printed> device_printf(uint64_t format, uint64_t arguments,
                                     const DeviceReader& read) {
  const auto text = read(DeviceRead::string_at(format));
  return text ? Formatter(*text, arguments, read).run() : std::nullopt;
}

}  // namespace smx
