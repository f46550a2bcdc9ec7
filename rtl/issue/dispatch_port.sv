// One of a scheduler's two dispatch ports. It turns an issuing instruction into the operation that
// goes down the pipeline, and finds the operand that all of its lanes share.
module dispatch_port
  import isa_pkg::*;
  import sm_pkg::*;
#(
    parameter int Scheduler  = 0,
    parameter int Schedulers = 4
) (
    input logic [5:0]  sm_i,
    input logic [63:0] cycle_i,

    input logic                   valid_i,
    input decoded_t               instruction_i,
    input logic                   shared_alu_i,
    input warp_t                  warp_i,
    input logic                   path_i,
    input pc_t                    pc_i,
    input warp_context_t          context_i,
    input mask_t                  active_i,
    input mask_t [Predicates-1:0] predicates_i,
    input logic [3:0][31:0]       constants_i,    // The 16 bytes around a constant operand.

    output operation_t  operation_o,
    output logic [63:0] scalar_o
);
  function automatic mask_t read(predicate_t predicate);
    mask_t value = predicate.index == TruePredicate ? '1 : predicates_i[predicate.index];
    return predicate.negated ? ~value : value;
  endfunction

  function automatic logic [31:0] special_register(special_e which);
    unique case (which)
      SpecialBlockX: return context_i.block_id[0];
      SpecialBlockY: return context_i.block_id[1];
      SpecialBlockZ: return context_i.block_id[2];
      SpecialWarp: return int'(warp_i) * Schedulers + Scheduler;
      SpecialSm: return 32'(sm_i);
      SpecialClockLow: return cycle_i[31:0];
      SpecialClockHigh: return cycle_i[63:32];
      default: return '0;  // The lanes work out their own numbers.
    endcase
  endfunction

  always_comb begin
    automatic logic [31:0] immediate = instruction_i.immediate;
    operation_o = '0;
    scalar_o = '0;
    if (valid_i) begin
      operation_o.tag = '{
          scheduler: 2'(Scheduler),
          warp: warp_i,
          path: path_i,
          pc: pc_i,
          register_base: context_i.register_base,
          destination: instruction_i.usage.destination
      };
      operation_o.opcode = instruction_i.opcode;
      operation_o.mods = instruction_i.mods;
      operation_o.unit = instruction_i.usage.unit;
      operation_o.shared_alu = shared_alu_i;
      operation_o.space = instruction_i.space;
      operation_o.action = instruction_i.action;
      operation_o.bytes = instruction_i.bytes;
      operation_o.bank = instruction_i.bank;
      operation_o.immediate = immediate;
      if (instruction_i.opcode == OpBra) operation_o.side_length = instruction_i.word[27:12];
      operation_o.p = read(instruction_i.p);
      operation_o.q = read(instruction_i.q);
      operation_o.lanes = active_i & read(instruction_i.guard);

      unique case (instruction_i.space)
        SpaceShared: operation_o.base = 64'(context_i.shared_base);
        SpaceLocal: operation_o.base = context_i.local_base;
        SpaceConstant: operation_o.base = context_i.constant_base[instruction_i.bank];
        default: ;
      endcase

      if (instruction_i.uses_constant) begin
        scalar_o = {constants_i[{immediate[3], 1'b1}], constants_i[immediate[3:2]]};
      end else if (instruction_i.opcode == OpS2r) begin
        scalar_o = 64'(special_register(special_e'(immediate)));
      end else if (instruction_i.opcode == OpLepc) begin
        scalar_o = 64'(pc_t'(pc_i + pc_t'(immediate)));
      end else begin
        scalar_o = instruction_i.double_b ? {immediate, 32'b0} : 64'(immediate);
      end
    end
  end
endmodule
