// Bounds-checked reads from the bytes of a binary format.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "arch/error.h"

namespace smx {

class BinaryView {
 public:
  // `what` names the bytes in messages.
  BinaryView(std::string_view bytes, std::string_view what) : bytes_(bytes), what_(what) {}

  [[noreturn]] void fail() const { throw Error("{} is damaged or cut short", what_); }

  std::string_view slice(uint64_t offset, uint64_t count) const {
    if (offset > bytes_.size() || count > bytes_.size() - offset) fail();
    return bytes_.substr(offset, count);
  }

  std::string_view c_string(uint64_t offset) const {
    return slice(offset, bytes_.find('\0', offset) - offset);
  }

  template <typename T>
  T read(uint64_t offset) const {
    T value;
    std::memcpy(&value, slice(offset, sizeof(T)).data(), sizeof(T));
    return value;
  }

 private:
  std::string_view bytes_;
  std::string_view what_;
};

}  // namespace smx
