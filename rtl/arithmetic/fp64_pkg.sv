// One lane's FP64 datapath: a fused multiply-add, which also adds and multiplies, and a comparator.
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

  // The wide circuits work on words of at most 64 bits, which Verilator simulates much faster.
  function automatic logic [105:0] multiply(logic [63:0] a, logic [63:0] b);
    logic [63:0] a_low = 64'(a[26:0]), a_high = a >> 27;
    logic [63:0] b_low = 64'(b[26:0]), b_high = b >> 27;
    logic [63:0] low = a_low * b_low;
    logic [63:0] middle = a_high * b_low + a_low * b_high + (low >> 27);
    return {52'(a_high * b_high + (middle >> 27)), middle[26:0], low[26:0]};
  endfunction

  // Shifts right, and sets the last bit if a 1 falls off.
  function automatic void align(logic [63:0] from_high, logic [63:0] from_low, int distance,
                                output logic [63:0] high, output logic [63:0] low);
    logic [5:0] shift = distance > 127 ? 6'd63 : 6'(distance);
    logic [6:0] rest = 7'd64 - 7'(shift);
    logic [63:0] upper = distance > 63 ? '0 : from_high;
    logic [63:0] lower = distance > 63 ? from_high | 64'(from_low != '0) : from_low;
    low  = (upper << rest) | (lower >> shift) | 64'(lower << rest != '0);
    high = upper >> shift;
  endfunction

  // fp32_pkg::fma's method, with a 106-bit product and a 128-bit adder.
  function automatic void fma(float_t a, float_t b, float_t c, round_e round, output float_t result,
                              output logic is_nan);
    localparam int ProductShift = 20, AddendShift = 72;
    logic subtract = a[63] ^ b[63] ^ c[63];
    logic is_infinite, product_leads, negative;
    logic [63:0] a_significand, b_significand, c_significand, high, low;
    logic [127:0] product, addend, sum;
    int a_exponent, b_exponent, exponent, distance;
    logic [5:0] zeros;

    unpack(Double, 64'(a[62:0]), a_significand, a_exponent);
    unpack(Double, 64'(b[62:0]), b_significand, b_exponent);
    unpack(Double, 64'(c[62:0]), c_significand, exponent);
    product = {2'd0, multiply(a_significand, b_significand), ProductShift'(0)};
    addend = {c_significand << (AddendShift - 64), 64'd0};
    exponent -= AddendShift;

    distance = a_exponent + b_exponent - ProductShift - exponent;
    product_leads = distance > 0 && product != '0;
    sum = product_leads ? product : addend;
    high = product_leads ? addend[127:64] : product[127:64];
    low = product_leads ? addend[63:0] : product[63:0];
    exponent += product_leads ? distance : 0;
    align(high, low, distance < 0 ? -distance : distance, high, low);

    if (subtract) sum -= {high, low};
    else sum += {high, low};
    negative = c[63] ^ (product_leads & subtract) ^ sum[127];
    if (sum == '0 && subtract) negative = round == RoundRM;
    if (sum[127]) sum = -sum;

    // The rounder takes 64 bits from the top of the sum, the last standing for all the rest.
    zeros = leading_zeros(sum[127:64]);
    align(sum[127:64], sum[63:0], 64 - int'(zeros), high, low);
    exponent += 64 - int'(zeros);

    fma_exceptions(Infinity, 64'(a[62:0]), 64'(b[62:0]), 64'(c[62:0]), subtract, is_nan,
                   is_infinite);
    result = {negative, 63'(round_magnitude(Double, negative, low, exponent, round))};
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
