// The table of functions.

import { functionHue } from "./colors.js";
import { Kind } from "./data.js";
import { make, meter } from "./dom.js";
import { formatCount, formatShare } from "./format.js";
import { adjust, choose } from "./state.js";
import { SortedTable } from "./table.js";
/** @import { Matches } from "./matches.js" */
/** @import { Selection } from "./selection.js" */
/** @import { Column } from "./table.js" */

/**
 * A function's name, after a dot in its library's colour.
 * @param {Selection} selection
 * @param {number} id
 */
export function functionLabel(selection, id) {
	const label = make("span", "function", selection.name(id));
	label.title = selection.name(id);
	label.style.setProperty("--hue", String(functionHue(selection.profile, id)));
	return label;
}

/**
 * @param {Selection} selection
 * @param {number} weight
 */
export function shareMeter(selection, weight) {
	const element = meter(weight ? formatShare(selection.share(weight)) : "", selection.share(weight));
	element.title = selection.describe(weight);
	return element;
}

/**
 * @param {Selection} selection
 * @param {string} title
 * @param {Float64Array} weights
 * @param {Float64Array} bases
 * @returns {Column}
 */
function changeColumn(selection, title, weights, bases) {
	const key = (/** @type {number} */ id) => weights[id] - bases[id];
	const cell = (/** @type {number} */ id) => {
		const direction = key(id) > 0 ? "slower" : "faster";
		return make("span", selection.isNoise(weights[id], bases[id]) ? "faint" : direction,
			selection.describeChange(weights[id], bases[id]));
	};
	return { title, numeric: true, key, cell };
}

/** @param {Selection} selection */
function functionColumns(selection) {
	const { functions: { self, total }, calls, baseFunctions } = selection;
	/** @type {Column[]} */
	const columns = [
		{ title: "Self", numeric: true, key: (id) => self[id], cell: (id) => shareMeter(selection, self[id]) },
		{ title: "Total", numeric: true, key: (id) => total[id], cell: (id) => shareMeter(selection, total[id]) },
	];
	if (baseFunctions) {
		columns.push(changeColumn(selection, "Self change", self, baseFunctions.self),
			changeColumn(selection, "Total change", total, baseFunctions.total));
	}
	if (calls) columns.push({ title: "Calls", numeric: true, key: (id) => calls[id], cell: (id) => formatCount(calls[id]) });
	columns.push(
		{ title: "Function", numeric: false, key: (id) => selection.name(id), cell: (id) => functionLabel(selection, id) },
		{ title: "Library", numeric: false, key: (id) => selection.library(id), cell: (id) => selection.library(id) },
	);
	return columns;
}

export class FunctionTable {
	#table;

	/** @param {HTMLElement} element */
	constructor(element) {
		this.#table = new SortedTable(element, (sort) => choose({ sort }),
			(id, byKey) => (byKey ? adjust : choose)({ selected: String(id) }));
	}

	/**
	 * @param {Selection} selection
	 * @param {string} sort
	 * @param {Matches | undefined} matches
	 */
	show(selection, sort, matches) {
		const { profile, functions, baseFunctions, calls } = selection;
		const rows = [...functions.total.keys()].filter((id) => profile.functions.kind[id] !== Kind.label
			&& (functions.total[id] || baseFunctions?.total[id] || calls?.[id]) && (!matches || matches.matched[id]));
		rows.sort((a, b) => functions.total[b] - functions.total[a]);
		this.#table.show(functionColumns(selection), rows, sort || (baseFunctions ? "Self change" : "Self"));
	}

	/** @param {number} id */
	select(id) {
		this.#table.select(id);
	}

	/** @param {number} id */
	reveal(id) {
		this.#table.reveal(id);
	}
}
