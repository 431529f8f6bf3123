// One event's weights under the timeline's filter: what every panel of the profile shows.

import { formatChange, formatShare, formatWeight } from "./format.js";
import { numbersIn } from "./state.js";
/** @import { Profile, ProfileEvent } from "./data.js" */
/** @import { State } from "./state.js" */
/** @import { CallTree, Filter } from "./tree.js" */

// A change is noise unless it is beyond this many standard deviations, as in report/profile/change.c.
const NOISE_DEVIATIONS = 3;

export class Selection {
	/**
	 * @param {Profile} profile
	 * @param {CallTree} tree
	 * @param {Readonly<State>} state
	 */
	constructor(profile, tree, state) {
		/** @type {ProfileEvent} */
		const event = profile.events[numbersIn(state.event)[0]] ?? profile.events[0];
		const [from = 0, to = Infinity] = event.bars ? numbersIn(state.time) : [];
		const { entries, calls, base } = event;

		this.profile = profile;
		this.tree = tree;
		this.event = event;
		/** @type {Filter} */
		this.filter = { from, to, threads: new Set(base ? [] : numbersIn(state.threads)) };
		this.nodes = tree.weigh(entries, this.filter);
		this.functions = tree.sumByFunction(this.nodes);
		this.total = this.nodes.total[0];
		/** As in the text report, 100% includes what filters by name hid; a part chosen here is 100% itself. */
		this.whole = to === Infinity && !this.filter.threads.size ? this.total / event.passed : this.total;
		this.calls = calls && to === Infinity ? tree.sumByFunction(tree.weigh(calls, this.filter)).self : undefined;
		this.baseNodes = base && tree.weigh(base.entries, this.filter, base.scale);
		this.baseFunctions = this.baseNodes && tree.sumByFunction(this.baseNodes);
		this.period = base && !base.exact ? (event.sampleSize ?? 0) : 0;
		this.basePeriod = base && !base.exact ? (base.sampleSize ?? 0) * base.scale : 0;
	}

	/** @param {number} weight */
	share(weight) {
		return this.whole ? weight / this.whole : 0;
	}

	/** @param {number} weight */
	describe(weight) {
		return `${formatShare(this.share(weight))} \u00b7 ${formatWeight(weight, this.event.unit)}`;
	}

	/**
	 * Sample counts are Poisson, so a weight's variance is the weight times a sample's period.
	 * @param {number} weight
	 * @param {number} base
	 */
	isNoise(weight, base) {
		return Math.abs(weight - base) <= NOISE_DEVIATIONS * Math.sqrt(weight * this.period + base * this.basePeriod);
	}

	/**
	 * @param {number} weight
	 * @param {number} base
	 */
	describeChange(weight, base) {
		if (weight === base) return "no change";
		return formatChange(weight - base, this.event.unit) + (this.isNoise(weight, base) ? " (noise)" : "");
	}

	/** @param {number} id */
	name(id) {
		return this.profile.functions.name[id];
	}

	/** @param {number} id */
	library(id) {
		const { libraries, functions } = this.profile;
		return libraries[functions.library[id]] + (functions.inlined[id] ? " (inlined)" : "");
	}
}
