// node speedscope.js FILE...: opens each file in speedscope, and writes FILE.self with the self
// weight of each function, as speedscope understood it.

import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { newTab, startBrowser } from "./browser.js";

/** @typedef {{events: {type: string, frame: number, at: number}[]}} Evented */

/** @param {{shared: {frames: {name: string}[]}, profiles: Evented[]}} saved */
function selfWeights({ shared, profiles }) {
	/** @type {Map<string, number>} */
	const weights = new Map();
	for (const { events } of profiles) {
		/** @type {string[]} */
		const open = [];
		let last = 0;
		for (const { type, frame, at } of events) {
			const top = open.at(-1);
			if (top && at > last) weights.set(top, (weights.get(top) ?? 0) + at - last);
			if (type === "O") open.push(shared.frames[frame].name);
			else open.pop();
			last = at;
		}
	}
	return weights;
}

const browser = await startBrowser();
const { page, open, press } = await newTab(browser);
try {
	for (const path of process.argv.slice(2)) {
		await open(fileURLToPath(import.meta.resolve("speedscope/dist/release/index.html")));
		await (await page.$("input[type=file]"))?.uploadFile(path);
		await page.waitForSelector("::-p-text(Left Heavy)");
		await page.evaluate(() => (URL.createObjectURL = (blob) => {
			/** @type {Blob} */ (blob).text().then((saved) => (document.body.dataset.saved = saved));
			return "#";
		}));
		await press("Control+s");
		await page.waitForSelector("body[data-saved]");
		const weights = selfWeights(JSON.parse(await page.$eval("body", (body) => body.dataset.saved ?? "")));
		writeFileSync(`${path}.self`, [...weights].map(([name, weight]) => `${name} ${weight}\n`).sort().join(""));
	}
} finally {
	await browser.close();
}
