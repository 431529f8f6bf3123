// The one tab that all these tests share, in the browser that BROWSER names, and ways to read it.

import assert from "node:assert/strict";
import { after, afterEach } from "node:test";
import { newTab, startBrowser } from "../browser.js";

/** @typedef {HTMLCanvasElement & {texts?: string[]}} WatchedCanvas */

export const FLAME_ROW = 19;
export const isFirefox = process.env.BROWSER === "firefox";

const browser = await startBrowser(process.env.BROWSER);
export const { page, faults, open, press, drawn, willAnswer } = await newTab(browser);

after(() => browser.close());
afterEach(() => assert.deepEqual(faults.splice(0), []));

// The page writes its URL from a timer, which could go off while the next page loads. As a frame
// callback it is over once drawn() returns.
await page.evaluateOnNewDocument(() => {
	Object.assign(window, { setTimeout: requestAnimationFrame.bind(window), clearTimeout: cancelAnimationFrame.bind(window) });
});

// A canvas forgets its text, so it is noted here. Each painting starts with scale().
await page.evaluateOnNewDocument(() => {
	const { prototype } = CanvasRenderingContext2D;
	const { fillText, scale } = prototype;
	prototype.scale = function (x, y) {
		/** @type {WatchedCanvas} */ (this.canvas).texts = [];
		scale.call(this, x, y);
	};
	prototype.fillText = function (text, x, y) {
		/** @type {WatchedCanvas} */ (this.canvas).texts?.push(text);
		fillText.call(this, text, x, y);
	};
});

/** @param {string} selector */
export const text = (selector) => page.$eval(selector, (element) => element.textContent ?? "");

/** @param {string} selector Of a panel. */
export const drawnTexts = (selector) => page.$eval(`${selector} canvas`, (canvas) => /** @type {WatchedCanvas} */ (canvas).texts ?? []);

/** @param {string} selector */
export const cells = (selector) => page.$$eval(selector, (found) => found.map((row) => [...row.children].map((cell) => cell.textContent ?? "")));

/**
 * The cells of each row, joined by spaces.
 * @param {string} selector
 */
export const rows = async (selector) => (await cells(selector)).map((row) => row.filter(Boolean).join(" "));

export const functions = () => rows("#functions tbody tr");

/** @param {string} selector */
export const isShown = (selector) => page.$eval(selector, (element) => element.checkVisibility());

/**
 * Whether nothing covers the middle of an element, and nothing has scrolled it away.
 * @param {string} selector
 */
export const isInView = (selector) => page.$eval(selector, (element) => {
	const { x, y, width, height } = element.getBoundingClientRect();
	return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
});

/**
 * @param {string} selector
 * @param {string} [start] Picks the first element whose text starts so.
 */
export async function click(selector, start = "") {
	const [x, y] = await page.$$eval(selector, (found, wanted) => {
		const element = found.find((candidate) => candidate.textContent?.startsWith(wanted));
		if (!element) throw new Error(`nothing starts with "${wanted}"`);
		element.scrollIntoView({ block: "nearest" });
		const box = element.getBoundingClientRect();
		return [box.x + box.width / 2, box.y + box.height / 2];
	}, start);
	await page.mouse.click(x, y);
	await drawn();
}

/**
 * @param {string} selector Of a panel.
 * @param {number} share Of its width.
 * @param {number} y Pixels from its top.
 */
export async function pointAt(selector, share, y) {
	const [left, top, width] = await page.$eval(`${selector} canvas`, (canvas) => {
		const box = canvas.getBoundingClientRect();
		return [box.x, box.y, box.width];
	});
	await page.mouse.move(left + share * width, top + y);
}

export async function clickHere() {
	await page.mouse.down();
	await page.mouse.up();
	await drawn();
}

/**
 * @param {number} from A share of the timeline's width.
 * @param {number} to
 */
export async function dragTime(from, to) {
	await pointAt("#timeline", from, 30);
	await page.mouse.down();
	await pointAt("#timeline", to, 30);
	await page.mouse.up();
	await drawn();
}

/** @type {(...point: Parameters<typeof pointAt>) => Promise<string>} */
export async function tooltipAt(selector, share, y) {
	await pointAt(selector, share, y);
	await drawn();
	return (await rows("#tooltip:not([hidden])"))[0] ?? "";
}

/**
 * @param {number} share
 * @param {number} depth
 */
export const flameTooltip = (share, depth) => tooltipAt("#flame", share, (depth + 0.5) * FLAME_ROW);

/**
 * @param {number} share
 * @param {number} depth
 */
export const flameColor = (share, depth) => page.$eval("#flame canvas", (canvas, x, y) =>
	[...canvas.getContext("2d")?.getImageData(x * canvas.clientWidth, y, 1, 1).data ?? []], share, depth * FLAME_ROW + 3);

/** @param {string} words They replace what the search box holds. */
export async function search(words) {
	await page.$eval("input#search", (input) => {
		input.focus();
		input.select();
	});
	await page.keyboard.type(words);
	await drawn();
}

export async function goBack() {
	await page.evaluate(() => new Promise((done) => {
		addEventListener("popstate", () => done(undefined), { once: true });
		history.back();
	}));
	await drawn();
}

export const fragment = () => page.evaluate(() => location.hash);

/** What a link to the open page must hold for its numbers to count. */
export const pageKey = () => page.$eval("script#code", (code) => `#page=${code.dataset.id}`);
