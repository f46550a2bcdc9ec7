#include "cpp_tb/wave_view.h"

#include <algorithm>
#include <fstream>
#include <string>
#include <string_view>
#include <utility>

#include "arch/error.h"
#include "arch/host/files.h"

namespace smx {
namespace {

// GTKWave drops this comment when it saves a view.
constexpr std::string_view kSignature = "[*] Written by smx, and replaced on each run";

// How GTKWave's save files say that the signals which follow are shown.
constexpr std::string_view kHex = "22", kDecimal = "24", kBit = "28", kText = "800",
                           kEnum = "100000028";

std::string signal(std::string_view format, std::string_view path, std::string_view label) {
  return fmt::format("@{}\n+{{{}}} TOP.sm_tb.{}\n", format, label, path);
}

std::string heading(std::string_view name) { return fmt::format("@200\n-{}\n", name); }

std::string scheduler_signals(unsigned scheduler) {
  const auto label = [&](std::string_view name, std::string_view shown) {
    return signal(kText, fmt::format("g_scheduler[{}].u_labels.{}[111:0]", scheduler, name), shown);
  };
  return heading(fmt::format("scheduler {}", scheduler)) + label("warp_and_pc", "warp:pc") +
         label("first", "first") + label("second", "second") + label("stall", "stall");
}

std::string view_text(unsigned schedulers, uint64_t first_cycle) {
  std::string text =
      fmt::format("{}\n[timestart] {}000\n[size] 1360 760\n*-11.4 -1\n", kSignature, first_cycle);
  text += "[sst_width] 200\n[signals_width] 150\n";
  text += signal(kBit, "clk", "clock") + signal(kDecimal, "cycle[63:0]", "cycle") +
          signal(kDecimal, "resident_warps[7:0]", "resident warps");
  for (unsigned i = 0; i < schedulers; ++i) text += scheduler_signals(i);
  return text + heading("memory") + signal(kEnum, "memory_event[3:0]", "load/store unit") +
         signal(kBit, "request_valid", "request") +
         signal(kHex, "request_address[63:0]", "address") + signal(kBit, "reply_valid", "reply");
}

bool is_users_own(const std::filesystem::path& view_file) {
  std::string first_line;
  return std::getline(std::ifstream(view_file), first_line) && first_line != kSignature;
}

class ViewedSm final : public SmModel {
 public:
  ViewedSm(std::unique_ptr<SmModel> sm, std::filesystem::path view_file, unsigned schedulers)
      : sm_(std::move(sm)), view_file_(std::move(view_file)), schedulers_(schedulers) {
    write_view(0);
  }

  const SmOutputs& step(const SmInputs& inputs) override {
    const SmOutputs& outputs = sm_->step(inputs);
    if (!has_issued_ && std::ranges::any_of(outputs.issue, &IssueProbe::count)) {
      has_issued_ = true;
      write_view(inputs.cycle - 1);
    }
    return outputs;
  }
  void reset() override { sm_->reset(); }
  void watch_writes() override { sm_->watch_writes(); }

 private:
  void write_view(uint64_t first_cycle) const {
    write_file(view_file_, view_text(schedulers_, first_cycle));
  }

  std::unique_ptr<SmModel> sm_;
  std::filesystem::path view_file_;
  unsigned schedulers_;
  bool has_issued_ = false;
};

}  // namespace

std::unique_ptr<SmModel> with_wave_view(std::unique_ptr<SmModel> sm,
                                        const std::filesystem::path& wave_file,
                                        const Settings& settings) {
  const auto view_file = std::filesystem::path(wave_file).replace_extension(".gtkw");
  if (view_file == wave_file || is_users_own(view_file)) return sm;
  return std::make_unique<ViewedSm>(std::move(sm), view_file, settings.schedulers);
}

}  // namespace smx
