#include "toolchain/lowering/call_plan.h"

#include <algorithm>

#include "arch/error.h"
#include "toolchain/lowering/lowering.h"

namespace smx::ptx {
namespace {

// How many statements inlining may add to a kernel before it is held back.
constexpr uint64_t kComfortableGrowth = 20'000;

}  // namespace

CallPlan::CallPlan(const Module& module, const Routine& kernel) {
  for (const Routine& routine : module.routines) {
    if (!routine.address_is_taken || routine.is_kernel || !routine.body) continue;
    candidates_[{routine.results.size(), routine.parameters.size()}].push_back(&routine);
  }

  // Every cycle of calls has an edge back to a function that the walk has open.
  open(module, kernel);
  std::vector<std::pair<Function*, size_t>> path{{&functions_[&kernel], 0}};
  while (!path.empty()) {
    auto& [function, next] = path.back();
    if (next == function->callees.size()) {
      function->is_open = false;
      callees_first_.push_back(function);
      path.pop_back();
      continue;
    }
    const Routine& routine = *function->callees[next++];
    Function& callee = functions_[&routine];
    if (callee.is_open) has_recursion_ = callee.is_subroutine = true;
    if (callee.callers++ != 0) continue;
    open(module, routine);
    path.emplace_back(&callee, 0);
  }

  uint64_t comfortable = kComfortableGrowth;
  for (const Function* function : callees_first_) comfortable += function->own_size();
  uint64_t size = limit_growth(kComfortableGrowth);
  for (uint64_t allowance = 4096; size > comfortable && allowance >= 256; allowance /= 4) {
    size = limit_growth(allowance);
  }
  const Function& root = *callees_first_.back();
  copies_subroutines_ = root.size + root.calls * (size - root.size) <= comfortable;
}

void CallPlan::open(const Module& module, const Routine& routine) {
  Function& function = functions_[&routine];
  function.is_open = true;
  function.body = parse_body(module, routine);
  for (const Statement& statement : function.body.statements) {
    if (statement.is_label || statement.name != "call") continue;
    const CallOperands call(statement);
    if (call.target == nullptr) continue;
    if (call.is_indirect) {
      const std::vector<const Routine*>& all = candidates(call);
      function.callees.insert(function.callees.end(), all.begin(), all.end());
      edges_ += all.size();
      if (edges_ <= kMaxOperations) continue;
      throw Error("{}:{}: the kernel's indirect calls have over {} targets in all",
                  routine.source->origin, statement.line.line, kMaxOperations);
    }
    const Routine* callee = module.routine(*routine.source, call.target->name);
    if (callee != nullptr && callee->body && !callee->is_kernel) function.callees.push_back(callee);
  }
}

// `allowance` is how many statements the extra copies of one function may add.
uint64_t CallPlan::limit_growth(uint64_t allowance) {
  uint64_t total = 0;
  for (Function* function : callees_first_) {
    function->size = function->own_size();
    function->calls = 0;
    function->depth = 1;
    for (const Routine* routine : function->callees) {
      const Function& callee = functions_[routine];
      function->size += callee.is_subroutine ? 1 : callee.size;
      function->calls += callee.is_subroutine ? 1 : callee.calls;
      if (!callee.is_subroutine) function->depth = std::max(function->depth, callee.depth + 1);
    }
    if (function->callers != 0) {
      function->is_subroutine |=
          function->size * (function->callers - 1) > allowance || function->depth == kMaxNesting;
    }
    if (function->is_subroutine || function->callers == 0) total += function->size;
  }
  return total;
}

const std::vector<const Routine*>& CallPlan::candidates(const CallOperands& call) const {
  static const std::vector<const Routine*> none;
  const auto found = candidates_.find({call.results.size(), call.inputs.size()});
  return found != candidates_.end() ? found->second : none;
}

}  // namespace smx::ptx
