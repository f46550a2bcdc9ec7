// The load/store unit's own types, and how data moves between lanes and the bytes they address.
package memory_pkg;
  import isa_pkg::*;
  import sm_pkg::*;

  localparam int SharedBanks = 32;
  localparam int Columns = 64;

  typedef logic [Columns-1:0][31:0] row_t;  // 256 bytes of the shared/L1 array: two lines.
  typedef logic [Columns-1:0][3:0] enables_t;  // A bit for each of a row's bytes.
  typedef logic [WarpSize-1:0][7:0] offsets_t;  // Of each lane in a row or a line.
  typedef logic [$clog2(MissRegisters)-1:0] miss_tag_t;

  typedef struct packed {
    logic [3:0] way;
    logic [4:0] set_number;
  } line_index_t;

  // What a load needs in order to write its registers.
  typedef struct packed {
    tag_t     tag;
    subword_e subword;
    mask_t    lanes;
    offsets_t offsets;
  } load_t;

  // What a pass needs in order to load from one line. The request buffer holds these.
  typedef struct packed {
    logic [56:0] line;
    logic [3:0]  sectors;
    mask_t       remaining;  // Of the instruction's lanes, this pass's included.
    load_t       load;
  } buffered_t;

  typedef enum logic [1:0] {FillsNothing, FillsL1, FillsReadOnly} fills_e;

  typedef struct packed {
    miss_tag_t   leader;
    fills_e      fills;
    line_index_t line;
    load_t       load;
  } miss_t;

  typedef struct packed {
    logic        hit;             // The line is there, or reserved.
    logic        pending;         // Of the line that hit, or else of the victim.
    logic        victim_dirty;
    line_index_t index;           // Likewise.
    miss_tag_t   last_miss;       // The last miss register that waits for a pending hit.
    logic [56:0] victim_line;
    logic        victim_valid;
    logic [6:0]  owner;           // The warp that brought in the line that hit, or else the victim.
  } lookup_t;

  // What a pass does to the line that its lookup found.
  typedef enum logic [2:0] {
    TagKeep,
    TagReserve,
    TagJoin,
    TagDirty,
    TagClean,
    TagDrop
  } tag_update_e;

  function automatic quad_t load_lanes(load_t load, row_t source);
    quad_t values = '0;
    int width = int'(load.tag.destination.width);
    for (int lane = 0; lane < WarpSize; lane++) begin
      if (load.lanes[lane]) begin
        logic [7:0] offset = load.offsets[lane];
        logic [31:0] first = source[offset[7:2]] >> 8 * offset[1:0];
        unique case (load.subword)
          SubwordU8: values[0][lane] = 32'(first[7:0]);
          SubwordS8: values[0][lane] = 32'(signed'(first[7:0]));
          SubwordU16: values[0][lane] = 32'(first[15:0]);
          SubwordS16: values[0][lane] = 32'(signed'(first[15:0]));
          default: values[0][lane] = first;
        endcase
        for (int word = 1; word < 4; word++) begin
          if (word < width) values[word][lane] = source[offset[7:2]|6'(word)];
        end
      end
    end
    return values;
  endfunction

  function automatic logic [31:0] byte_bits(logic [3:0] enables);
    return {{8{enables[3]}}, {8{enables[2]}}, {8{enables[1]}}, {8{enables[0]}}};
  endfunction

endpackage
