// The call tree as flat arrays in preorder, so that every question is one loop with no recursion.
// A node's subtree is the nodes from itself up to `end[node]`.

/** @import { Entries, Profile } from "./data.js" */

/**
 * @typedef {object} Filter
 * @property {number} from The first slot.
 * @property {number} to One past the last.
 * @property {Set<number>} threads Empty for all.
 *
 * @typedef {object} Weights
 * @property {Float64Array} self Of nodes, what ends there; of keys, what counts as their own.
 * @property {Float64Array} total
 */

export class CallTree {
	/** @param {Profile} profile */
	constructor({ nodes, sites, functions }) {
		const size = nodes.site.length;
		this.size = size;
		this.functionCount = functions.name.length;
		this.site = nodes.site;
		this.parent = new Int32Array(size);
		this.function = new Int32Array(size);
		this.end = new Int32Array(size);
		for (let node = size - 1; node >= 0; node--) {
			const parent = node - nodes.up[node];
			this.parent[node] = parent;
			this.function[node] = sites.function[nodes.site[node]];
			this.end[node] ||= node + 1;
			this.end[parent] ||= this.end[node];
		}
		/** The node that gets a node's self weight: itself, or one that it is inlined into. */
		this.owner = new Int32Array(size);
		for (let node = 1; node < size; node++) this.owner[node] = sites.passesSelf[nodes.site[node]] ? this.owner[this.parent[node]] : node;
	}

	/**
	 * Weights by node.
	 * @param {Entries} entries
	 * @param {Filter} filter
	 * @returns {Weights}
	 */
	weigh({ thread, node, slot, weight }, { from, to, threads }) {
		const self = new Float64Array(this.size);
		for (let i = 0; i < node.length; i++)
			if ((!slot || (slot[i] >= from && slot[i] < to)) && (!threads.size || threads.has(thread[i])))
				self[node[i]] += weight[i];
		// Only growth has negative weights.
		for (let i = 0; i < self.length; i++) self[i] = Math.max(0, self[i]);
		const total = self.slice();
		for (let i = this.size - 1; i > 0; i--) total[this.parent[i]] += total[i];
		return { self, total };
	}

	/**
	 * Sums weights by a key. A sample counts once in a total, however often its stack has the key.
	 * @param {Weights} weights
	 * @param {number} keyCount
	 * @param {(node: number) => number} keyOf Negative to leave a node out.
	 * @returns {Weights}
	 */
	sumBy(weights, keyCount, keyOf) {
		const self = new Float64Array(keyCount);
		const total = new Float64Array(keyCount);
		const countedUntil = new Int32Array(keyCount);
		for (let node = 0; node < this.size; node = weights.total[node] ? node + 1 : this.end[node]) {
			const key = keyOf(node);
			const ownerKey = weights.self[node] ? keyOf(this.owner[node]) : -1;
			if (ownerKey >= 0) self[ownerKey] += weights.self[node];
			if (key < 0 || node < countedUntil[key]) continue;
			total[key] += weights.total[node];
			countedUntil[key] = this.end[node];
		}
		return { self, total };
	}

	/** @param {Weights} weights */
	sumByFunction(weights) {
		return this.sumBy(weights, this.functionCount, (node) => this.function[node]);
	}
}
