// Wires the SM's units together, and steps them in an order that lets each see the state of the
// others as it was at the start of the cycle.
#include "sc_models/sm/sm.h"

#include <algorithm>
#include <string>
#include <vector>

#include "sc_models/sm/context_port.h"
#include "sc_models/sm/partition.h"

namespace smx::sm {
namespace {

class Sm final : public sc_module, public SmModel, public InHugePages {
 public:
  Sm(const sc_module_name& name, const Settings& settings, unsigned sm)
      : sc_module(name),
        instruction_cache_("instruction_cache"),
        constant_cache_("constant_cache", settings),
        barriers_("barriers", settings.schedulers),
        writeback_("writeback"),
        policy_link_(settings),
        load_store_unit_("load_store_unit", settings, constant_cache_, writeback_, policy_link_),
        context_port_("context_port", partitions_, barriers_, load_store_unit_) {
    const Partition::Shared shared{instruction_cache_, constant_cache_, barriers_, load_store_unit_,
                                   writeback_};
    for (unsigned i = 0; i < settings.schedulers; ++i) {
      const std::string child = "partition" + std::to_string(i);
      partitions_.push_back(std::make_unique<Partition>(child.c_str(), settings, sm, i, shared));
    }
    link_policies();
  }

  [[gnu::flatten]] const SmOutputs& step(const SmInputs& inputs) override {
    const uint64_t cycle = inputs.cycle;
    outputs_.request = nullptr;
    outputs_.access = nullptr;
    outputs_.memory_event = MemoryEvent::None;
    outputs_.resident_warps = resident_warps_;
    outputs_.writes = writeback_.probe(cycle);
    if (context_port_.in_use()) context_port_.begin_cycle(outputs_);

    const bool memory_queue_open = load_store_unit_.queue().open();
    for (unsigned i = 0; i < partitions_.size(); ++i) {
      partitions_[i]->fetch_and_issue(cycle, memory_queue_open, outputs_.issue[i]);
    }
    for (const auto& partition : partitions_) {
      if (partition->resolve_and_retire(cycle)) --resident_warps_;
    }
    outputs_.blocks_done = barriers_.take_blocks_done();
    step_memory(cycle);
    writeback_.release(cycle,
                       [this](const Issued& done) { partitions_[done.scheduler]->release(done); });
    if (context_port_.in_use()) resident_warps_ -= context_port_.end_cycle();
    take(inputs);
    return outputs_;
  }

  uint64_t unchanged_before(uint64_t next_cycle) const override {
    if (!load_store_unit_.idle() || holds_reply_ || context_port_.in_use() ||
        constant_cache_.busy() || instruction_cache_.busy())
      return 0;
    uint64_t event = ~uint64_t{0};
    for (const auto& partition : partitions_) event = std::min(event, partition->next_event());
    return event <= next_cycle ? 0 : std::min(event, writeback_.next_event(next_cycle));
  }

  void reset() override {
    outputs_ = {};
    resident_warps_ = 0;
    credits_ = kRequestCredits;
    holds_reply_ = false;
    instruction_cache_.reset();
    constant_cache_.reset();
    barriers_.reset();
    writeback_.reset();
    load_store_unit_.reset();
    context_port_.reset();
    for (const auto& partition : partitions_) partition->reset();
    link_policies();
  }

  void watch_writes() override { writeback_.watch(); }

  void look_inside(uint64_t cycle, SmInsides& insides) override {
    for (const auto& partition : partitions_) partition->look_inside(cycle, insides);
  }

 private:
  void link_policies() {
    for (unsigned i = 0; i < partitions_.size(); ++i)
      policy_link_.link(i, partitions_[i]->policy());
  }

  // One request leaves a cycle: the instruction cache's, else the constant cache's, else the
  // load/store unit's.
  void step_memory(uint64_t cycle) {
    if (credits_ != 0 && instruction_cache_.wants_to_send()) {
      instruction_cache_.send(fetch_request_);
      outputs_.request = &fetch_request_;
    } else if (credits_ != 0 && constant_cache_.second_level().wants_to_send()) {
      constant_cache_.second_level().send(fetch_request_);
      outputs_.request = &fetch_request_;
    }

    const bool may_send = credits_ != 0 && outputs_.request == nullptr;
    const bool free = !holds_reply_ && !load_store_unit_.flushing();
    if (holds_reply_) {
      holds_reply_ = use_reply(cycle);
    } else if (load_store_unit_.flushing()) {
      load_store_unit_.flush(may_send, outputs_);
    }
    LoadStoreUnit::Progress pass;
    if (load_store_unit_.has_buffer()) {
      outputs_.request_buffered = false;
      pass = load_store_unit_.pass_with_buffer(cycle, free, may_send, outputs_);
    } else if (free) {
      pass = load_store_unit_.pass(cycle, may_send, outputs_);
    }
    if (pass.issued != nullptr) partitions_[pass.issued->scheduler]->memory_pass(pass);
    instruction_cache_.start_miss();
    constant_cache_.end_cycle();
    if (outputs_.request != nullptr) --credits_;
  }

  // True if the reply is needed in the next cycle too.
  bool use_reply(uint64_t cycle) {
    if (InstructionCache::owns(reply_.tag)) {
      instruction_cache_.fill(reply_, [this](uint64_t word) { return decoder_.decode(word); });
      return false;
    }
    if (ConstantCache::SecondLevel::owns(reply_.tag)) {
      constant_cache_.second_level().fill(reply_, [](uint64_t word) { return word; });
      return false;
    }
    return load_store_unit_.fill(cycle, reply_, outputs_);
  }

  void take(const SmInputs& inputs) {
    credits_ += inputs.credits;
    outputs_.reply_taken = inputs.reply != nullptr && !holds_reply_;
    if (outputs_.reply_taken) {
      reply_ = *inputs.reply;
      holds_reply_ = true;
    }
    if (inputs.grid_start != nullptr) {
      load_store_unit_.start_grid(*inputs.grid_start);
      constant_cache_.invalidate();
      if (inputs.grid_start->new_code) instruction_cache_.invalidate();
    }
    if (inputs.launch != nullptr) {
      barriers_.launch(*inputs.launch);
      partitions_[inputs.launch->warp % partitions_.size()]->launch(*inputs.launch);
      ++resident_warps_;
    }
    if (inputs.context != nullptr) context_port_.take(*inputs.context);
  }

  SmOutputs outputs_;
  uint8_t resident_warps_ = 0;
  unsigned credits_ = kRequestCredits;
  bool holds_reply_ = false;
  MemoryReply reply_;
  MemoryRequest fetch_request_;
  std::vector<std::unique_ptr<Partition>> partitions_;

  Decoder decoder_;
  InstructionCache instruction_cache_;
  ConstantCache constant_cache_;
  Barriers barriers_;
  Writeback writeback_;
  PolicyLink policy_link_;
  LoadStoreUnit load_store_unit_;
  ContextPort context_port_;
};

}  // namespace
}  // namespace smx::sm

namespace smx {

std::unique_ptr<SmModel> make_systemc_sm(const Settings& settings, unsigned sm) {
  return std::make_unique<sm::Sm>(("sm" + std::to_string(sm)).c_str(), settings, sm);
}

}  // namespace smx
