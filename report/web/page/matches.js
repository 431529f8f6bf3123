// Which functions a search matches, how much of the profile they hold, and which boxes they are.

/** @import { Branch } from "./branch.js" */
/** @import { Selection } from "./selection.js" */

export const MOST_MATCHED_BOXES = 200;

export class Matches {
	/** By node: whether it or one of its callees matches, and whether it or one of its callers does. */
	#below;
	#above;

	/**
	 * @param {Selection} selection
	 * @param {(name: string) => boolean} test
	 */
	constructor({ profile, tree, nodes }, test) {
		const matched = profile.functions.name.map((name, id) => id > 0 && test(name));
		const own = new Uint8Array(tree.size).map((_, node) => Number(matched[tree.function[node]]));

		this.matched = matched;
		this.weight = tree.sumBy(nodes, 1, (node) => own[node] - 1).total[0];
		this.#above = own.slice();
		this.#below = own;
		for (let node = 1; node < tree.size; node++) this.#above[node] |= this.#above[tree.parent[node]];
		for (let node = tree.size - 1; node > 0; node--) this.#below[tree.parent[node]] |= this.#below[node];
	}

	/**
	 * Whether this box may match, or one that lies under it.
	 * @param {Branch} branch
	 */
	areWithin({ nodes, inverted }) {
		const marks = inverted ? this.#above : this.#below;
		return nodes.some((node) => marks[node]);
	}

	/**
	 * The widest boxes that match, widest first; one more than the limit if there are more.
	 * @param {Branch} root
	 */
	boxesUnder(root) {
		const found = [];
		const pending = [root];
		for (let branch; found.length <= MOST_MATCHED_BOXES && (branch = pending.pop());) {
			const children = branch.children.filter((child) => this.areWithin(child));
			if (this.matched[branch.function]) found.push(branch);
			for (const child of children.reverse()) pending.push(child);
			if (children[0]?.width < branch.width) pending.sort((a, b) => a.width - b.width);
		}
		return found;
	}
}
