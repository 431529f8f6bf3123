// The flame graph, with its root at the top. Clicking a box selects its function and zooms to it.

import { Branch } from "./branch.js";
import { Kind } from "./data.js";
import { onKeys } from "./dom.js";
import { choose, numbersIn } from "./state.js";
import { Surface } from "./surface.js";
import { announce } from "./tooltip.js";
/** @import { Matches } from "./search.js" */
/** @import { Selection } from "./selection.js" */
/** @import { State } from "./state.js" */
/** @import { Point } from "./surface.js" */

const FLAME_ROW = 19;
const NARROWEST_BOX = 0.75;
const ROWS_AHEAD = 100;

/** @typedef {{branch: Branch, x: number, width: number}} Box */

export class FlameGraph {
	/** @type {Branch | undefined} */
	#root;
	/** @type {Branch | undefined} */
	#zoomed;
	/** @type {Branch | undefined} */
	#cursor;
	/** @type {Matches | undefined} */
	#matches;
	/** @type {Box[][]} */
	#rows = [];
	#rowsWidth = 0;
	#selected = -1;
	/** @type {Surface} */
	#surface;

	/** @param {HTMLElement} element */
	constructor(element) {
		this.#surface = new Surface(element, () => this.#paint(), (point) => {
			const branch = this.#branchAt(point);
			element.style.cursor = branch ? "pointer" : "";
			return branch && describeBranch(branch);
		});
		this.#surface.onDrag(() => {}, (point) => this.#zoomTo(this.#branchAt(point)));
		onKeys(element, {
			ArrowUp: () => this.#moveTo(this.#cursor?.parent),
			ArrowDown: () => this.#moveTo(this.#cursor && this.#rows[this.#cursor.depth + 1]
				?.find((box) => box.branch.parent === this.#cursor)?.branch),
			ArrowLeft: () => this.#moveBeside(-1),
			ArrowRight: () => this.#moveBeside(1),
			Enter: () => this.#zoomTo(this.#cursor),
			" ": () => choose({ selected: selectable(this.#cursor) }),
			Backspace: () => this.#zoomTo(this.#zoomed?.parent),
		});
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
		const zoomed = this.#root.descend(numbersIn(state.zoom));
		this.#matches = matches;
		this.#selected = selected;
		if (zoomed !== this.#zoomed) {
			this.#zoomed = this.#cursor = zoomed;
			this.#rows = [];
			this.#layOut(zoomed.depth);
			this.#surface.reveal(zoomed.depth * FLAME_ROW, (zoomed.depth + 8) * FLAME_ROW);
		}
		this.#surface.redraw();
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
			const row = this.#rows[this.#rows.length - 1].flatMap(childBoxes);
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
	#paintBox({ branch, x, width }) {
		const surface = this.#surface;
		const { context, palette } = surface;
		const y = branch.depth * FLAME_ROW;
		const inner = width > 3 ? width - 1 : width;
		const matched = this.#matches?.matched[branch.function];
		const faded = this.#matches ? !matched : branch.depth < (this.#zoomed?.depth ?? 0);

		context.globalAlpha = faded ? 0.4 : 1;
		context.fillStyle = matched ? palette.match : this.#colorOf(branch);
		context.beginPath();
		context.roundRect(x, y, inner, FLAME_ROW - 1, width > 8 ? 2.5 : 0);
		context.fill();
		context.globalAlpha = faded ? 0.7 : 1;
		surface.write(palette.text, branch.selection.name(branch.function), x, y + FLAME_ROW / 2 - 0.5, width);
		context.globalAlpha = 1;
		if (branch === this.#cursor && surface.hasKeyboard) surface.outline(palette.accent, x, y, inner, FLAME_ROW - 1);
		else if (branch.function === this.#selected && width > 4) surface.outline(palette.text, x, y, inner, FLAME_ROW - 1);
	}

	/** @param {Branch} branch */
	#colorOf({ selection, function: id, weight, base }) {
		const { palette } = this.#surface;
		if (!selection.baseNodes) return palette.ofFunction(selection.profile, id);
		if (selection.isNoise(weight, base)) return palette.neutral;
		return palette.ofChange((weight - base) / Math.max(weight, base));
	}

	/** @param {Point} point */
	#branchAt({ x, y }) {
		return this.#rows[Math.floor(y / FLAME_ROW)]?.find((box) => x >= box.x && x < box.x + box.width)?.branch;
	}

	/** @param {Branch | undefined} branch */
	#zoomTo(branch) {
		if (!branch) return;
		choose({ zoom: branch.address, selected: selectable(branch) });
		announce(describeBranch(branch));
	}

	/** @param {Branch | undefined} branch */
	#moveTo(branch) {
		if (!branch) return;
		this.#cursor = branch;
		this.#layOut(branch.depth);
		this.#surface.reveal(branch.depth * FLAME_ROW, (branch.depth + 1) * FLAME_ROW);
		announce(describeBranch(branch));
	}

	/** @param {number} step */
	#moveBeside(step) {
		const row = this.#rows[this.#cursor?.depth ?? 0] ?? [];
		this.#moveTo(row[row.findIndex((box) => box.branch === this.#cursor) + step]?.branch);
	}
}

/** @param {Box} box */
function childBoxes({ branch, x, width }) {
	const boxes = [];
	for (const child of branch.children) {
		const childWidth = (width * child.width) / branch.width;
		if (childWidth < NARROWEST_BOX) break;
		boxes.push({ branch: child, x, width: childWidth });
		x += childWidth;
	}
	return boxes;
}

/** @param {Branch | undefined} branch */
function selectable(branch) {
	return branch && branch.selection.profile.functions.kind[branch.function] !== Kind.label ? String(branch.function) : "";
}

/** @param {Branch} branch */
function describeBranch({ selection, function: id, weight, base }) {
	return [
		selection.name(id),
		selection.describe(weight),
		selection.baseNodes ? selection.describeChange(weight, base) : "",
		selection.library(id),
	];
}
