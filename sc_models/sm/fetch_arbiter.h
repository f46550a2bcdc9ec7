// Which warp fetches: the one that issued last, so that it can go on issuing pairs, and otherwise
// the others in turn. After seven such favours in a row, the next in turn goes first.
#pragma once

#include "arch/lanes.h"
#include "sc_models/sm/unit.h"

namespace smx::sm {

class FetchArbiter : public sc_module {
 public:
  explicit FetchArbiter(const sc_module_name& name) : sc_module(name) {}

  void reset() { last_in_turn_ = favours_ = 0; }

  // `wanting` is not empty.
  unsigned grant(WarpMask wanting, unsigned last_issued) {
    if (has_bit(wanting, last_issued) && favours_ < kMaxFavours) {
      ++favours_;
      return last_issued;
    }
    favours_ = 0;
    return last_in_turn_ = next_in_circle(wanting, last_in_turn_);
  }

 private:
  static constexpr unsigned kMaxFavours = 7;

  unsigned last_in_turn_ = 0;
  unsigned favours_ = 0;
};

}  // namespace smx::sm
