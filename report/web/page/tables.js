// The tables of trace analyses.

import { make } from "./dom.js";
import { matcher } from "./match.js";
import { SortedTable } from "./table.js";
/** @import { Table } from "./data.js" */
/** @import { State } from "./state.js" */
/** @import { Column } from "./table.js" */

/**
 * @param {HTMLElement} parent
 * @param {Table} table
 * @returns {(search: string) => void}
 */
function addTable(parent, { title, notes, columns, rows }) {
	const scroller = make("div", "scroller");
	/** @type {Column[]} */
	const shown = columns.map(({ title: heading, numeric, chart }, i) => ({
		title: heading,
		numeric,
		cell: (row) => (chart ? make("code", "", rows[row][i][0]) : rows[row][i][0]),
		key: (row) => rows[row][i][numeric ? 1 : 0],
	}));
	let matching = [...rows.keys()];
	let order = "";
	const view = new SortedTable(scroller, (sort) => view.show(shown, matching, (order = sort)));

	scroller.tabIndex = 0;
	scroller.ariaLabel = title;
	parent.append(make("section", "panel", make("div", "bar", make("h2", "", title)),
		...notes.map((note) => make("p", "empty", note)), scroller));
	return (search) => {
		const matches = matcher(search);
		matching = [...rows.keys()].filter((row) => rows[row].some(([text]) => matches(text)));
		view.show(shown, matching, order);
	};
}

/**
 * @param {HTMLElement} element
 * @param {Table[]} tables
 * @returns {(state: Readonly<State>) => void}
 */
export function tablesView(element, tables) {
	const filters = tables.map((table, i) => {
		if (table.analysis !== tables[i - 1]?.analysis) element.append(make("h2", "analysis", table.analysis));
		return addTable(element, table);
	});
	/** @type {string | undefined} */
	let shownSearch;
	return ({ search }) => {
		if (search !== shownSearch) for (const filter of filters) filter(search);
		shownSearch = search;
	};
}
