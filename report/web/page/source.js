// The selected function's source lines, each with the weight spent in it and below it.

import { make, part } from "./dom.js";
import { shareMeter } from "./functions.js";
/** @import { Selection } from "./selection.js" */

const CONTEXT_LINES = 3;

/** @typedef {{file: number, line: number, self: number, total: number}} Line */

/**
 * The function's lines that have any weight.
 * @param {Selection} selection
 * @param {number} id
 * @returns {Line[]}
 */
function weighLines({ profile: { sites }, tree, nodes }, id) {
	/** @type {Map<string, number>} One line may be two sites, of which one passes its self weight on. */
	const siteOfLine = new Map();
	const lineSites = sites.function.map((owner, site) => {
		if (owner !== id) return -1;
		const line = `${sites.file[site]}:${sites.line[site]}`;
		if (!siteOfLine.has(line)) siteOfLine.set(line, site);
		return siteOfLine.get(line) ?? site;
	});
	const { self, total } = tree.sumBy(nodes, sites.line.length, (node) => lineSites[tree.site[node]]);
	return [...total.keys()].filter((site) => total[site] && sites.line[site])
		.map((site) => ({ file: sites.file[site], line: sites.line[site], self: self[site], total: total[site] }));
}

/**
 * @param {Selection} selection
 * @param {number} file
 * @param {Line[]} lines
 * @param {Line} hottest
 */
function fileRows(selection, file, lines, hottest) {
	const { path, withheld, line: numbers, text } = selection.profile.files[file];
	const texts = new Map(numbers.map((number, i) => [number, text[i]]));
	const weights = new Map(lines.map((line) => [line.line, line]));
	const shown = new Set(weights.keys());
	for (const { line } of lines)
		for (let near = line - CONTEXT_LINES; near <= line + CONTEXT_LINES; near++) if (texts.has(near)) shown.add(near);

	const name = make("span", "", path.split("/").slice(-2).join("/") + (texts.size ? "" : ` (${withheld ? "withheld" : "not found"}; see --source-dir)`));
	const heading = make("div", "line file", make("span", "", "Self"), make("span", "", "Total"), make("span"), name);
	name.title = path;
	return [heading, ...[...shown].sort((a, b) => a - b).map((number, i) => {
		const line = weights.get(number);
		const row = make("div", "line", shareMeter(selection, line?.self ?? 0), shareMeter(selection, line?.total ?? 0),
			make("span", "faint", String(number)), make("code", line ? "" : "faint", texts.get(number) ?? ""));
		row.classList.toggle("hottest", line === hottest);
		row.classList.toggle("after-gap", texts.size > 0 && i > 0 && !shown.has(number - 1));
		return row;
	})];
}

/**
 * @param {Selection} selection
 * @param {number} id
 */
function explainNoLines({ profile, functions, baseFunctions }, id) {
	if (!functions.total[id]) return baseFunctions?.total[id] ? "Only the base has samples here." : "It has no samples in this selection.";
	if (!profile.functions.inFile[id]) return "The input has no source lines for this code.";
	const { library } = profile.functions;
	if (profile.sites.function.some((other, site) => profile.sites.line[site] && library[other] === library[id]))
		return "The debug data has no lines for this function.";
	return "No source lines. They need a build with -g, or its debug file.";
}

/**
 * @param {Selection} selection
 * @param {number} id
 */
export function showSource(selection, id) {
	const view = part("source");
	const lines = weighLines(selection, id).sort((a, b) => b.total - a.total);

	view.replaceChildren();
	if (!lines.length) view.append(make("p", "empty", explainNoLines(selection, id)));
	for (const file of new Set(lines.map((line) => line.file)))
		for (const row of fileRows(selection, file, lines.filter((line) => line.file === file), lines[0])) view.append(row);
	const hottest = view.querySelector(".hottest");
	view.scrollTo(0, 0);
	if (hottest instanceof HTMLElement) view.scrollTop = hottest.offsetTop - view.clientHeight / 2;
}
