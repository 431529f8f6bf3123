// What stands above the panels: the event, the quality line, and the filters in force.

import { describeChange } from "./change.js";
import { button, find, make, part } from "./dom.js";
import { formatInstant, formatWeight } from "./format.js";
import { choose } from "./state.js";
/** @import { Clock, Profile } from "./data.js" */
/** @import { Selection } from "./selection.js" */

/** @param {Profile} profile */
export function offerEvents({ events }) {
	const picker = find("event", HTMLSelectElement);
	picker.append(...events.map((event, i) => new Option(event.name, String(i))));
	picker.hidden = events.length < 2;
	picker.addEventListener("change", () => choose({ event: picker.value }));
}

/**
 * @param {Selection} selection
 * @param {Clock} clock
 */
function showFilters({ profile, event, filter: { from, to, threads }, total, comparison }, clock) {
	const chips = [];
	if (to !== Infinity) {
		const [start, end] = [from, to].map((slot) => formatInstant(clock, slot * clock.slotLength, clock.slotLength));
		chips.push(button("chip", () => choose({ time: "" }), `${start} to ${end}`));
	}
	if (threads.size) {
		const [first] = threads;
		const name = threads.size > 1 ? `${threads.size} threads` : (profile.threads[first]?.comm ?? "no thread");
		chips.push(button("chip", () => choose({ threads: "" }), name));
	}
	for (const chip of chips) chip.title = "Remove this filter";
	const amount = comparison ? describeChange(comparison.whole) : formatWeight(total, event.unit);
	const scaled = "The base is scaled to the new total, so only shares are compared";
	part("filters").replaceChildren(make("span", "faint", event.base?.relative ? scaled : amount), ...chips);
}

/**
 * @param {Selection} selection
 * @param {Clock} clock
 */
export function showSummary(selection, clock) {
	find("event", HTMLSelectElement).selectedIndex = selection.profile.events.indexOf(selection.event);
	part("header-lines").textContent = selection.event.header.join("\n");
	part("profile").classList.toggle("comparing", Boolean(selection.comparison));
	part("legend").hidden = !selection.comparison;
	part("quality").textContent = selection.event.quality;
	part("quality").classList.toggle("doubtful", selection.event.doubtful);
	showFilters(selection, clock);
}
