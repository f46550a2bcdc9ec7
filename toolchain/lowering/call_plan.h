// Which of the functions that a kernel can reach are inlined, and which are subroutines.
//
// A call costs a trip through local memory, so functions are inlined unless they are recursive or
// the kernel would grow too large.
#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "toolchain/parser/syntax.h"

namespace smx::ptx {

class CallPlan {
 public:
  CallPlan(const Module& module, const Routine& kernel);

  const Body& body(const Routine& routine) const { return functions_.at(&routine).body; }
  bool is_subroutine(const Routine& routine) const { return functions_.at(&routine).is_subroutine; }
  bool has_recursion() const { return has_recursion_; }
  // Whether there is room for each call in the kernel itself to have its own subroutines. Lanes
  // then meet after the call just as they do after a loop.
  bool copies_subroutines() const { return copies_subroutines_; }

  // The functions whose address is taken, and that have as many operands as an indirect call.
  const std::vector<const Routine*>& candidates(const CallOperands& call) const;

 private:
  struct Function {
    Body body;
    std::vector<const Routine*> callees;  // Once for each call.
    size_t callers = 0;
    bool is_open = false;
    bool is_subroutine = false;
    // With what it inlines.
    uint64_t size = 0;
    uint64_t calls = 0;
    unsigned depth = 0;

    uint64_t own_size() const { return body.statements.size() + body.declarations.size(); }
  };

  void open(const Module& module, const Routine& routine);
  // Returns the size of the kernel and one copy of each subroutine.
  uint64_t limit_growth(uint64_t allowance);

  std::unordered_map<const Routine*, Function> functions_;
  std::vector<Function*> callees_first_;
  std::map<std::pair<size_t, size_t>, std::vector<const Routine*>> candidates_;
  size_t edges_ = 0;
  bool has_recursion_ = false;
  bool copies_subroutines_ = false;
};

}  // namespace smx::ptx
