// The changes of a comparison, which report/web/page_comparison.c has judged.

/** @import { Base, ChangeTree } from "./data.js" */

/** @typedef {ReturnType<Comparison["change"]>} Change */

export class Comparison {
	#base;
	#functionCount;
	/** @type {Map<ChangeTree, Map<number, number>>} Each tree's nodes by parent and function. */
	#children = new Map();

	/** @param {Base} base */
	constructor(base) {
		this.#base = base;
		this.#functionCount = base.self.length;
		this.whole = this.change(base.whole);
		this.hasTotals = Boolean(base.total);
	}

	/** @param {number} index */
	change(index) {
		const [base, now, isReal, verdict, baseText, nowText, ratio] = this.#base.changes[index];
		return { base, now, isReal, verdict, baseText, nowText, ratio };
	}

	/** @param {number} id */
	self(id) {
		return this.change(this.#base.self[id]);
	}

	/** @param {number} id */
	total(id) {
		return this.change(this.#base.total?.[id] ?? 0);
	}

	/**
	 * Orders functions: real changes of their own first, then those of their callees, each by size.
	 * @param {number} id
	 */
	rank(id) {
		const size = (/** @type {Change} */ { base, now }) => Math.abs(now - base) / (1 + this.whole.base + this.whole.now);
		const [self, total] = [this.self(id), this.total(id)];
		if (self.isReal) return 2 + size(self);
		return total.isReal ? 1 + size(total) : size(self) || -1 / (2 + self.now);
	}

	/**
	 * A box's node in a tree of changes. A box that the tree lacks has its parent's.
	 * @param {boolean} inverted
	 * @param {number} parent
	 * @param {number} id
	 * @param {number} depth
	 */
	childNode(inverted, parent, id, depth) {
		const tree = this.#tree(inverted);
		let children = this.#children.get(tree);
		if (!children) {
			children = new Map(tree.above.map((up, node) => [up * this.#functionCount + tree.function[node], node]));
			this.#children.set(tree, children);
		}
		const node = children.get(parent * this.#functionCount + id);
		return node && tree.depth[node] === depth ? node : parent;
	}

	/**
	 * @param {boolean} inverted
	 * @param {number} node
	 */
	ofNode(inverted, node) {
		return this.change(this.#tree(inverted).change[node]);
	}

	/** @param {boolean} inverted */
	#tree(inverted) {
		return inverted ? this.#base.inverted : this.#base.topDown;
	}
}

/** @param {Change} change */
export function describeChange({ base, now, verdict, baseText, nowText, ratio }) {
	return base || now ? `${baseText} before, ${nowText} now: ${ratio}, ${verdict}` : "none before or now";
}
