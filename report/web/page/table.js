// A sortable table that holds only a run of its rows, and adds to it as it is scrolled.

import { button, make, onKeys } from "./dom.js";
import { clamp } from "./format.js";

const ROWS_AT_A_TIME = 100;

/**
 * A row is a number that the columns understand.
 * @typedef {object} Column
 * @property {string} title
 * @property {boolean} numeric Sorts the largest first.
 * @property {(row: number) => Node | string} cell
 * @property {(row: number) => number | string} [key] Without one the column does not sort.
 */

export class SortedTable {
	/** @type {Column[]} */
	#columns = [];
	/** @type {number[]} */
	#rows = [];
	#head = make("tr");
	#body = make("tbody");
	/** The index of the first row in the body. */
	#first = 0;
	#selected = -1;
	#scroller;
	#onSort;

	/**
	 * @param {HTMLElement} scroller
	 * @param {(sort: string) => void} onSort Gets a title, after "-" for the other direction.
	 * @param {(row: number, byKey: boolean) => void} [onSelect]
	 */
	constructor(scroller, onSort, onSelect) {
		this.#scroller = scroller;
		this.#onSort = onSort;
		scroller.append(make("table", "", make("thead", "", this.#head), this.#body));
		scroller.addEventListener("scroll", () => {
			if (scroller.scrollTop + 3 * scroller.clientHeight > scroller.scrollHeight) this.#addRows();
			if (scroller.scrollTop < scroller.clientHeight && this.#first) this.#addRowsAbove();
		});
		if (!onSelect) return;
		const step = (/** @type {number} */ rows) => () => {
			const index = clamp(this.#rows.indexOf(this.#selected) + rows, 0, this.#rows.length - 1);
			if (index >= this.#rows.length) return;
			onSelect(this.#rows[index], true);
			this.reveal(this.#rows[index]);
		};
		onKeys(scroller, { ArrowUp: step(-1), ArrowDown: step(1), PageUp: step(-10), PageDown: step(10), Home: step(-Infinity) });
		this.#body.addEventListener("click", ({ target }) => {
			const row = target instanceof Element && target.closest("tr");
			if (row) onSelect(this.#rows[this.#first + row.sectionRowIndex], false);
		});
	}

	/**
	 * @param {Column[]} columns
	 * @param {number[]} rows
	 * @param {string} sort
	 */
	show(columns, rows, sort) {
		const reversed = sort.startsWith("-");
		const sorted = columns.find((column) => column.key && column.title && column.title === sort.slice(reversed ? 1 : 0));
		const falling = sorted?.numeric !== reversed;
		const focused = [...this.#head.children].findIndex((cell) => cell.contains(document.activeElement));

		this.#columns = columns;
		this.#rows = sorted?.key ? sortRows(rows, sorted.key, falling) : rows;
		this.#head.replaceChildren(...columns.map((column) => {
			const next = column === sorted && !reversed ? `-${column.title}` : column.title;
			const title = column.key && column.title ? button("", () => this.#onSort(next), column.title) : column.title;
			const cell = make("th", column.numeric ? "number" : "", title);
			if (column === sorted) cell.ariaSort = falling ? "descending" : "ascending";
			return cell;
		}));
		this.#head.children[focused]?.querySelector("button")?.focus();
		this.#startAt(0);
	}

	/** @param {number} row */
	select(row) {
		this.#body.querySelector(".selected")?.classList.remove("selected");
		this.#elementOf(row)?.classList.add("selected");
		this.#selected = row;
	}

	/**
	 * Scrolls this table, and nothing around it, as little as shows the row.
	 * @param {number} row
	 */
	reveal(row) {
		const scroller = this.#scroller;
		if (!this.#rows.includes(row)) return;
		if (!this.#elementOf(row)) this.#startAt(Math.max(0, this.#rows.indexOf(row) - ROWS_AT_A_TIME / 2));
		const { offsetTop, offsetHeight } = this.#elementOf(row) ?? this.#head;
		scroller.scrollTop = clamp(scroller.scrollTop, offsetTop + offsetHeight - scroller.clientHeight, offsetTop - this.#head.offsetHeight);
	}

	/** @param {number} row */
	#elementOf(row) {
		return /** @type {HTMLElement | undefined} */ (this.#body.rows[this.#rows.indexOf(row) - this.#first]);
	}

	/** @param {number} index */
	#startAt(index) {
		this.#first = index;
		this.#body.replaceChildren();
		this.#addRows();
		this.#scroller.scrollTop = 0;
	}

	/**
	 * @param {number} from
	 * @param {number} to
	 */
	#makeRows(from, to) {
		return this.#rows.slice(from, to).map((row) => make("tr", row === this.#selected ? "selected" : "",
			...this.#columns.map((column) => make("td", column.numeric ? "number" : "", column.cell(row)))));
	}

	#addRows() {
		const end = this.#first + this.#body.rows.length;
		this.#body.append(...this.#makeRows(end, end + ROWS_AT_A_TIME));
	}

	#addRowsAbove() {
		const [end, height] = [this.#first, this.#scroller.scrollHeight];
		this.#first = Math.max(0, end - ROWS_AT_A_TIME);
		this.#body.prepend(...this.#makeRows(this.#first, end));
		this.#scroller.scrollTop += this.#scroller.scrollHeight - height;
	}
}

/**
 * @param {number[]} rows
 * @param {(row: number) => number | string} key
 * @param {boolean} falling
 */
function sortRows(rows, key, falling) {
	const sign = falling ? -1 : 1;
	return rows.map((row) => ({ row, key: key(row) }))
		.sort((a, b) => sign * (Number(a.key > b.key) - Number(a.key < b.key)))
		.map(({ row }) => row);
}
