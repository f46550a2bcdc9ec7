// The special functions. Each reduces its operand to a fraction, reads a curve there by quadratic
// interpolation, and scales the value. sfu_pkg unpacks the operand and rounds the result.
package mufu_pkg;
  import isa_pkg::*;
  import bits_pkg::leading_zeros;
  import sfu_table_pkg::*;

  typedef enum logic [1:0] {
    KindZero,
    KindFinite,
    KindInfinite,
    KindNan
  } kind_e;

  typedef logic [PointBits-1:0] fraction_t;

  localparam int OffsetBits = PointBits - SegmentBits;
  localparam longint One = 64'd1 << PointBits;

  function automatic longint interpolate(curve_e curve, fraction_t fraction);
    logic [$bits(curve_e)+SegmentBits-1:0] row = {curve, fraction[PointBits-1-:SegmentBits]};
    longint offset = longint'(fraction[OffsetBits-1:0]);
    longint slope = longint'(Linear[row]) + ((longint'(Square[row]) * offset) >>> OffsetBits);
    return longint'(Constant[row]) + ((slope * offset) >>> OffsetBits);
  endfunction

  // What kind of number the result is. The curves matter only where it is finite.
  function automatic kind_e result_kind(function_e operation, kind_e kind, logic negative,
                                        logic beyond_256);
    kind_e inverse = kind == KindZero ? KindInfinite : kind == KindInfinite ? KindZero : kind;
    logic below_zero = negative && kind != KindZero;
    case (operation)
      FunctionRCP, FunctionRCP64H: result_kind = inverse;
      FunctionRSQ, FunctionRSQ64H: result_kind = below_zero ? KindNan : inverse;
      FunctionSQRT: result_kind = below_zero ? KindNan : kind;
      FunctionLG2: result_kind = below_zero ? KindNan : kind == KindZero ? KindInfinite : kind;
      FunctionEX2: result_kind = !beyond_256 ? KindFinite : negative ? KindZero : KindInfinite;
      FunctionSIN, FunctionCOS: result_kind = kind == KindInfinite ? KindNan : KindFinite;
      default: result_kind = KindNan;
    endcase
    if (kind == KindNan) result_kind = KindNan;
  endfunction

  // The function of a number x. The magnitude of each is significand * 2^exponent.
  function automatic void approximate(function_e operation, kind_e x_kind, logic x_negative,
                                      logic [63:0] x_significand, int x_exponent,
                                      output kind_e kind, output logic negative,
                                      output logic [63:0] significand, output int exponent);
    // The magnitude as (1 + fraction) * 2^power, and in fixed point. Angles are counted in quarter
    // turns, so whole turns fall off the top of 32 bits.
    logic is_angle = operation inside {FunctionSIN, FunctionCOS};
    logic [5:0] zeros = leading_zeros(x_significand);
    fraction_t fraction = fraction_t'((x_significand << zeros) >> (63 - PointBits));
    int power = x_exponent + 63 - int'(zeros);
    int shift = x_exponent + PointBits + (is_angle ? 2 : 0);
    longint fixed = shift >= 0 ? x_significand << shift : x_significand >> -shift;
    logic [1:0] quadrant = fixed[PointBits+:2] + 2'(operation == FunctionCOS);
    logic on_axis = fraction_t'(fixed) == '0;
    curve_e curve = CurveRcp;
    int scale = 0;
    longint value;

    case (operation)
      FunctionRCP, FunctionRCP64H: scale = -power;
      FunctionRSQ, FunctionRSQ64H: begin
        curve = power[0] ? CurveRsqOdd : CurveRsqEven;
        scale = -(power >>> 1);
      end
      FunctionSQRT: begin
        curve = power[0] ? CurveSqrtOdd : CurveSqrtEven;
        scale = power >>> 1;
      end
      FunctionLG2: curve = CurveLg2;
      FunctionEX2: begin
        if (x_negative) fixed = -fixed;
        curve = CurveEx2;
        fraction = fraction_t'(fixed);
        scale = int'(fixed >>> PointBits);
      end
      default: begin
        curve = CurveSin;
        fraction = fraction_t'(quadrant[0] ? -fixed : fixed);
      end
    endcase
    value = interpolate(curve, fraction);

    kind = result_kind(operation, x_kind, x_negative, power >= 8);
    negative = x_negative;
    if (operation == FunctionLG2) begin
      value += longint'(power) <<< PointBits;
      negative = power < 0;
      if (negative) value = -value;
    end else if (operation == FunctionEX2) begin
      negative = 1'b0;
    end else if (is_angle) begin
      if (on_axis && quadrant[0]) value = One;
      negative = (negative && operation == FunctionSIN) !=
          (quadrant[1] && (quadrant[0] || !on_axis));
    end
    significand = kind == KindZero ? '0 : value;
    exponent = scale - PointBits;
  endfunction

endpackage
