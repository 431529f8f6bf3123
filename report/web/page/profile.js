// The profile's panels, kept in step with the state.

import { Kind } from "./data.js";
import { part } from "./dom.js";
import { FlameGraph } from "./flame.js";
import { formatCounted, formatShare } from "./format.js";
import { FunctionTable } from "./functions.js";
import { HeapChart } from "./heap.js";
import { Matches, MOST_MATCHED_BOXES } from "./matches.js";
import { memo } from "./memo.js";
import { showNeighbours } from "./neighbours.js";
import { searchFor } from "./search.js";
import { Selection } from "./selection.js";
import { showSource } from "./source.js";
import { choose, numbersIn } from "./state.js";
import { offerEvents, showSummary } from "./summary.js";
import { Timeline } from "./timeline.js";
import { CallTree } from "./tree.js";
/** @import { Clock, Heap, Profile } from "./data.js" */
/** @import { View } from "./main.js" */

/**
 * The chosen function, or else the first of the table as it opens.
 * @param {Selection} selection
 * @param {string} chosen
 */
function selectedFunction({ profile, functions: { self }, comparison }, chosen) {
	const isCode = (/** @type {number} */ id) => (profile.functions.kind[id] ?? Kind.label) !== Kind.label;
	const [id] = numbersIn(chosen);
	if (isCode(id)) return id;
	const ranks = comparison ? self.map((_, i) => comparison.rank(i)) : self;
	return ranks.reduce((best, rank, i) => (isCode(i) && rank > ranks[best] ? i : best), 0);
}

/**
 * @param {Profile} profile
 * @param {Clock} clock
 * @param {Heap} [heap]
 * @returns {View}
 */
export function profileView(profile, clock, heap) {
	const heapChart = heap && new HeapChart(part("heap"), profile, clock, heap);
	const tree = new CallTree(profile);
	const timeline = new Timeline(part("timeline"), profile, clock);
	const flame = new FlameGraph(part("flame"));
	const table = new FunctionTable(part("functions"));
	const [select, search, find, list, reveal, detail] = [memo(), memo(), memo(), memo(), memo(), memo()];
	let matchedShare = 0;
	/** @type {Matches | undefined} */
	let matches;

	offerEvents(profile);
	part("top-down").addEventListener("click", () => choose({ inverted: "", zoom: "" }));
	part("inverted").addEventListener("click", () => choose({ inverted: "1", zoom: "" }));
	part("tall").addEventListener("click", () => choose({ tall: part("tall").ariaPressed === "true" ? "" : "1" }));
	part("unzoom").addEventListener("click", () => choose({ zoom: "" }));

	/** @type {View["update"]} */
	const update = (state) => {
		const selection = select([state.event, state.time, state.threads], () => {
			const fresh = new Selection(profile, tree, state);
			showSummary(fresh, clock);
			return fresh;
		});
		const test = searchFor(state.search);
		const selected = selectedFunction(selection, state.selected);

		matches = search([selection, state.search], () => test && new Matches(selection, test));
		matchedShare = selection.share(matches?.weight ?? 0);
		part("top-down").ariaPressed = String(!state.inverted);
		part("inverted").ariaPressed = String(Boolean(state.inverted));
		part("tall").ariaPressed = String(Boolean(state.tall));
		part("unzoom").hidden = !state.zoom;
		heapChart?.update(selection);
		timeline.update(selection, state.search);
		flame.update(selection, state, matches, state.selected ? selected : -1);
		list([selection, state.sort, matches], () => table.show(selection, state.sort, matches));
		table.select(selected);
		reveal([state.selected, state.zoom, state.tall], () => state.selected && table.reveal(selected));
		detail([selection, selected], () => {
			showNeighbours(selection, selected);
			showSource(selection, selected);
		});
	};

	return {
		update,
		describeMatches() {
			const threads = timeline.matches.length;
			return threads && !matchedShare ? formatCounted(threads, "thread") : `${formatShare(matchedShare)} matched`;
		},
		findMatches: () => find([matches, flame.root], () => {
			const found = matches && flame.root ? matches.boxesUnder(flame.root) : [];
			const boxes = found.slice(0, MOST_MATCHED_BOXES);
			return {
				count: boxes.length + timeline.matches.length,
				more: found.length > boxes.length,
				show: (i) => (i < boxes.length ? flame.goTo(boxes[i]) : timeline.goTo(timeline.matches[i - boxes.length])),
			};
		}),
	};
}
