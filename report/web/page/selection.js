// One event's weights under the timeline's filter: what every panel of the profile shows.

import { Comparison } from "./change.js";
import { fitName } from "./fit.js";
import { formatShare, formatWeight } from "./format.js";
import { numbersIn } from "./state.js";
/** @import { Profile, ProfileEvent } from "./data.js" */
/** @import { State } from "./state.js" */
/** @import { CallTree, Filter } from "./tree.js" */

const LONGEST_TITLE = 100;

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
		this.baseNodes = base && tree.weigh(base.entries, this.filter);
		this.baseFunctions = this.baseNodes && tree.sumByFunction(this.baseNodes);
		this.comparison = base && new Comparison(base);
	}

	/** @param {number} weight */
	share(weight) {
		return this.whole ? weight / this.whole : 0;
	}

	/**
	 * In a comparison a weight is a sum over runs, so only its share means anything.
	 * @param {number} weight
	 */
	describe(weight) {
		return formatShare(this.share(weight)) + (this.comparison ? "" : ` \u00b7 ${formatWeight(weight, this.event.unit)}`);
	}

	/**
	 * Lines for the tooltip or the footer. A long name comes last, where it hides no figure.
	 * @param {number} id
	 * @param {string[]} figures
	 */
	describeFunction(id, ...figures) {
		const name = this.name(id);
		const title = fitName(this.forms(id), LONGEST_TITLE, (text) => text.length);
		return [title, ...figures, this.library(id), title === name ? "" : name];
	}

	/**
	 * A function's name, and its shorter forms.
	 * @param {number} id
	 */
	forms(id) {
		return [this.name(id), ...this.profile.functions.shorter[id]];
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
