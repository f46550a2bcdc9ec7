// The Verilated RTL behind the chip's seam. It copies signals, and decides nothing.
#include <verilated.h>

#include <cstdlib>
#include <cstring>
#include <memory>
#include <utility>

#include "Vsm_tb.h"
#include "arch/error.h"
#include "cpp_tb/plugin/coverage.h"
#include "cpp_tb/plugin/entry.h"
#include "cpp_tb/plugin/insides.h"
#include "cpp_tb/plugin/wire_trace.h"

namespace smx {
namespace {

template <typename To, typename From>
void copy_bits(To& to, const From& from) {
  static_assert(sizeof to == sizeof from);
  std::memcpy(static_cast<void*>(&to), &from, sizeof to);
}

class VerilatedSm final : public RtlSm {
 public:
  VerilatedSm(const Settings& settings, unsigned sm) : settings_(settings), sm_(sm) {
    context_.threads(1);
    context_.fatalOnError(false);
    if (const char* seed = std::getenv("SMX_POWER_UP_SEED")) {
      context_.randReset(2);  // Every bit of state starts random, and not as 0.
      context_.randSeed(std::max(1, std::atoi(seed)) + static_cast<int>(sm));
    }
    context_.traceEverOn(WireTrace::kAvailable);
    power_up();
  }

  // Verilator takes a model apart in the context that the thread last chose.
  ~VerilatedSm() override {
    Verilated::threadContextp(&context_);
    save_coverage(context_);
  }

  // A cycle's outputs depend only on the SM's state, so they are read before the clock's edge.
  const SmOutputs& step(const SmInputs& inputs) override {
    Verilated::threadContextp(&context_);
    drive(inputs);
    set_clock(false);
    if (vcd_ != nullptr) {
      if (!wire_trace_) wire_trace_ = std::make_unique<WireTrace>(*rtl_);
      wire_trace_->dump(inputs.cycle, *vcd_);
    }
    sample(inputs);
    if (insides_ != nullptr) sample_insides(*rtl_, *std::exchange(insides_, nullptr));
    set_clock(true);
    if (context_.gotError()) {
      throw Error("an assertion in the RTL failed in cycle {} on SM {}", inputs.cycle, sm_);
    }
    return outputs_;
  }

  void reset() override {
    wire_trace_.reset();
    save_coverage(context_);
    context_.gotError(false);
    context_.gotFinish(false);
    power_up();
  }

  void watch_writes() override { outputs_.writes = &writes_; }

  void look_inside(uint64_t /*cycle*/, SmInsides& insides) override { insides_ = &insides; }

  void trace_wires(std::string* vcd) override { vcd_ = vcd; }

 private:
  static constexpr unsigned kSchedulers = sizeof(Vsm_tb::issue_count) / sizeof(CData);

  void set_clock(bool level) {
    rtl_->clk = level;
    rtl_->eval();
  }

  void power_up() {
    Verilated::threadContextp(&context_);
    rtl_.reset();
    rtl_ = std::make_unique<Vsm_tb>(&context_);
    rtl_->sm_number = sm_;
    rtl_->policy = static_cast<uint8_t>(settings_.policy);
    rtl_->group_warps = settings_.group_warps;
    rtl_->warp_limit = settings_.warp_limit;
    rtl_->ccws_base_score = settings_.ccws_base_score;
    rtl_->ccws_throttle = settings_.ccws_throttle;
    rtl_->mrp_run_ahead = settings_.mrp_run_ahead;
    rtl_->mrp_bypass = settings_.mrp_bypass;
    rtl_->mrp_lines = settings_.mrp_lines;
    rtl_->policy_parameter = settings_.policy_parameter;
    rtl_->patience = settings_.patience;
    rtl_->l1_bypass = settings_.l1_bypass;
    rtl_->mrpb_entries = settings_.mrpb ? settings_.mrpb_entries : 0;
    rtl_->dual_issue = settings_.dual_issue;
    rtl_->l1_global = settings_.l1_global;
    rtl_->alu_latency = settings_.alu_latency;
    rtl_->fp64_latency = settings_.fp64_latency;
    rtl_->sfu_latency = settings_.sfu_latency;
    rtl_->shuffle_latency = settings_.shuffle_latency;
    rtl_->shared_latency = settings_.shared_latency;
    rtl_->l1_latency = settings_.l1_latency;
    rtl_->readonly_latency = settings_.readonly_latency;
    rtl_->constant_refill = settings_.constant_refill;
    rtl_->first_replay = settings_.first_replay;
    rtl_->later_replay = settings_.later_replay;
    rtl_->unlock_cycles = settings_.unlock_cycles;
    rtl_->issue_interval = settings_.issue_interval;
    rtl_->data_caches = settings_.data_caches;
    rtl_->strict_coalescing = settings_.strict_coalescing;
    rtl_->shared_cycle_bytes = settings_.shared_cycle_bytes;
    rtl_->l1_cycle_bytes = settings_.l1_cycle_bytes;
    rtl_->shared_row_shift = std::countr_zero(settings_.shared_row_bytes);
    drive({});
    context_.assertOn(false);
    rtl_->rst_n = 0;
    set_clock(false);
    set_clock(true);
    rtl_->rst_n = 1;
    context_.assertOn(true);
  }

  void drive(const SmInputs& inputs) {
    Vsm_tb& rtl = *rtl_;
    rtl.cycle = inputs.cycle;
    rtl.inspect = insides_ != nullptr;
    rtl.credits = inputs.credits;
    rtl.grid_start = inputs.grid_start != nullptr;
    if (const GridStart* start = inputs.grid_start) {
      rtl.grid_shared_kb = start->shared_kb;
      rtl.grid_wide_banks = start->wide_banks;
      rtl.grid_new_code = start->new_code;
    }
    rtl.reply_valid = inputs.reply != nullptr;
    if (const MemoryReply* reply = inputs.reply) {
      rtl.reply_tag = reply->tag;
      copy_bits(rtl.reply_data, reply->data);
    }
    rtl.launch = inputs.launch != nullptr;
    if (const WarpLaunch* launch = inputs.launch) {
      rtl.launch_slot = launch->warp;
      rtl.launch_block = launch->block;
      rtl.launch_block_warps = launch->block_warps;
      rtl.launch_pc = launch->pc;
      rtl.launch_lanes = launch->lanes;
      rtl.launch_register_base = launch->register_base;
      rtl.launch_shared_base = launch->shared_base;
      rtl.launch_local_base = launch->local_base;
      copy_bits(rtl.launch_constant_base, launch->constant_base);
      copy_bits(rtl.launch_block_id, launch->block_id);
      copy_bits(rtl.launch_thread_ids, launch->thread_ids);
    }
    rtl.context_operation = static_cast<uint8_t>(ContextOperation::None);
    if (const ContextCommand* command = inputs.context) {
      rtl.context_operation = static_cast<uint8_t>(command->operation);
      rtl.context_part = static_cast<uint8_t>(command->part);
      rtl.context_warp = command->warp;
      rtl.context_index = command->index;
      copy_bits(rtl.context_written, command->data);
    }
  }

  void sample(const SmInputs& inputs) {
    outputs_.reply_taken = inputs.reply != nullptr && rtl_->reply_ready != 0;
    outputs_.blocks_done = rtl_->blocks_done;
    outputs_.context_busy = rtl_->context_busy != 0;
    outputs_.context_data = rtl_->context_read_valid != 0 ? sample_context() : nullptr;
    outputs_.resident_warps = rtl_->resident_warps;
    outputs_.memory_event = static_cast<MemoryEvent>(rtl_->memory_event);
    outputs_.memory_warp = rtl_->memory_slot;
    outputs_.memory_pc = rtl_->memory_pc;
    outputs_.request_buffered = rtl_->request_buffered != 0;
    outputs_.request = rtl_->request_valid != 0 ? sample_request() : nullptr;
    outputs_.access = rtl_->access != 0 ? sample_access() : nullptr;
    for (unsigned i = 0; i < kSchedulers; ++i) {
      sample_issue(i);
      if (outputs_.writes != nullptr) sample_writes(i);
    }
  }

  void sample_issue(unsigned i) {
    IssueProbe& issue = outputs_.issue[i];
    issue.count = rtl_->issue_count[i];
    issue.stall = static_cast<Stall>(rtl_->issue_stall[i]);
    issue.fetch = static_cast<Lookup>(rtl_->issue_fetch[i]);
    issue.constant = static_cast<Lookup>(rtl_->issue_constant[i]);
    issue.warp = rtl_->issue_slot[i];
    issue.path = rtl_->issue_path[i];
    issue.pc = rtl_->issue_pc[i];
    copy_bits(issue.words, rtl_->issue_words[i]);
    copy_bits(issue.lanes, rtl_->issue_lanes[i]);
  }

  void sample_writes(unsigned i) {
    for (unsigned port = 0; port < kWritePorts; ++port) {
      WriteProbe& write = writes_[i][port];
      write.valid = has_bit(rtl_->write_valid[i], port);
      if (!write.valid) continue;
      write.warp = rtl_->write_slot[i][port];
      write.pc = rtl_->write_pc[i][port];
      write.lanes = rtl_->write_lanes[i][port];
      write.reg = rtl_->write_register[i][port];
      write.width = rtl_->write_width[i][port];
      write.predicate = rtl_->write_predicate[i][port];
      write.predicate_value = rtl_->write_predicate_value[i][port];
      write.valid = write.width != 0 || write.predicate != kTruePredicate;
      // A port carries two registers, so a load of four goes on into the RTL's next.
      for (unsigned word = 0; word < write.width; ++word) {
        std::memcpy(write.values[word].data(),
                    &rtl_->write_values[i][port + word / 2][word % 2 * kWarpSize], sizeof(Lanes));
      }
    }
  }

  const Lanes* sample_context() {
    copy_bits(context_data_, rtl_->context_read);
    return &context_data_;
  }

  const MemoryRequest* sample_request() {
    request_.kind = static_cast<RequestKind>(rtl_->request_kind);
    request_.wants_reply = rtl_->request_wants_reply != 0;
    request_.tag = rtl_->request_tag;
    request_.sectors = rtl_->request_sectors;
    request_.address = rtl_->request_address;
    request_.atomic = static_cast<Atomic>(rtl_->request_atomic);
    request_.element_bytes = rtl_->request_element_bytes;
    request_.compare = rtl_->request_compare;
    copy_bits(request_.byte_mask, rtl_->request_byte_mask);
    copy_bits(request_.data, rtl_->request_data);
    return &request_;
  }

  const AccessProbe* sample_access() {
    const auto action = static_cast<Action>(rtl_->access_action);
    access_.warp = rtl_->access_slot;
    access_.pc = rtl_->access_pc;
    access_.space = static_cast<Space>(rtl_->access_space);
    access_.writes = action != Action::Load && action != Action::LoadLock;
    access_.bytes = rtl_->access_bytes;
    access_.bank = rtl_->access_bank;
    access_.lanes = rtl_->access_lanes;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      access_.addresses[lane] =
          uint64_t{rtl_->access_addresses[kWarpSize + lane]} << 32 | rtl_->access_addresses[lane];
    }
    return &access_;
  }

  const Settings settings_;
  const unsigned sm_;
  VerilatedContext context_;
  std::unique_ptr<Vsm_tb> rtl_;
  std::unique_ptr<WireTrace> wire_trace_;
  std::string* vcd_ = nullptr;
  SmInsides* insides_ = nullptr;  // For the next step to fill.
  SmOutputs outputs_;
  MemoryRequest request_;
  AccessProbe access_;
  Lanes context_data_{};
  WriteProbes writes_{};
};

}  // namespace
}  // namespace smx

smx::RtlSm* smx_make_rtl_sm(const smx::Settings& settings, unsigned sm) {
  return new smx::VerilatedSm(settings, sm);
}
