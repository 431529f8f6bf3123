// The flame graph, with its root at the top. Clicking a box selects its function and zooms to it.

import { childBoxes, depthOf, describeBox, isSameItem, nameMerged, parentOf, selectable } from "./boxes.js";
import { Branch } from "./branch.js";
import { onKeys } from "./dom.js";
import { adjust, choose, numbersIn } from "./state.js";
import { Surface } from "./surface.js";
import { announce } from "./tooltip.js";
/** @import { Box, Item } from "./boxes.js" */
/** @import { Matches } from "./matches.js" */
/** @import { Selection } from "./selection.js" */
/** @import { State } from "./state.js" */
/** @import { Point } from "./surface.js" */

const FLAME_ROW = 19;
const NARROWEST_MATCH = 80;
const ROWS_AHEAD = 100;
const TRUNK_SHARE = 0.97;
const CONTEXT_ROWS = 3;

export class FlameGraph {
	/** @type {Branch | undefined} */
	#root;
	/** @type {Branch | undefined} */
	#zoomed;
	/** @type {Item | undefined} */
	#cursor;
	/** @type {Matches | undefined} */
	#matches;
	/** @type {Box[][]} */
	#rows = [];
	#rowsWidth = 0;
	/** @type {number | undefined} After a zoom to a merged box, the first child that it stood for. */
	#firstChild;
	#selected = -1;
	/** @type {Surface} */
	#surface;

	/** @param {HTMLElement} element */
	constructor(element) {
		this.#surface = new Surface(element, () => this.#paint(), (point) => {
			const box = this.#boxAt(point);
			element.style.cursor = box ? "pointer" : "";
			return box && describeBox(box);
		});
		this.#surface.onDrag(() => {}, (point) => this.#zoomTo(this.#boxAt(point)));
		onKeys(element, {
			ArrowUp: () => this.#moveTo(this.#cursor && this.#boxOf(parentOf(this.#cursor))),
			ArrowDown: () => this.#moveDown(),
			ArrowLeft: () => this.#moveBeside(-1),
			ArrowRight: () => this.#moveBeside(1),
			Enter: () => this.#zoomTo(this.#cursor),
			" ": () => choose({ selected: selectable(this.#cursor) }),
			Backspace: () => this.#zoomTo(this.#boxOf(this.#firstChild === undefined ? this.#zoomed?.parent : this.#zoomed)),
		});
	}

	get root() {
		return this.#root;
	}

	/**
	 * @param {Selection} selection
	 * @param {Readonly<State>} state
	 * @param {Matches | undefined} matches
	 * @param {number} selected
	 */
	update(selection, state, matches, selected) {
		const inverted = Boolean(state.inverted);
		if (this.#root?.selection !== selection || this.#root.inverted !== inverted)
			this.#root = new Branch(selection, inverted, 0);
		const address = numbersIn(state.zoom);
		const zoomed = this.#root.descend(address);
		const firstChild = zoomed.depth === address[1] && address[2] < zoomed.children.length ? address[2] : undefined;
		this.#matches = matches;
		this.#selected = selected;
		if (zoomed !== this.#zoomed || firstChild !== this.#firstChild) {
			this.#cursor = { branch: zoomed };
			if (this.#zoomed && this.#surface.width) announce(describeBox(this.#cursor));
			this.#zoomed = zoomed;
			this.#firstChild = firstChild;
			this.#rows = [];
			this.#layOut(zoomed.depth);
			this.#surface.reveal(zoomed.depth * FLAME_ROW, (zoomed.depth + 8) * FLAME_ROW);
			if (!zoomed.depth) this.#skipTrunk(zoomed);
		}
		this.#surface.redraw();
	}

	/**
	 * Selects a box, and zooms no further than makes it wide enough to read.
	 * @param {Branch} branch
	 */
	goTo(branch) {
		let around = branch;
		while (around.parent && branch.width * this.#surface.width >= around.parent.width * NARROWEST_MATCH) around = around.parent;
		adjust({ zoom: around.address, selected: selectable({ branch }) });
		this.#layOut(branch.depth);
		this.#surface.reveal((branch.depth - CONTEXT_ROWS) * FLAME_ROW, (branch.depth + 1 + CONTEXT_ROWS) * FLAME_ROW);
		this.#moveTo({ branch });
		this.#surface.showCursor();
	}

	/**
	 * A runtime's start-up frames may fill the panel, so it opens where the graph first forks.
	 * @param {Branch} root
	 */
	#skipTrunk(root) {
		const { top, bottom } = this.#surface;
		let end = root;
		while (end.children[0]?.width >= root.width * TRUNK_SHARE) end = end.children[0];
		if (!end.children.length || (end.depth + CONTEXT_ROWS) * FLAME_ROW < bottom - top) return;
		const first = (end.depth - CONTEXT_ROWS) * FLAME_ROW;
		this.#layOut(end.depth);
		this.#surface.reveal(first, first + bottom - top);
	}

	/**
	 * Extends the rows to well beyond this depth.
	 * @param {number} depth
	 */
	#layOut(depth) {
		const { width } = this.#surface;
		if (!this.#zoomed || !width) return;
		if (width !== this.#rowsWidth || !this.#rows.length) {
			this.#rowsWidth = width;
			this.#rows = [];
			for (let /** @type {Branch | undefined} */ branch = this.#zoomed; branch; branch = branch.parent)
				this.#rows.push([{ branch, x: 0, width }]);
			this.#rows.reverse();
		}
		while (this.#rows.length < depth + ROWS_AHEAD) {
			const row = this.#rows[this.#rows.length - 1].flatMap((box) => childBoxes(box, box.branch === this.#zoomed ? this.#firstChild : undefined));
			if (!row.length) break;
			this.#rows.push(row);
		}
		this.#surface.setContentHeight(this.#rows.length * FLAME_ROW);
	}

	#paint() {
		const surface = this.#surface;
		const last = Math.ceil(surface.bottom / FLAME_ROW);
		this.#layOut(last);
		for (const row of this.#rows.slice(Math.floor(surface.top / FLAME_ROW), last))
			for (const box of row) this.#paintBox(box);
	}

	/** @param {Box} box */
	#paintBox(box) {
		const { branch, rest, x, width } = box;
		const surface = this.#surface;
		const { context, palette } = surface;
		const merged = rest === undefined ? undefined : branch.children.slice(rest);
		const y = depthOf(box) * FLAME_ROW;
		const inner = width > 3 ? width - 1 : width;
		const matched = merged ? merged.some((child) => this.#matches?.areWithin(child)) : this.#matches?.matched[branch.function];
		const faded = this.#matches ? !matched : depthOf(box) < (this.#zoomed?.depth ?? 0);

		context.globalAlpha = faded ? 0.4 : 1;
		if (matched) context.fillStyle = palette.match;
		else context.fillStyle = merged ? palette.unknown : this.#colorOf(branch);
		context.beginPath();
		context.roundRect(x, y, inner, FLAME_ROW - 1, width > 8 ? 2.5 : 0);
		context.fill();
		context.globalAlpha = faded ? 0.7 : 1;
		surface.write(palette.text, merged ? nameMerged(merged) : branch.selection.forms(branch.function), x, y + FLAME_ROW / 2 - 0.5, width);
		context.globalAlpha = 1;
		if (isSameItem(box, this.#cursor) && surface.showsCursor) surface.outline(palette.accent, x, y, inner, FLAME_ROW - 1);
		else if (!merged && branch.function === this.#selected && width > 4) surface.outline(palette.text, x, y, inner, FLAME_ROW - 1);
	}

	/** @param {Branch} branch */
	#colorOf({ selection, function: id, change }) {
		const { palette } = this.#surface;
		if (!change) return palette.ofFunction(selection.profile, id);
		return change.isReal ? palette.ofChange((change.now - change.base) / Math.max(change.now, change.base)) : palette.neutral;
	}

	/** @param {Point} point */
	#boxAt({ x, y }) {
		return this.#rows[Math.floor(y / FLAME_ROW)]?.find((box) => x >= box.x && x < box.x + box.width);
	}

	/** @param {Branch | undefined} branch */
	#boxOf(branch) {
		return branch && this.#rows[branch.depth]?.find((box) => isSameItem(box, { branch }));
	}

	/** @param {Item | undefined} item */
	#zoomTo(item) {
		if (!item) return;
		const { branch, rest } = item;
		choose({ zoom: rest === undefined ? branch.address : `${branch.address || "0-0"}-${rest}`, selected: selectable(item) });
		announce(describeBox(item));
	}

	/** @param {Item | undefined} item */
	#moveTo(item) {
		if (!item) return;
		const depth = depthOf(item);
		this.#cursor = item;
		this.#layOut(depth);
		this.#surface.reveal(depth * FLAME_ROW, (depth + 1) * FLAME_ROW);
		announce(describeBox(item));
	}

	#moveDown() {
		const cursor = this.#cursor;
		if (cursor) this.#moveTo(this.#rows[depthOf(cursor) + 1]?.find((box) => parentOf(box) === cursor.branch));
	}

	/** @param {number} step */
	#moveBeside(step) {
		const row = (this.#cursor && this.#rows[depthOf(this.#cursor)]) ?? [];
		this.#moveTo(row[row.findIndex((box) => isSameItem(box, this.#cursor)) + step]);
	}
}
