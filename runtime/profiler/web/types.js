// The page's data, which ../page/ writes. This file is only for the type checker.

/** @typedef {Record<string, number>} Figures By the keys of the glossary. */

/**
 * @typedef {{file: string, line: number, text: string, pc: number, instruction: string}} Place
 * @typedef {{cause: string, title: string, advice: string, evidence: string[], place: ?Place}}
 *     Finding
 * @typedef {{kind: 'fp32'|'fp64'|'integer', operations: number, rate: number,
 *            dram_intensity: number, l2_intensity: number}} Roofline
 */

/**
 * @typedef {object} Kernel All launches of one kernel. The sizes are those of the longest.
 * @property {string} name
 * @property {number} launches
 * @property {boolean} finished
 * @property {number[]} grid
 * @property {number[]} block
 * @property {number} registers
 * @property {number} shared_bytes
 * @property {number} local_bytes
 * @property {Figures} figures
 * @property {Finding[]} findings
 * @property {{title: string, slots: number}[]} causes
 * @property {{read: number, written: number}} bytes Through the crossbar.
 * @property {Roofline} roofline
 */

/**
 * @typedef {object} Summary What a comparison needs of a run.
 * @property {number} format
 * @property {string} program
 * @property {string} model
 * @property {{name: string, sms: number, schedulers: number, warps: number, clock_mhz: number,
 *             peaks: Record<string, number>, settings: Record<string, string>}} gpu
 * @property {boolean} stopped
 * @property {boolean} repeatable
 * @property {number} launches
 * @property {Figures} figures
 * @property {number} kernels_left_out
 * @property {Kernel[]} kernels The costliest first.
 */

/**
 * @typedef {object} Line
 * @property {string} [file] A heading has only this.
 * @property {number} [at] Its number, or its PC.
 * @property {string} [text]
 * @property {number[]} [counts] By Code.columns.
 * @property {string} [unit] These four are of instructions.
 * @property {number} [cuda] Its row in that listing.
 * @property {number} [origin]
 * @property {number[]} [moment] Cycle, SM, warp slot and launch.
 */

/**
 * @typedef {'cuda'|'origin'|'machine'} Level
 * @typedef {{columns: string[], origin_kind: string, cuda: Line[], origin: Line[],
 *            machine: Line[], notes: string[]}} Code
 */

/**
 * @typedef {object} Stretch Its cycles count from its start.
 * @property {number} start
 * @property {number} cycles
 * @property {number[][]} runs Of each scheduler, by fours: cycles, what, warp slot and PC. What is
 *     a stall's number, or after those a single issue, a dual issue, or another grid's slot.
 * @property {number[]} stays By fives: start, end, warp slot, block, and number in the block.
 */

/**
 * @typedef {object} LaneMap
 * @property {number} pc
 * @property {number} passes
 * @property {number} bytes
 * @property {number} columns
 * @property {number} column_bytes
 * @property {number[][]} lanes Lane, address, column and row.
 */

/**
 * @typedef {object} KernelDetail
 * @property {Code} code
 * @property {?{launch: number, sm: number, stretches: Stretch[]}} pipeline
 * @property {{registers: number[][], conflicts: number[], shared: LaneMap[], global: LaneMap[]}}
 *     banks A register has its bank, its reads, and those in conflict.
 * @property {{blocks: number, block_warps: number, limiter: string, by_threads: number[][],
 *             by_registers: number[][], by_shared: number[][]}} occupancy
 */

/**
 * @typedef {object} Timeline
 * @property {number[]} grids By eights: start, cycles, launch, kernel, stream, parent, depth and
 *     blocks.
 * @property {number[]} copies By fives: start, cycles, direction, stream and bytes.
 * @property {number[][][]} sms For each SM and block slot, by sixes: start, cycles, launch, first
 *     block, blocks, and whether it was suspended.
 * @property {number} left_out
 */

/**
 * @typedef {{key: string, unit: string, meaning: string}} Definition
 * @typedef {object} Detail
 * @property {string[]} wave The command for a waveform, before and after its window.
 * @property {{title: string, introduction: string, definitions: Definition[]}[]} glossary
 * @property {string[]} stalls
 * @property {{key: string, title: string}[]} resources
 * @property {Timeline} timeline
 * @property {KernelDetail[]} kernels
 */
