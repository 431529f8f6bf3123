// Which functions the search box matches, and how much of the profile they hold.

import { matcher } from "./match.js";
/** @import { Selection } from "./selection.js" */

/**
 * @param {Selection} selection
 * @param {string} search
 */
export function findMatches({ profile, tree, nodes }, search) {
	const matched = profile.functions.name.map(matcher(search));
	matched[0] = false;
	const weight = tree.sumBy(nodes, 1, (node) => (matched[tree.function[node]] ? 0 : -1)).total[0];
	return { matched, weight };
}

/** @typedef {ReturnType<typeof findMatches>} Matches */
