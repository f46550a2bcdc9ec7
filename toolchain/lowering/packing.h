// Between a list of registers and the words that hold them side by side, the first lowest.
#pragma once

#include <span>
#include <vector>

#include "toolchain/lowering/site.h"

namespace smx::ptx {

inline std::vector<Word> pack(Site& s, std::span<const Argument> items, Type type) {
  std::vector<Word> words;
  for (size_t i = 0; i < items.size(); ++i) {
    const Number item = s.read(items[i], type);
    const unsigned position = i * type.bits % 32;
    if (position == 0) {
      words.push_back(item.low);
    } else {
      words.back() = s.b.with_field(words.back(), position, type.bits, item.low);
    }
    if (item.is_wide()) words.push_back(item.high);
  }
  return words;
}

inline void unpack(Site& s, std::span<const Argument> items, Type type,
                   const std::vector<Word>& words) {
  std::vector<Number> values;
  for (size_t i = 0; i < items.size(); ++i) {
    const size_t first = i * type.bits / 32;
    const Word low = s.b.shift_right(words[first], imm(i * type.bits % 32), false).low;
    values.push_back(s.b.variable_like({low, type.is_wide() ? words[first + 1] : Word{}}));
  }
  for (size_t i = 0; i < items.size(); ++i) s.write(items[i], type, values[i]);
}

}  // namespace smx::ptx
