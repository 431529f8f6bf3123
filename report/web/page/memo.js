// Computes a result again only when something that it depends on has changed.

/**
 * Gives a function that keeps its last result for as long as the inputs stay the same.
 * @returns {<Result>(inputs: unknown[], compute: () => Result) => Result}
 */
export function memo() {
	/** @type {{inputs: unknown[], result: unknown} | undefined} */
	let last;
	return (inputs, compute) => {
		if (!last || inputs.some((input, i) => input !== last?.inputs[i])) last = { inputs, result: compute() };
		return /** @type {ReturnType<typeof compute>} */ (last.result);
	};
}
