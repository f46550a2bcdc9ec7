// One lane of the FP64 unit: a fused multiply-add, which also adds and multiplies, and a comparator.
package fp64_pkg;
  import isa_pkg::*;
  import bits_pkg::*;
  import float_pkg::*;

  localparam float_t One = 64'h3ff0_0000_0000_0000;
  localparam float_t Infinity = 64'h7ff0_0000_0000_0000;
  localparam float_t Invalid = 64'hfff8_0000_0000_0000;

  function automatic float_t modify(float_t x, logic magnitude, logic negate);
    return {(x[63] & ~magnitude) ^ negate, x[62:0]};
  endfunction

  // fp32_pkg::fma's method, with a 106-bit product and a 128-bit adder.
  function automatic void fma(float_t a, float_t b, float_t c, round_e round, output float_t result,
                              output logic is_nan);
    localparam int ProductShift = 20, AddendShift = 72;
    logic subtract = a[63] ^ b[63] ^ c[63];
    logic is_infinite, negative;
    logic [63:0] a_significand, b_significand, c_significand, top;
    logic [127:0] leader, follower, aligned, sum;
    int a_exponent, b_exponent, exponent, distance;
    logic [6:0] shift;

    unpack(Double, 64'(a[62:0]), a_significand, a_exponent);
    unpack(Double, 64'(b[62:0]), b_significand, b_exponent);
    unpack(Double, 64'(c[62:0]), c_significand, exponent);
    leader = 128'(c_significand) << AddendShift;
    follower = (128'(a_significand) * 128'(b_significand)) << ProductShift;
    exponent -= AddendShift;
    negative = c[63];

    distance = a_exponent + b_exponent - ProductShift - exponent;
    if (distance > 0 && follower != '0) begin
      leader = follower;
      follower = 128'(c_significand) << AddendShift;
      exponent += distance;
      negative ^= subtract;
    end else begin
      distance = -distance;
    end
    shift = distance > 127 ? 7'd127 : 7'(distance);
    aligned = follower >> shift;
    aligned[0] |= aligned << shift != follower;

    if (subtract) sum = leader - aligned;
    else sum = leader + aligned;
    if (sum[127]) begin
      negative = !negative;
      sum = -sum;
    end
    if (sum == '0 && subtract) negative = round == RoundRM;

    // The rounder takes the sum's top 64 significant bits, the last standing for all the rest.
    shift = 7'(leading_zeros(sum[127:64])) + 7'(sum[127:64] == '0);
    sum <<= shift;
    top = sum[127:64] | 64'(sum[63:0] != '0);
    exponent += 64 - int'(shift);

    fma_exceptions(Infinity, 64'(a[62:0]), 64'(b[62:0]), 64'(c[62:0]), subtract, is_nan,
                   is_infinite);
    result = {negative, 63'(round_magnitude(Double, negative, top, exponent, round))};
    if (is_infinite) result = {c[62:0] == Infinity[62:0] ? c[63] : a[63] ^ b[63], Infinity[62:0]};
  endfunction

  function automatic void fp64_lane(opcode_e opcode, mods_t mods, logic [63:0] a, logic [63:0] b,
                                    logic [63:0] c, logic p, output logic [63:0] d,
                                    output logic pd);
    // Modifiers share bits, so each counts only in the instructions that have it.
    logic has_abs = opcode != OpDfma;
    logic has_negate_a = opcode != OpDsetp;
    logic has_negate_b = opcode inside {OpDadd, OpDmin, OpDmax};
    float_t x = modify(a, has_abs & mod_abs_a(mods), has_negate_a & mod_negate_a(mods));
    float_t y = modify(b, has_abs & mod_abs_b(mods), has_negate_b & mod_negate_b(mods));
    logic is_nan;

    if (opcode inside {OpDadd, OpDmul, OpDfma}) begin
      float_t addend = opcode == OpDadd ? y : {x[63] ^ y[63], 63'd0};
      if (opcode == OpDfma) addend = modify(c, 1'b0, mod_negate_c(mods));
      fma(x, opcode == OpDadd ? One : y, addend, mod_round(mods), d, is_nan);
      pd = 1'b0;
    end else begin
      outcome_t outcome;
      compare(Double, x, y, opcode == OpDmax, outcome, is_nan, d);
      pd = combine(mod_logic(mods), holds(mod_float_compare(mods), outcome), p);
    end

    // A NaN operand passes through without its modifiers, made quiet.
    if (is_nan) begin
      if (b[62:0] > Infinity[62:0]) d = b | QuietDouble;
      else if (opcode == OpDfma && c[62:0] > Infinity[62:0]) d = c | QuietDouble;
      else if (a[62:0] > Infinity[62:0]) d = a | QuietDouble;
      else d = Invalid;
    end
  endfunction

endpackage
