// What a search means, on the page and in the SVG flame graph. Names are full of brackets and
// stars, so text is plain unless it stands between slashes. Case is ignored.

/** @param {string} search */
export function isPattern(search) {
	return search.length > 1 && search.startsWith("/") && search.endsWith("/");
}

/**
 * Undefined for a regular expression that is not valid.
 * @param {string} search
 * @returns {((name: string) => boolean) | undefined}
 */
export function matcher(search) {
	const text = search.toLowerCase();
	if (!isPattern(search)) return (name) => name.toLowerCase().includes(text);
	try {
		const pattern = new RegExp(search.slice(1, -1), "i");
		return (name) => pattern.test(name);
	} catch {
		return undefined;
	}
}
