// The changes of a comparison, which report/web/page_comparison.c has judged.

/** @import { Branch } from "./branch.js" */
/** @import { Base, ChangeTree } from "./data.js" */

/** @typedef {ReturnType<Comparison["change"]>} Change */
/** @typedef {{node: number, change: Change}} Judged */

export class Comparison {
	#base;
	#functionCount;
	#usual;
	/** @type {Map<ChangeTree, Map<number, number>>} Each tree's nodes by parent and function. */
	#children = new Map();

	/** @param {Base} base */
	constructor(base) {
		this.#base = base;
		this.#functionCount = base.self.length;
		this.#usual = new Map(base.usual.change.map((change, i) => [`${base.usual.base[i]} ${base.usual.now[i]}`, change]));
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
	 * A box's change, and the nearest node at or above it in the tree of changes.
	 * @param {Branch} box With its weights summed.
	 * @returns {Judged}
	 */
	ofBox({ inverted, parent, function: id, depth, base, weight }) {
		const tree = inverted ? this.#base.inverted : this.#base.topDown;
		if (!parent?.judged) return { node: 0, change: this.change(tree.change[0]) };

		const node = this.#childrenIn(tree).get(parent.judged.node * this.#functionCount + id);
		if (node && tree.depth[node] === depth) return { node, change: this.change(tree.change[node]) };

		const usual = base === parent.base && weight === parent.weight ? undefined : this.#usual.get(`${base} ${weight}`);
		return usual === undefined ? parent.judged : { node: parent.judged.node, change: this.change(usual) };
	}

	/** @param {ChangeTree} tree */
	#childrenIn(tree) {
		const children = this.#children.get(tree) ?? new Map(tree.above.map((up, node) => [up * this.#functionCount + tree.function[node], node]));
		this.#children.set(tree, children);
		return children;
	}
}

/** @param {Change} change */
export function describeChange({ base, now, verdict, baseText, nowText, ratio }) {
	return base || now ? `${baseText} before, ${nowText} now: ${ratio}, ${verdict}` : "none before or now";
}
