// The boxes of one row of a flame graph, and what they say. Siblings that are too narrow to draw
// share one box.

import { describeChange } from "./change.js";
import { Kind } from "./data.js";
import { formatCounted } from "./format.js";
/** @import { Branch } from "./branch.js" */

const NARROWEST_BOX = 1;
const NARROWEST_SPREAD = 40;
const SPREAD_REST_SHARE = 0.2;

/**
 * @typedef {object} Item
 * @property {Branch} branch
 * @property {number} [rest] The item is not the branch, but its children from this one on.
 *
 * @typedef {Item & {x: number, width: number}} Box
 */

/** @param {Item} item */
export function depthOf({ branch, rest }) {
	return branch.depth + Number(rest !== undefined);
}

/** @param {Item} item */
export function parentOf({ branch, rest }) {
	return rest === undefined ? branch.parent : branch;
}

/**
 * @param {Item} item
 * @param {Item | undefined} other
 */
export function isSameItem({ branch, rest }, other) {
	return branch === other?.branch && rest === other.rest;
}

/**
 * @param {Branch[]} branches
 * @param {"width" | "weight"} field
 */
function sumOf(branches, field) {
	return branches.reduce((sum, branch) => sum + branch[field], 0);
}

/**
 * @param {Box} box
 * @param {number} [first] Spreads out the children from this one on. If they are too many to read,
 *     the first get more than their share of the room, and the others are merged again.
 */
export function childBoxes({ branch, rest, x, width }, first) {
	if (rest !== undefined) return [];
	const { children } = branch;
	const right = x + width;
	/** @type {Box[]} */
	const boxes = [];
	let next = first ?? 0;
	const trueScale = width / (first === undefined ? branch.width : sumOf(children.slice(first), "width"));
	const scale = first === undefined ? trueScale : Math.max(trueScale, NARROWEST_SPREAD / children[first].width);
	const limit = scale > trueScale ? right - width * SPREAD_REST_SHARE : Infinity;

	for (; children[next]?.width * scale >= NARROWEST_BOX && x < limit; next++) {
		boxes.push({ branch: children[next], x, width: Math.min(right - x, children[next].width * scale) });
		x += children[next].width * scale;
	}
	const restWidth = Math.min(right - x, sumOf(children.slice(next), "width") * scale);
	if (restWidth >= NARROWEST_BOX) boxes.push({ branch, rest: next, x, width: restWidth });
	return boxes;
}

/** @param {Item | undefined} item */
export function selectable(item) {
	if (!item || item.rest !== undefined) return "";
	const { selection, function: id } = item.branch;
	return selection.profile.functions.kind[id] === Kind.label ? "" : String(id);
}

/** @param {Branch[]} branches */
export function nameMerged(branches) {
	return formatCounted(branches.length, "narrow box", "narrow boxes");
}

/** @param {Item} item */
export function describeBox({ branch, rest }) {
	const { selection, function: id, weight, change } = branch;
	if (rest !== undefined) {
		const merged = branch.children.slice(rest);
		return [nameMerged(merged), selection.describe(sumOf(merged, "weight"))];
	}
	return selection.describeFunction(id, selection.describe(weight), change ? describeChange(change) : "");
}
