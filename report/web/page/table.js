// A sortable table that adds rows only as they are scrolled to.

import { button, make, onKeys } from "./dom.js";
import { clamp } from "./format.js";

const ROWS_AT_A_TIME = 100;

/**
 * A row is a number that the columns understand.
 * @typedef {object} Column
 * @property {string} title
 * @property {boolean} numeric Sorts the largest first.
 * @property {(row: number) => Node | string} cell
 * @property {(row: number) => number | string} key
 */

export class SortedTable {
	/** @type {Column[]} */
	#columns = [];
	/** @type {number[]} */
	#rows = [];
	#head = make("tr");
	#body = make("tbody");
	#selected = -1;
	#scroller;
	#onSort;

	/**
	 * @param {HTMLElement} scroller
	 * @param {(sort: string) => void} onSort Gets a title, after "-" for the other direction.
	 * @param {(row: number) => void} [onSelect]
	 */
	constructor(scroller, onSort, onSelect) {
		this.#scroller = scroller;
		this.#onSort = onSort;
		scroller.append(make("table", "", make("thead", "", this.#head), this.#body));
		scroller.addEventListener("scroll", () => {
			if (scroller.scrollTop + 3 * scroller.clientHeight > scroller.scrollHeight) this.#addRows();
		});
		if (!onSelect) return;
		const step = (/** @type {number} */ rows) => () => {
			const index = clamp(this.#rows.indexOf(this.#selected) + rows, 0, this.#rows.length - 1);
			if (index >= this.#rows.length) return;
			onSelect(this.#rows[index]);
			while (index >= this.#body.rows.length) this.#addRows();
			this.#body.rows[index].scrollIntoView({ block: "nearest" });
		};
		onKeys(scroller, { ArrowUp: step(-1), ArrowDown: step(1), PageUp: step(-10), PageDown: step(10), Home: step(-Infinity) });
		this.#body.addEventListener("click", ({ target }) => {
			const row = target instanceof Element && target.closest("tr");
			if (row) onSelect(this.#rows[row.sectionRowIndex]);
		});
	}

	/**
	 * @param {Column[]} columns
	 * @param {number[]} rows
	 * @param {string} sort
	 */
	show(columns, rows, sort) {
		const reversed = sort.startsWith("-");
		const sorted = columns.find((column) => column.title && column.title === sort.slice(reversed ? 1 : 0));
		const falling = sorted?.numeric !== reversed;
		const focused = [...this.#head.children].findIndex((cell) => cell.contains(document.activeElement));

		this.#columns = columns;
		this.#rows = sorted ? sortRows(rows, sorted, falling) : rows;
		this.#head.replaceChildren(...columns.map((column) => {
			const next = column === sorted && !reversed ? `-${column.title}` : column.title;
			const cell = make("th", column.numeric ? "number" : "", button("", () => this.#onSort(next), column.title));
			if (column === sorted) cell.ariaSort = falling ? "descending" : "ascending";
			return cell;
		}));
		this.#head.children[focused]?.querySelector("button")?.focus();
		this.#body.replaceChildren();
		this.#scroller.scrollTop = 0;
		this.#addRows();
	}

	/** @param {number} row */
	select(row) {
		this.#body.querySelector(".selected")?.classList.remove("selected");
		this.#body.rows[this.#rows.indexOf(row)]?.classList.add("selected");
		this.#selected = row;
	}

	#addRows() {
		const shown = this.#body.rows.length;
		for (const row of this.#rows.slice(shown, shown + ROWS_AT_A_TIME)) {
			const cells = this.#columns.map((column) => make("td", column.numeric ? "number" : "", column.cell(row)));
			this.#body.append(make("tr", row === this.#selected ? "selected" : "", ...cells));
		}
	}
}

/**
 * @param {number[]} rows
 * @param {Column} column
 * @param {boolean} falling
 */
function sortRows(rows, { key }, falling) {
	const sign = falling ? -1 : 1;
	return rows.map((row) => ({ row, key: key(row) }))
		.sort((a, b) => sign * (Number(a.key > b.key) - Number(a.key < b.key)))
		.map(({ row }) => row);
}
