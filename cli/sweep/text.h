// Users' text, read from a command line and written to files in which it must stay text.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "arch/error.h"

namespace smx::sweep {

// Runs `action`, and puts `place` before the message of any Error.
template <typename Action>
auto at_place(std::string_view place, const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw Error("{}: {}", place, error.what());
  }
}

// Throws Error, naming `place`, unless it is from `lowest` to `highest`.
uint64_t whole_number(std::string_view place, std::string_view text, uint64_t lowest,
                      uint64_t highest);

// Splits at blanks, and honours quotes and backslashes as a shell does. It expands nothing.
std::vector<std::string> split_words(std::string_view line);

std::string_view trimmed(std::string_view text);
std::string_view last_line(std::string_view text);  // The last that is not blank.
std::string joined(const std::vector<std::string>& parts, std::string_view separator);
std::string counted(size_t count, std::string_view noun);  // "1 point", "2 points".

// Valid UTF-8 on one line, with no control character. The four below apply it too.
std::string printable(std::string_view text);
std::string csv_text(std::string_view text);
std::string json_text(std::string_view text);
std::string xml_text(std::string_view text);
std::string markdown_text(std::string_view text);

size_t letters_in(std::string_view utf8);

}  // namespace smx::sweep
