// The grammar that modules and bodies share: the declarations of variables.
#pragma once

#include <optional>

#include "toolchain/parser/lexer.h"
#include "toolchain/parser/syntax.h"

namespace smx::ptx {

// What the names of one declaration share, such as ".shared .align 8 .f32". Nothing, if the next
// token is not a state space.
std::optional<Declaration> parse_storage(Lexer& lexer);

// One name of a declaration, with its range or dimensions.
Declaration parse_declarator(Lexer& lexer, const Declaration& storage);

// The rest of a .pragma, which is only advice to an optimiser.
void skip_pragma(Lexer& lexer);

}  // namespace smx::ptx
