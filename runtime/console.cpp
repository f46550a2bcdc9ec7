#include "runtime/console.h"

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>

namespace smx {
namespace {

using Clock = std::chrono::steady_clock;

constexpr unsigned kMaxWarnings = 5;
constexpr auto kProgressPeriod = std::chrono::milliseconds(250);

bool progress_is_shown = false;

}  // namespace

void say(std::string_view text) {
  clear_progress();
  std::fflush(stdout);
  std::fwrite(text.data(), 1, text.size(), stderr);
}

void say_error(std::string_view message) { say(fmt::format("smx: error: {}\n", message)); }

void say_warning(std::string_view message) {
  static uint64_t count = 0;
  ++count;
  if (count <= kMaxWarnings) say(fmt::format("smx: warning: {}\n", message));
  if (count == kMaxWarnings + 1) say("smx: further warnings are not shown\n");
}

void show_progress(std::string_view kernel, uint64_t blocks_done, uint64_t blocks) {
  show_status(fmt::format("{:.36}: {} of {} blocks", kernel, blocks_done, blocks));
}

void show_status(std::string_view text) {
  static const bool on_terminal = isatty(STDERR_FILENO) != 0;
  static Clock::time_point last = Clock::now();
  if (!on_terminal || Clock::now() - last < kProgressPeriod) return;
  last = Clock::now();
  say(fmt::format("smx: {:.74}", text));
  progress_is_shown = true;
}

void clear_progress() {
  if (progress_is_shown) std::fputs("\r\033[K", stderr);
  progress_is_shown = false;
}

}  // namespace smx
