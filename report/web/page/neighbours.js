// The selected function's heading, its callers and its callees.

import { describeChange } from "./change.js";
import { Kind } from "./data.js";
import { button, make, part } from "./dom.js";
import { formatCount } from "./format.js";
import { functionLabel, shareMeter } from "./functions.js";
import { choose } from "./state.js";
/** @import { Selection } from "./selection.js" */

const MOST_NEIGHBOURS = 200;

/**
 * @param {HTMLElement} list
 * @param {Selection} selection
 * @param {(node: number) => number} neighbourOf
 */
function listNeighbours(list, selection, neighbourOf) {
	const { tree, nodes, profile } = selection;
	const { total } = tree.sumBy(nodes, tree.functionCount, neighbourOf);
	const ids = [...total.keys()].filter((id) => total[id] && profile.functions.kind[id] !== Kind.label)
		.sort((a, b) => total[b] - total[a]);
	const hadFocus = list.contains(document.activeElement);

	list.replaceChildren(...ids.slice(0, MOST_NEIGHBOURS).map((id) => button("neighbour",
		() => choose({ selected: String(id) }), shareMeter(selection, total[id]), functionLabel(selection, id))));
	if (!ids.length) list.append(make("p", "empty", "None"));
	if (ids.length > MOST_NEIGHBOURS) list.append(make("p", "empty", `and ${formatCount(ids.length - MOST_NEIGHBOURS)} more`));
	list.scrollTop = 0;
	if (hadFocus) (list.querySelector("button") ?? list).focus();
}

/**
 * @param {Selection} selection
 * @param {number} id
 */
export function showNeighbours(selection, id) {
	const { function: functionOf, parent } = selection.tree;
	const { functions: { self, total }, comparison } = selection;

	part("selected-name").replaceChildren(functionLabel(selection, id));
	part("selected-weight").textContent = comparison
		? `self ${describeChange(comparison.self(id))}${comparison.hasTotals ? `\ntotal ${describeChange(comparison.total(id))}` : ""}`
		: `self ${selection.describe(self[id])}\u2003total ${selection.describe(total[id])}`;
	listNeighbours(part("callers"), selection, (node) => (functionOf[node] === id ? functionOf[parent[node]] : -1));
	listNeighbours(part("callees"), selection, (node) => (functionOf[parent[node]] === id ? functionOf[node] : -1));
}
