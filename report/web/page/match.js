// What a search means, on the page and in the SVG flame graph.

/**
 * A regular expression; or plain text, where it is not one or is found as it stands.
 * @param {string} search
 * @returns {(name: string) => boolean}
 */
export function matcher(search) {
	const text = search.toLowerCase();
	try {
		const pattern = new RegExp(search, "i");
		return (name) => pattern.test(name) || name.toLowerCase().includes(text);
	} catch {
		return (name) => name.toLowerCase().includes(text);
	}
}
