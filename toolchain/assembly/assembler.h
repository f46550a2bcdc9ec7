// Assembly text to a program. docs/assembly.md gives the syntax.
#pragma once

#include <string>
#include <string_view>

#include "toolchain/assembly/program.h"

namespace smx {

// `origin` names the text in messages. Throws Error, naming the line.
Program assemble(std::string_view text, const std::string& origin);

}  // namespace smx
