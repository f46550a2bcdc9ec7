// Writes the special-function tables as a SystemVerilog package: sfu_table_writer FILE.sv
#include <fmt/core.h>

#include <fstream>
#include <string>

#include "arch/arithmetic/sfu_tables.h"

namespace {

using namespace smx::arithmetic;

// Each coefficient has an array of its own, indexed by {curve, segment}.
std::string coefficients(std::string_view name, int32_t Parabola::*coefficient) {
  std::string text;
  unsigned count = 0;
  for (const auto& table : kSfuTables) {
    for (const Parabola& parabola : table) {
      text += fmt::format("{}{}{}", count == 0 ? "" : ",", count % 8 == 0 ? "\n    " : " ",
                          parabola.*coefficient);
      ++count;
    }
  }
  return fmt::format("  localparam int {}[{}] = '{{{}\n  }};\n", name, count, text);
}

std::string package() {
  std::string curves;
  for (const std::string_view name : kCurveNames) {
    curves += fmt::format("{}Curve{}", curves.empty() ? "" : ", ", name);
  }
  return fmt::format(
      "// Generated from arch/arithmetic/sfu_tables.cpp. Do not edit.\n"
      "package sfu_table_pkg;\n"
      "  localparam int PointBits = {};\n"
      "  localparam int SegmentBits = {};\n"
      "  typedef enum logic [$clog2({})-1:0] {{{}}} curve_e;\n"
      "{}{}{}endpackage\n",
      kPointBits, kSegmentBits, kCurveNames.size(), curves,
      coefficients("Constant", &Parabola::constant), coefficients("Linear", &Parabola::linear),
      coefficients("Square", &Parabola::square));
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 2 && std::ofstream(argv[1]) << package() << std::flush) return 0;
  std::fputs("sfu_table_writer: give the path of one file that can be written\n", stderr);
  return 1;
}
