// The shape of the JSON that report/web/page.c embeds. Long lists are stored as columns.

/**
 * @typedef {"ns" | "samples" | "calls" | "events"} Unit
 *
 * @typedef {object} Entries Weight by thread, innermost node and slot of time.
 * @property {number[]} thread
 * @property {number[]} node
 * @property {number[]} slot
 * @property {number[]} weight
 *
 * @typedef {object} Recorded
 * @property {Entries} entries
 * @property {number} samples
 * @property {number} [sampleSize] The weight of a typical sample, in a comparison.
 *
 * @typedef {object} EventFields
 * @property {string} name
 * @property {Unit} unit
 * @property {string[]} header
 * @property {{whole: number, stitched: number, cut: number, notSampled: number}} quality Weights, and a share.
 * @property {number} slots 0 where samples have no times.
 * @property {number} slotLength In ns.
 * @property {Entries} [calls] Exact counts, which have no times.
 * @property {Recorded & {scale: number, exact: boolean}} [base] What this is compared with.
 *
 * @typedef {Recorded & EventFields} ProfileEvent
 *
 * @typedef {object} Profile
 * @property {string[]} libraries
 * @property {{name: string[], library: number[], kind: number[], inlined: number[]}} functions
 * @property {{function: number[], file: number[], line: number[]}} sites
 * @property {{up: number[], site: number[]}} nodes In preorder; `up` is how far back the parent is.
 * @property {{path: string, withheld: boolean, line: number[], text: string[]}[]} files
 * @property {{comm: string, tid: number}[]} threads
 * @property {ProfileEvent[]} events
 *
 * @typedef {object} Lane Spans of one depth, in time order.
 * @property {number[]} start
 * @property {number[]} length
 * @property {number[]} name
 * @property {number[]} detail
 * @property {number[]} tone
 *
 * @typedef {object} Track
 * @property {number} group
 * @property {number} name
 * @property {number} unit
 * @property {Lane[]} lanes
 * @property {{time: number[], value: number[]}} points
 *
 * @typedef {object} Tracks Names are indexes into `strings`, and times are ns after `origin`.
 * @property {string[]} strings
 * @property {number} origin In seconds.
 * @property {number} length
 * @property {Track[]} list
 *
 * @typedef {object} Table
 * @property {string} analysis
 * @property {string} title
 * @property {string[]} notes
 * @property {{title: string, numeric: boolean, chart: boolean}[]} columns
 * @property {[string, number][][]} rows A cell is its text and the number that it sorts by.
 *
 * @typedef {object} Page
 * @property {string} title
 * @property {string} firstView
 * @property {boolean} lost The notes say what.
 * @property {string[]} notes
 * @property {Profile} [profile]
 * @property {Tracks} [tracks]
 * @property {Table[]} tables
 */

/** A label is no code: the root, a thread's name, or the mark of a cut stack. */
export const Kind = { user: 0, kernel: 1, label: 2 };

/** @returns {Page} */
export function loadPage() {
	return JSON.parse(document.getElementById("data")?.textContent ?? "");
}
