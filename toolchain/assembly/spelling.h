// How the rows of arch/'s tables are written, for the assembler and the disassembler alike.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "arch/isa.h"
#include "toolchain/assembly/value.h"

namespace smx {

std::vector<std::string_view> split(std::string_view text, std::string_view separator);

// A choice's values in order, or the one word of a flag.
std::vector<std::string_view> spellings(Modifier modifier);

// Whether the modifier is a mark on an operand, as in -|R1|, and not a word after the mnemonic.
bool is_mark(Modifier modifier);

// The row's modifier that puts `mark` on the source 'A', 'B' or 'C'.
std::optional<Modifier> find_mark(const OpcodeInfo& row, char source, char mark);

// The type of a number that stands for the source 'B' or 'C'.
ValueType source_type(const OpcodeInfo& row, char source);

}  // namespace smx
