// Branches, returns, and the instructions that only hint.
#include <fmt/core.h>

#include "toolchain/lowering/site.h"

namespace smx::ptx {
namespace {

void leave_for(Builder& b, BlockId target) {
  b.jump(target);
  b.enter(b.new_block());
}

void lower_jump(Site& s) {
  s.take(".uni");
  leave_for(s.b, s.is("ret") ? s.context.frame().exit : s.context.label(s.argument(0).name));
}

void lower_exit(Site& s) {
  s.b.add(make_operation(Opcode::Exit));
  s.b.enter(s.b.new_block());
}

// With no debugger, a breakpoint stops the kernel too.
void lower_trap(Site& s) { s.b.trap(TrapReason::Program); }

void lower_indexed_branch(Site& s) {
  s.need(".idx");
  s.take(".uni");
  const Symbol* list = s.context.find(s.argument(1).name);
  if (list == nullptr || !list->is(Declaration::Kind::LabelList)) {
    s.fail("it needs a .branchtargets list");
  }
  const std::vector<std::string_view>& labels = list->declaration->labels;
  s.b.switch_on(s.word(0), labels.size(),
                [&](uint32_t index) { leave_for(s.b, s.context.label(labels[index])); });
}

// PTX lets a sleep last no time at all.
void lower_sleep(Site& s) { s.read(0, s.type("u", 32, 32)); }

// No counter is set up to count these events.
void lower_event(Site& s) {
  s.take(".mask");
  s.word(0);
}

void refuse_tensor_instruction(Site& s) { s.fail("tensor-core instructions are not supported"); }

}  // namespace

void add_control_handlers(Handlers& handlers) {
  for (const char* name :
       {"wmma", "mma", "wgmma", "tcgen05", "ldmatrix", "stmatrix", "movmatrix"}) {
    handlers[name] = refuse_tensor_instruction;
  }
  handlers.insert({{"bra", lower_jump},
                   {"ret", lower_jump},
                   {"exit", lower_exit},
                   {"trap", lower_trap},
                   {"brkpt", lower_trap},
                   {"brx", lower_indexed_branch},
                   {"nanosleep", lower_sleep},
                   {"pmevent", lower_event}});
}

}  // namespace smx::ptx
