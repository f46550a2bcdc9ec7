// One lane of the special-function unit, which also converts. Every instruction takes three
// steps: unpack the operand, apply MUFU's function or round to a whole number, and pack the result.
package sfu_pkg;
  import isa_pkg::*;
  import float_pkg::*;
  import mufu_pkg::*;

  // Integers have a format with no exponent, and all but their top bit as the fraction.
  localparam format_t Int32 = '{exponent_bits: 0, fraction_bits: 31};
  localparam format_t Int64 = '{exponent_bits: 0, fraction_bits: 63};

  typedef struct packed {format_t to, from;} route_t;

  function automatic route_t route_of(opcode_e opcode, function_e operation);
    logic upper_words = operation inside {FunctionRCP64H, FunctionRSQ64H};
    case (opcode)
      OpMufu:       route_of = upper_words ? {UpperDouble, UpperDouble} : {Single, Single};
      OpFrnd:       route_of = {Single, Single};
      OpDrnd:       route_of = {Double, Double};
      OpF32FromF64: route_of = {Single, Double};
      OpF64FromF32: route_of = {Double, Single};
      OpF16FromF32: route_of = {Half, Single};
      OpF32FromF16: route_of = {Single, Half};
      OpI32FromF32: route_of = {Int32, Single};
      OpI64FromF32: route_of = {Int64, Single};
      OpI32FromF64: route_of = {Int32, Double};
      OpI64FromF64: route_of = {Int64, Double};
      OpF32FromI32: route_of = {Single, Int32};
      OpF32FromI64: route_of = {Single, Int64};
      OpF64FromI32: route_of = {Double, Int32};
      OpF64FromI64: route_of = {Double, Int64};
      default:      route_of = '0;
    endcase
  endfunction

  function automatic logic flushes(format_t format, mods_t mods);
    return format == UpperDouble || (format == Single && mod_flush(mods));
  endfunction

  function automatic void unpack_operand(format_t format, mods_t mods, logic [63:0] a,
                                         output kind_e kind, output logic negative,
                                         output logic [63:0] significand, output int exponent);
    logic [63:0] sign = sign_bit(format);
    negative = (a & sign) != '0;
    if (format.exponent_bits == '0) begin
      negative &= !mod_unsigned(mods);
      significand = (negative ? -a : a) & (sign | (sign - 1));
      exponent = 0;
      kind = KindFinite;
    end else begin
      float_t infinite = infinity(format);
      float_t magnitude = a & (sign - 1);
      if (flushes(format, mods)) magnitude = flush_subnormal(format, magnitude);
      unpack(format, magnitude, significand, exponent);
      kind = magnitude < infinite ? KindFinite : magnitude == infinite ? KindInfinite : KindNan;
    end
    if (significand == '0) kind = KindZero;
  endfunction

  // What a NaN becomes.
  function automatic logic [63:0] convert_nan(route_t route, logic [63:0] a);
    logic [63:0] sign = sign_bit(route.to);
    if (route == {Single, Double}) convert_nan = {32'd0, a[63], 9'h1ff, a[50:29]};
    else if (route == {Double, Single}) convert_nan = {a[31], 12'hfff, a[21:0], 29'd0};
    else if (route == {Double, Double}) convert_nan = a | QuietDouble;
    else if (route == {Int32, Single}) convert_nan = '0;
    else convert_nan = route.to.exponent_bits == '0 ? sign : sign - 1;
  endfunction

  // Clamps a whole number to an integer's range. Its exponent is not negative.
  function automatic logic [63:0] pack_integer(route_t route, mods_t mods, logic negative,
                                               logic [63:0] significand, int exponent);
    logic [63:0] sign = sign_bit(route.to);
    logic [63:0] unsigned_limit = negative ? '0 : sign | (sign - 1);
    logic [63:0] limit = mod_unsigned(mods) ? unsigned_limit : negative ? sign : sign - 1;
    logic [63:0] magnitude = significand << 6'(exponent);
    if (exponent + int'(route.from.fraction_bits) > 63 || magnitude > limit) magnitude = limit;
    return negative ? -magnitude : magnitude;
  endfunction

  function automatic void sfu_lane(opcode_e opcode, mods_t mods, logic [63:0] a,
                                   output logic [63:0] d);
    function_e operation = mod_function(mods);
    route_t route = route_of(opcode, operation);
    logic to_integer = route.to.exponent_bits == '0;
    round_e round = mod_round(mods);
    kind_e kind;
    logic negative;
    logic [63:0] significand;
    int exponent;

    unpack_operand(route.from, mods, a, kind, negative, significand, exponent);

    if (opcode == OpMufu) begin
      negative ^= mod_negate_a(mods);
      round = RoundRN;
      approximate(operation, kind, negative, significand, exponent, kind, negative, significand,
                  exponent);
    end else if ((to_integer || opcode inside {OpFrnd, OpDrnd}) && exponent < 0) begin
      significand = round_off(significand, -exponent, round == RoundRN,
                              rounds_away(round, negative));
      exponent = 0;
    end

    if (kind == KindNan) begin
      d = convert_nan(route, a);
    end else if (to_integer) begin
      d = pack_integer(route, mods, negative, significand, exponent);
    end else begin
      if (kind == KindInfinite) d = infinity(route.to);
      else d = round_magnitude(route.to, negative, significand, exponent, round);
      if (flushes(route.to, mods)) d = flush_subnormal(route.to, d);
      if (negative) d |= sign_bit(route.to);
    end
  endfunction

endpackage
