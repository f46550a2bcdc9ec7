// Which lane a shuffle reads.
package shuffle_pkg;
  import isa_pkg::*;

  // c[12:8] marks the bits that number a lane's segment, and c[4:0] bounds the source within it. A
  // lane whose source is out of range reads itself.
  function automatic void shuffle_source(mods_t mods, logic [4:0] lane, logic [31:0] b,
                                         logic [31:0] c, output logic [4:0] source,
                                         output logic in_range);
    logic unused_bits = ^{b[31:5], c[31:13], c[7:5]};
    shuffle_e mode = mod_shuffle(mods);
    logic [4:0] segment = c[12:8];
    logic [4:0] limit = (lane & segment) | (c[4:0] & ~segment);
    logic outside_warp = 1'b0;
    logic [4:0] wanted;
    case (mode)
      ShuffleIDX:  wanted = (lane & segment) | (b[4:0] & ~segment);
      ShuffleUP:   {outside_warp, wanted} = 6'(lane) - 6'(b[4:0]);
      ShuffleDOWN: {outside_warp, wanted} = 6'(lane) + 6'(b[4:0]);
      ShuffleBFLY: wanted = lane ^ b[4:0];
    endcase
    in_range = !outside_warp && (mode == ShuffleUP ? wanted >= limit : wanted <= limit);
    source = in_range ? wanted : lane;
  endfunction

endpackage
