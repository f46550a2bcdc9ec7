#include "cpp_tb/trace/tap.h"

#include <algorithm>
#include <utility>

namespace smx::trace {
namespace {

template <typename Value>
void copy_if_any(const Value* from, std::optional<Value>& to) {
  if (from != nullptr) {
    to = *from;
  } else {
    to.reset();
  }
}

}  // namespace

Tap::Tap(std::unique_ptr<SmModel> sm, size_t history) : sm_(std::move(sm)), ring_(history + 1) {
  sm_->watch_writes();
}

const Snapshot* Tap::find(uint64_t cycle) const {
  for (uint64_t age = 1; age < ring_.size() && age <= recorded_; ++age) {
    const Snapshot& snapshot = ring_[(recorded_ - age) % ring_.size()];
    if (snapshot.cycle == cycle) return &snapshot;
  }
  return nullptr;
}

std::vector<uint64_t> Tap::cycles() const {
  std::vector<uint64_t> kept;
  for (uint64_t age = std::min<uint64_t>(ring_.size() - 1, recorded_); age != 0; --age)
    kept.push_back(ring_[(recorded_ - age) % ring_.size()].cycle);
  return kept;
}

const SmOutputs& Tap::step(const SmInputs& inputs) {
  if (inputs.launch != nullptr) kernel_pc_ = inputs.launch->pc;
  if (inputs.grid_start != nullptr) shared_kb_ = inputs.grid_start->shared_kb;
  if (!records_) return sm_->step(inputs);

  Snapshot& snapshot = ring_[recorded_ % ring_.size()];
  sm_->look_inside(inputs.cycle, snapshot.insides);
  const SmOutputs& outputs = sm_->step(inputs);
  copy(inputs, outputs, snapshot);
  ++recorded_;
  return outputs;
}

void Tap::copy(const SmInputs& inputs, const SmOutputs& outputs, Snapshot& snapshot) {
  snapshot.cycle = inputs.cycle;
  snapshot.outputs = outputs;
  snapshot.writes.clear();
  for (unsigned scheduler = 0; scheduler < kMaxSchedulers; ++scheduler) {
    for (unsigned port = 0; port < kWritePorts; ++port) {
      const WriteProbe& write = (*outputs.writes)[scheduler][port];
      if (write.valid) snapshot.writes.push_back({scheduler, static_cast<WritePort>(port), write});
    }
  }
  copy_if_any(outputs.access, snapshot.access);
  copy_if_any(outputs.request, snapshot.request);

  if (outputs.access != nullptr) passes_[outputs.access->warp][outputs.access->pc] = 0;
  switch (outputs.memory_event) {
    case MemoryEvent::None:
    case MemoryEvent::Fill:
    case MemoryEvent::WriteBack:
      snapshot.pass = 0;
      break;
    case MemoryEvent::NoLanes:
    case MemoryEvent::Fence:
      snapshot.pass = 1;
      break;
    default:
      snapshot.pass = ++passes_[outputs.memory_warp][outputs.memory_pc];
  }

  snapshot.launch.reset();
  if (inputs.launch != nullptr) snapshot.launch = {inputs.launch->warp, inputs.launch->block_id};
  const bool replied = outputs.reply_taken && inputs.reply != nullptr;
  copy_if_any(replied ? &inputs.reply->tag : nullptr, snapshot.reply_tag);
  snapshot.kernel_pc = kernel_pc_;
  snapshot.shared_kb = shared_kb_;
}

}  // namespace smx::trace
