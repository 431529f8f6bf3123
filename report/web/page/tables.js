// The tables of trace analyses. A row that has a time leads to that time in the tracks.

import { button, make } from "./dom.js";
import { formatCounted } from "./format.js";
import { searchFor } from "./search.js";
import { choose } from "./state.js";
import { SortedTable } from "./table.js";
/** @import { Table } from "./data.js" */
/** @import { View } from "./main.js" */
/** @import { Found } from "./search.js" */
/** @import { Column } from "./table.js" */

class FindingsTable {
	/** @type {number[]} The rows that the search matches. */
	matches = [];
	/** @type {((text: string) => boolean) | undefined} */
	#test;
	#order = "";
	#table;
	#view;

	/** @param {Table} table */
	constructor(table) {
		const scroller = make("div", table.places ? "scroller timed" : "scroller");
		scroller.tabIndex = 0;
		scroller.ariaLabel = table.title;
		this.#table = table;
		this.#view = new SortedTable(scroller, (order) => {
			this.#order = order;
			this.#show();
		}, (row, byKey) => {
			this.#view.select(row);
			if (!byKey) this.#goToTime(row);
		});
		this.element = make("section", "panel", make("div", "bar", make("h2", "", table.title)),
			...table.notes.map((note) => make("p", "empty", note)), scroller);
	}

	/** @param {string} search */
	search(search) {
		const { rows } = this.#table;
		this.#test = searchFor(search);
		this.matches = [...rows.keys()].filter((row) => rows[row].some(([text]) => this.#test?.(text)));
		this.#show();
	}

	/** @param {number} row */
	goTo(row) {
		this.#view.select(row);
		this.#view.reveal(row);
		this.element.scrollIntoView({ block: "nearest" });
	}

	/** @param {number} row */
	#goToTime(row) {
		const place = this.#table.places?.[row];
		if (place) choose({ view: "tracks", window: "", mark: `${place.start}-${place.end}`, track: place.track });
	}

	/** A row of a tree means nothing without those above it, so a tree is never sorted or filtered. */
	#show() {
		const { columns, rows, isTree, places } = this.#table;
		/** @type {Column[]} */
		const shown = columns.map(({ title, kind }, i) => ({
			title,
			numeric: kind === "number" || kind === "time",
			key: isTree ? undefined : (row) => rows[row][i][kind === "number" || kind === "time" ? 1 : 0],
			cell: (row) => {
				const [text] = rows[row][i];
				const content = this.#test?.(text) ? make("mark", "", text) : text;
				// The click reaches the row; the button is for the keyboard.
				if (kind === "time" && places?.[row]) return button("link", () => {}, content);
				return kind === "chart" ? make("code", "", content) : content;
			},
		}));
		this.#view.show(shown, this.#test && !isTree ? this.matches : [...rows.keys()], this.#order);
	}
}

/**
 * @param {HTMLElement} element
 * @param {Table[]} tables
 * @returns {View}
 */
export function tablesView(element, tables) {
	const views = tables.map((table, i) => {
		const view = new FindingsTable(table);
		if (table.analysis !== tables[i - 1]?.analysis) element.append(make("h2", "analysis", table.analysis));
		element.append(view.element);
		return view;
	});
	/** @type {string | undefined} */
	let shownSearch;
	/** @type {Found} */
	let found;

	return {
		update({ search }) {
			if (search === shownSearch) return;
			shownSearch = search;
			for (const view of views) view.search(search);
			const rows = views.flatMap((view) => view.matches.map((row) => ({ view, row })));
			found = { count: rows.length, show: (i) => rows[i].view.goTo(rows[i].row) };
		},
		describeMatches: () => formatCounted(found.count, "row"),
		findMatches: () => found,
	};
}
