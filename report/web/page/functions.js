// The table of functions.

import { functionHue } from "./colors.js";
import { Kind } from "./data.js";
import { make, meter } from "./dom.js";
import { fitName } from "./fit.js";
import { formatCount, formatShare } from "./format.js";
import { adjust, choose } from "./state.js";
import { SortedTable } from "./table.js";
import { announce } from "./tooltip.js";
/** @import { Change, Comparison } from "./change.js" */
/** @import { Matches } from "./matches.js" */
/** @import { Selection } from "./selection.js" */
/** @import { Column } from "./table.js" */

const DOT_WIDTH = 16;

const ruler = /** @type {CanvasRenderingContext2D} */ (make("canvas").getContext("2d"));
/** @type {WeakMap<Element, string[]>} */
const labelForms = new WeakMap();

/** A label takes its width from what holds it, so its room is known only once it is laid out. */
const labelFitter = new ResizeObserver((changes) => {
	for (const { target, contentRect } of changes) {
		if (!target.isConnected) labelFitter.unobserve(target);
		if (!contentRect.width) continue;
		const { fontWeight, fontSize, fontFamily } = getComputedStyle(target);
		ruler.font = `${fontWeight} ${fontSize} ${fontFamily}`;
		target.textContent = fitName(labelForms.get(target) ?? [], contentRect.width - DOT_WIDTH, (text) => ruler.measureText(text).width);
	}
});

/**
 * A function's name, after a dot in its library's colour.
 * @param {Selection} selection
 * @param {number} id
 */
export function functionLabel(selection, id) {
	const label = make("span", "function", selection.name(id));
	label.title = selection.name(id);
	label.style.setProperty("--hue", String(functionHue(selection.profile, id)));
	if (selection.forms(id).length > 1) {
		labelForms.set(label, selection.forms(id));
		labelFitter.observe(label);
	}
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
 * @param {Change} change
 * @param {string} text
 */
function changeCell({ base, now, isReal }, text) {
	const direction = now > base ? "slower" : "faster";
	return make("span", isReal ? direction : "faint", base || now ? text : "");
}

/**
 * @param {Comparison} comparison
 * @returns {Column[]}
 */
function changeColumns(comparison) {
	const self = (/** @type {number} */ id) => comparison.self(id);
	const total = (/** @type {number} */ id) => comparison.total(id);
	const ratioOf = (/** @type {Change} */ { base, now }) => (base === now ? 1 : now / base);
	/** @type {Column[]} */
	const columns = [
		{ title: "Verdict", numeric: true, key: (id) => comparison.rank(id), cell: (id) => changeCell(self(id), self(id).verdict) },
		{ title: "Before", numeric: true, key: (id) => self(id).base, cell: (id) => (self(id).base || self(id).now ? self(id).baseText : "") },
		{ title: "Now", numeric: true, key: (id) => self(id).now, cell: (id) => (self(id).base || self(id).now ? self(id).nowText : "") },
		{ title: "Change", numeric: true, key: (id) => ratioOf(self(id)), cell: (id) => changeCell(self(id), self(id).ratio) },
	];
	if (comparison.hasTotals) {
		columns.push({ title: "With callees", numeric: true, key: (id) => total(id).now - total(id).base,
			cell: (id) => changeCell(total(id), `${total(id).ratio} ${total(id).verdict}`) });
	}
	return columns;
}

/** @param {Selection} selection */
function functionColumns(selection) {
	const { functions: { self, total }, calls, comparison } = selection;
	/** @type {Column[]} */
	const columns = comparison ? changeColumns(comparison) : [
		{ title: "Self", numeric: true, key: (id) => self[id], cell: (id) => shareMeter(selection, self[id]) },
		{ title: "Total", numeric: true, key: (id) => total[id], cell: (id) => shareMeter(selection, total[id]) },
	];
	if (calls) columns.push({ title: "Calls", numeric: true, key: (id) => calls[id], cell: (id) => formatCount(calls[id]) });
	columns.push(
		{ title: "Function", numeric: false, key: (id) => selection.name(id), cell: (id) => functionLabel(selection, id) },
		{ title: "Library", numeric: false, key: (id) => selection.library(id), cell: (id) => selection.library(id) },
	);
	return columns;
}

export class FunctionTable {
	#table;
	/** @type {Selection | undefined} */
	#selection;

	/** @param {HTMLElement} element */
	constructor(element) {
		this.#table = new SortedTable(element, (sort) => choose({ sort }), (id, byKey) => {
			(byKey ? adjust : choose)({ selected: String(id) });
			announce(this.#selection?.describeFunction(id) ?? []);
		});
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
		this.#selection = selection;
		rows.sort((a, b) => functions.total[b] - functions.total[a]);
		this.#table.show(functionColumns(selection), rows, sort || (baseFunctions ? "Verdict" : "Self"));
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
