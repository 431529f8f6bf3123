// The boxes of a flame graph. A branch is all the nodes that one path of functions leads to, from
// the root downward or, inverted, from the innermost frames upward. Children are found only when
// they are asked for, so the work follows what is on the screen and not the profile's size.

/** @import { Judged } from "./change.js" */
/** @import { Selection } from "./selection.js" */

export class Branch {
	/** @type {Branch[] | undefined} */
	#children;

	/**
	 * @param {Selection} selection
	 * @param {boolean} inverted
	 * @param {number} id The function.
	 * @param {Branch} [parent]
	 */
	constructor(selection, inverted, id, parent) {
		this.selection = selection;
		this.inverted = inverted;
		this.function = id;
		this.parent = parent;
		/** @type {number} */
		this.depth = parent ? parent.depth + 1 : 0;
		this.weight = parent ? 0 : selection.total;
		this.base = parent ? 0 : (selection.baseNodes?.total[0] ?? 0);
		/** @type {number[]} */
		this.nodes = parent ? [] : [0];
		/** For each node, the one that its weight comes from: itself, or the innermost frame. */
		this.origins = this.nodes.slice();
		/** @type {Judged | undefined} */
		this.judged = parent ? undefined : selection.comparison?.ofBox(this);
	}

	/** Undefined outside a comparison. */
	get change() {
		return this.judged?.change;
	}

	/** A comparison gives room to both profiles, so that code which is gone still shows. */
	get width() {
		return this.weight + this.base * (this.selection.event.base?.scale ?? 0);
	}

	/** Widest first. */
	get children() {
		return (this.#children ??= this.#findChildren());
	}

	/** Names this branch in a URL, in two numbers however deep it is. */
	get address() {
		return this.depth ? `${this.origins[0]}-${this.depth}` : "";
	}

	/**
	 * The branch with this address, or the nearest one above it that the filter has left.
	 * @param {number[]} address
	 */
	descend([origin = 0, depth = 0]) {
		const { tree } = this.selection;
		const path = [];
		for (let node = origin; node > 0 && node < tree.size; node = tree.parent[node]) path.push(tree.function[node]);
		if (!this.inverted) path.reverse();

		/** @type {Branch} */
		let branch = this;
		for (const id of path.slice(0, depth)) {
			const child = branch.children.find((candidate) => candidate.function === id);
			if (!child) break;
			branch = child;
		}
		return branch;
	}

	#findChildren() {
		const { tree, nodes, baseNodes, comparison } = this.selection;
		const column = this.inverted ? "self" : "total";
		/** @type {Map<number, Branch>} */
		const children = new Map();

		this.#forEachStep((node, origin) => {
			const weight = nodes[column][origin];
			const base = baseNodes ? baseNodes[column][origin] : 0;
			if (!weight && !base) return;
			const id = tree.function[node];
			let child = children.get(id);
			if (!child) children.set(id, (child = new Branch(this.selection, this.inverted, id, this)));
			child.weight += weight;
			child.base += base;
			child.nodes.push(node);
			child.origins.push(origin);
		});
		for (const child of children.values()) child.judged = comparison?.ofBox(child);
		return [...children.values()].sort((a, b) => b.width - a.width || a.function - b.function);
	}

	/** @param {(node: number, origin: number) => void} visit */
	#forEachStep(visit) {
		const { end, parent, size } = this.selection.tree;
		if (!this.inverted) {
			for (const node of this.nodes)
				for (let child = node + 1; child < end[node]; child = end[child]) visit(child, child);
		} else if (!this.parent) {
			for (let node = 1; node < size; node++) visit(node, node);
		} else {
			this.nodes.forEach((node, i) => parent[node] && visit(parent[node], this.origins[i]));
		}
	}
}
