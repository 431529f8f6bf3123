// What stands above the panels: the event, the quality line, and the filters in force.

import { button, find, make, part } from "./dom.js";
import { formatShare, formatTime, formatWeight } from "./format.js";
import { choose } from "./state.js";
/** @import { Profile } from "./data.js" */
/** @import { Selection } from "./selection.js" */

const GOOD_SHARE = 0.99;

/** @param {Profile} profile */
export function offerEvents({ events }) {
	const picker = find("event", HTMLSelectElement);
	picker.append(...events.map((event, i) => new Option(event.name, String(i))));
	picker.hidden = events.length < 2;
	picker.addEventListener("change", () => choose({ event: picker.value, time: "", threads: "" }));
}

/** @param {Selection} selection */
function showQuality({ event }) {
	const { whole, stitched, cut, notSampled } = event.quality;
	const judged = whole + stitched + cut;
	const facts = [event.name];

	if (!event.calls) facts.push(formatWeight(event.samples, "samples"));
	if (judged) facts.push(whole < judged ? `${formatShare(Math.min(0.999, whole / judged))} of stacks whole` : "all stacks whole");
	if (stitched) facts.push(`${formatShare(stitched / judged)} stitched`);
	if (notSampled) facts.push(`${formatShare(notSampled)} not sampled`);
	part("quality").textContent = facts.join(" \u00b7 ");
	part("quality").classList.toggle("doubtful", cut > judged * (1 - GOOD_SHARE));
}

/** @param {Selection} selection */
function showFilters({ profile, event, filter: { from, to, threads }, total }) {
	const chips = [];
	if (to !== Infinity) {
		const [start, end] = [from, to].map((slot) => formatTime(slot * event.slotLength));
		chips.push(button("chip", () => choose({ time: "" }), `${start} to ${end}`));
	}
	if (threads.size) {
		const [first] = threads;
		const name = threads.size > 1 ? `${threads.size} threads` : (profile.threads[first]?.comm ?? "no thread");
		chips.push(button("chip", () => choose({ threads: "" }), name));
	}
	for (const chip of chips) chip.title = "Remove this filter";
	part("filters").replaceChildren(make("span", "faint", formatWeight(total, event.unit)), ...chips);
}

/** @param {Selection} selection */
export function showSummary(selection) {
	find("event", HTMLSelectElement).selectedIndex = selection.profile.events.indexOf(selection.event);
	part("header-lines").textContent = selection.event.header.join("\n");
	part("legend").hidden = !selection.baseNodes;
	showQuality(selection);
	showFilters(selection);
}
