// The profile's panels, kept in step with the state. Each result is computed again only when
// something that it depends on has changed.

import { Kind } from "./data.js";
import { part } from "./dom.js";
import { FlameGraph } from "./flame.js";
import { formatShare } from "./format.js";
import { FunctionTable } from "./functions.js";
import { showNeighbours } from "./neighbours.js";
import { findMatches } from "./search.js";
import { Selection } from "./selection.js";
import { showSource } from "./source.js";
import { choose, numbersIn } from "./state.js";
import { offerEvents, showSummary } from "./summary.js";
import { Timeline } from "./timeline.js";
import { CallTree } from "./tree.js";
/** @import { Profile } from "./data.js" */
/** @import { State } from "./state.js" */

/**
 * Gives a function that keeps its last result for as long as the inputs stay the same.
 * @returns {<Result>(inputs: unknown[], compute: () => Result) => Result}
 */
function remembering() {
	/** @type {{inputs: unknown[], result: unknown} | undefined} */
	let last;
	return (inputs, compute) => {
		if (!last || inputs.some((input, i) => input !== last?.inputs[i])) last = { inputs, result: compute() };
		return /** @type {ReturnType<typeof compute>} */ (last.result);
	};
}

/**
 * The chosen function, or else the one with the most weight of its own.
 * @param {Selection} selection
 * @param {string} chosen
 */
function selectedFunction({ profile, functions: { self } }, chosen) {
	const isCode = (/** @type {number} */ id) => (profile.functions.kind[id] ?? Kind.label) !== Kind.label;
	const [id] = numbersIn(chosen);
	return isCode(id) ? id : self.reduce((best, weight, i) => (isCode(i) && weight > self[best] ? i : best), 0);
}

/**
 * @param {Profile} profile
 * @returns {(state: Readonly<State>) => void}
 */
export function profileView(profile) {
	const tree = new CallTree(profile);
	const timeline = new Timeline(part("timeline"), profile);
	const flame = new FlameGraph(part("flame"));
	const table = new FunctionTable(part("functions"));
	const [select, search, list, detail] = [remembering(), remembering(), remembering(), remembering()];

	offerEvents(profile);
	part("top-down").addEventListener("click", () => choose({ inverted: "", zoom: "" }));
	part("inverted").addEventListener("click", () => choose({ inverted: "1", zoom: "" }));
	part("tall").addEventListener("click", () => choose({ tall: part("tall").ariaPressed === "true" ? "" : "1" }));
	part("unzoom").addEventListener("click", () => choose({ zoom: "" }));

	return (state) => {
		const selection = select([state.event, state.time, state.threads], () => {
			const fresh = new Selection(profile, tree, state);
			showSummary(fresh);
			return fresh;
		});
		const matches = search([selection, state.search], () => (state.search ? findMatches(selection, state.search) : undefined));
		const selected = selectedFunction(selection, state.selected);

		part("matched").textContent = matches ? `${formatShare(selection.share(matches.weight))} matched` : "";
		part("top-down").ariaPressed = String(!state.inverted);
		part("inverted").ariaPressed = String(Boolean(state.inverted));
		part("tall").ariaPressed = String(Boolean(state.tall));
		part("unzoom").hidden = !state.zoom;
		timeline.update(selection.event, selection.filter);
		flame.update(selection, state, matches, state.selected ? selected : -1);
		list([selection, state.sort, matches], () => table.show(selection, state.sort, matches));
		table.select(selected);
		detail([selection, selected], () => {
			showNeighbours(selection, selected);
			showSource(selection, selected);
		});
	};
}
