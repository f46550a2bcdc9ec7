#include "cpp_tb/wave_view.h"

#include <fstream>
#include <string>
#include <string_view>

#include "arch/error.h"

namespace smx {
namespace {

// How GTKWave's save files say that the signals which follow are shown.
constexpr std::string_view kHex = "22", kDecimal = "24", kBit = "28", kWords = "100000028";

std::string signal(std::string_view format, std::string_view path, std::string_view label) {
  return fmt::format("@{}\n+{{{}}} TOP.sm_tb.{}\n", format, label, path);
}

std::string group(std::string_view name, const std::string& signals) {
  return fmt::format("@800200\n-{0}\n{1}@1000200\n-{0}\n", name, signals);
}

std::string scheduler_group(unsigned scheduler) {
  const auto in = [&](std::string_view name) {
    return fmt::format("g_scheduler[{}].{}", scheduler, name);
  };
  return group(
      fmt::format("scheduler {}", scheduler),
      signal(kDecimal, in("issued[1:0]"), "issued") + signal(kDecimal, in("warp[5:0]"), "warp") +
          signal(kHex, in("pc[23:0]"), "pc") + signal(kWords, in("first[7:0]"), "first") +
          signal(kWords, in("second[7:0]"), "second") + signal(kWords, in("stall[3:0]"), "stall"));
}

}  // namespace

void write_wave_view(const std::filesystem::path& wave_file, const Settings& settings) {
  const auto view_file = std::filesystem::path(wave_file).replace_extension(".gtkw");
  if (view_file == wave_file || std::filesystem::exists(view_file)) return;

  std::ofstream view(view_file);
  view << signal(kBit, "clk", "clock") << signal(kDecimal, "cycle[63:0]", "cycle")
       << signal(kDecimal, "resident_warps[7:0]", "resident warps");
  for (unsigned i = 0; i < settings.schedulers; ++i) view << scheduler_group(i);
  view << group("memory", signal(kWords, "memory_event[3:0]", "load/store unit") +
                              signal(kBit, "request_valid", "request") +
                              signal(kHex, "request_address[63:0]", "address") +
                              signal(kBit, "reply_valid", "reply"));
  if (!view.flush()) throw Error("cannot write {}", view_file.string());
}

}  // namespace smx
