// The shape of the JSON that report/web/page.c embeds. Long lists are stored as columns.

/**
 * @typedef {"ns" | "samples" | "calls" | "events" | "bytes" | "blocks"} Unit
 *
 * @typedef {object} Clock Every time in the page is in ns after its origin.
 * @property {[number, number]} [origin] In s and ns on a trace's clock, if times are shown on that.
 * @property {number} length
 * @property {boolean} onlyOrder The trace has no times, so positions and lengths are none.
 * @property {number} slots Of the threads' strips.
 * @property {number} slotLength
 *
 * @typedef {object} Entries Weight by thread, innermost node and slot of time.
 * @property {number[]} thread
 * @property {number[]} node
 * @property {number[]} [slot] Absent where there are no times.
 * @property {number[]} weight
 *
 * @typedef {object} ChangeTree The boxes whose change does not follow from their sums, and those above them. Node 0 is the root.
 * @property {number[]} above The nearest node on the way to the root.
 * @property {number[]} depth
 * @property {number[]} function
 * @property {number[]} change
 *
 * @typedef {object} Base What an event is compared with. Its changes are indexes into `changes`.
 * @property {Entries} entries
 * @property {number} scale Makes their weights comparable with the event's.
 * @property {boolean} relative Its amounts are scaled to the event's total.
 * @property {number} whole
 * @property {number[]} self By function.
 * @property {number[]} [total]
 * @property {{base: number[], now: number[], change: number[]}} usual The change of a box with these sums of weights.
 * @property {ChangeTree} topDown
 * @property {ChangeTree} inverted
 * @property {[base: number, now: number, isReal: boolean, verdict: string, baseText: string, nowText: string, ratio: string][]} changes
 *
 * @typedef {object} ProfileEvent
 * @property {string} name
 * @property {Unit} unit
 * @property {string[]} header
 * @property {string} quality
 * @property {boolean} doubtful
 * @property {number} passed The share of the event that the command line's filters left.
 * @property {number} bars How many it has samples enough for; 0 where they have no times.
 * @property {Entries} entries
 * @property {Entries} [calls] Exact counts, which have no times.
 * @property {Base} [base]
 * @property {boolean} [isGrowth] Its weights have signs, and a stack counts only where their sum is positive.
 *
 * @typedef {object} Profile
 * @property {string[]} libraries
 * @property {{name: string[], shorter: string[][], library: number[], kind: number[], inlined: number[], inFile: number[]}} functions
 * @property {{function: number[], file: number[], line: number[], passesSelf: number[]}} sites
 * @property {{up: number[], site: number[]}} nodes In preorder; `up` is how far back the parent is.
 * @property {{path: string, withheld: boolean, line: number[], text: string[]}[]} files
 * @property {{comm: string, tid: number}[]} threads
 * @property {ProfileEvent[]} events
 *
 * @typedef {object} Lane Spans of one depth, in time order.
 * @property {number[]} start Where it is drawn.
 * @property {number[]} length
 * @property {(number | null)[]} timestampExcess The trace's own figure less `start`; null if it has none.
 * @property {(number | null)[]} durationExcess The same, less `length`.
 * @property {number[]} name
 * @property {number[]} detail
 * @property {number[]} tone
 * @property {number[]} cut
 *
 * @typedef {object} Track
 * @property {number} group
 * @property {number} name
 * @property {number} unit
 * @property {Lane[]} lanes
 * @property {{time: number[], value: number[]}} points
 *
 * @typedef {object} Tracks Names are indexes into `strings`.
 * @property {string[]} strings
 * @property {Track[]} list
 *
 * @typedef {object} Table
 * @property {string} analysis
 * @property {string} title
 * @property {string[]} notes
 * @property {boolean} isTree
 * @property {{title: string, kind: "text" | "chart" | "time" | "number"}[]} columns
 * @property {[string, number][][]} rows A cell is its text and the number that it sorts by.
 * @property {({start: number, end: number, track: string} | null)[]} [places] Where each row is in the tracks.
 *
 * @typedef {object} Heap The most bytes in each step of time.
 * @property {number} start
 * @property {number} step
 * @property {number[]} held
 * @property {number[]} resident
 *
 * @typedef {object} Page
 * @property {string} title
 * @property {string} firstView
 * @property {string} filter The options that left samples out.
 * @property {string} gaps What the input lacks. The notes say more.
 * @property {Clock} clock
 * @property {string[]} notes
 * @property {Profile} [profile]
 * @property {Heap} [heap]
 * @property {Tracks} [tracks]
 * @property {Table[]} tables
 */

/** A label is no code: the root, a thread's name, or the mark of a cut stack. */
export const Kind = { user: 0, kernel: 1, label: 2 };

/** The ends of a span that --time cut off, as bits. */
export const Cut = { start: 1, end: 2 };

/** @returns {Page} */
export function loadPage() {
	return JSON.parse(document.getElementById("data")?.textContent ?? "");
}
