// Uses the files that web.bats made as a person would. views.bash says what the shop's profile holds.

import assert from "node:assert/strict";
import { after, afterEach, test } from "node:test";
import { newTab, startBrowser } from "./chromium.js";

const browser = await startBrowser();
const { page, faults, open, press, drawn, willAnswer } = await newTab(browser);
const FLAME_ROW = 19;

after(() => browser.close());
afterEach(() => assert.deepEqual(faults.splice(0), []));

/** @param {string} selector */
const text = async (selector) => (await page.textContent(selector)) ?? "";

/**
 * The cells of each row, joined by spaces.
 * @param {string} selector
 */
const rows = (selector) => page.$$eval(selector, (found) =>
	found.map((row) => [...row.children].map((cell) => cell.textContent).filter(Boolean).join(" ")));

const functions = () => rows("#functions tbody tr");

/**
 * A point of a panel: a share of its width, and pixels from its top.
 * @param {string} selector
 * @param {number} share
 * @param {number} y
 * @returns {Promise<[number, number]>}
 */
async function pointIn(selector, share, y) {
	const box = await page.locator(`${selector} canvas`).boundingBox();
	assert.ok(box);
	return [box.x + share * box.width, box.y + y];
}

/**
 * @param {number} share
 * @param {number} depth
 */
async function flameTooltip(share, depth) {
	await page.mouse.move(...await pointIn("#flame", share, (depth + 0.5) * FLAME_ROW));
	return (await rows("#tooltip:not([hidden])"))[0];
}

/**
 * @param {number} share
 * @param {number} depth
 */
const flameColor = (share, depth) => page.$eval("#flame canvas", (canvas, [x, y]) =>
	[.../** @type {HTMLCanvasElement} */ (canvas).getContext("2d")?.getImageData(x * canvas.clientWidth, y, 1, 1).data ?? []],
[share, depth * FLAME_ROW + 3]);

test("the table has every function, counts recursion once, and sorts", async () => {
	await open("shop.html");
	assert.deepEqual((await functions()).slice(0, 4),
		["40.0% 40.0% next_token shop", "30.0% 30.0% compress libz.so.1", "20.0% 20.0% draw shop", "10.0% 40.0% parse shop"]);
	assert.ok((await functions()).includes("20.0% layout shop"));
	assert.match(await text("#quality"), /cpu-clock.*1,000 samples/);
	await page.click("th >> text=Total");
	assert.equal((await functions())[0], "70.0% main shop");
	await page.click("th >> text=Function");
	await page.click("th >> text=Function");
	assert.equal((await functions())[0], "30.0% start shop");
});

test("the selected function shows its callers and callees", async () => {
	await open("shop.html");
	assert.deepEqual(await rows("#callers button"), ["30.0% parse", "10.0% render"]);
	await page.click("#callers >> text=render");
	assert.equal(await text("#selected-name"), "render");
	assert.deepEqual(await rows("#callees button"), ["20.0% layout", "10.0% next_token"]);
});

test("the flame graph zooms and inverts, and the URL brings each view back", async () => {
	await open("shop.html");
	assert.match(await flameTooltip(0.6, 3), /^render 30.0%.*300 samples/);
	await page.mouse.down();
	await page.mouse.up();
	assert.match(await flameTooltip(0.1, 4), /^layout 20.0%/);
	await open("shop.html", await page.evaluate(() => location.hash));
	assert.match(await flameTooltip(0.9, 4), /^next_token 10.0%/);
	assert.equal(await text("#selected-name"), "render");
	await page.click("#inverted");
	assert.match(await flameTooltip(0.2, 1), /^next_token 40.0%/);
	assert.match(await flameTooltip(0.35, 2), /^render 10.0%/);
	await page.goBack();
	await drawn();
	assert.match(await flameTooltip(0.1, 4), /^layout 20.0%/);
});

test("a search gives the matched share, and marks the boxes", async () => {
	await open("shop.html");
	const before = await flameColor(0.15, 4);
	await press("/", ..."layout|next|draw");
	assert.equal(await text("#matched"), "60.0% matched");
	assert.equal((await functions()).length, 3);
	assert.notDeepEqual(await flameColor(0.15, 4), before);
	await press("(");
	assert.equal(await text("#matched"), "0.0% matched");
});

test("a time or a thread filters the rest", async () => {
	await open("shop.html");
	await page.mouse.move(...await pointIn("#timeline", 0.8, 30));
	await page.mouse.down();
	await page.mouse.move(...await pointIn("#timeline", 0.999, 30), { steps: 3 });
	await page.mouse.up();
	assert.deepEqual((await functions()).map((row) => row.split(" ").at(-2)).sort(), ["draw", "layout", "main", "next_token", "render"]);
	assert.match(await flameTooltip(0.05, 3), /^render 100.0%/);
	await press("Escape");
	await page.mouse.click(...await pointIn("#timeline", 0.03, 56));
	assert.deepEqual(await functions(), ["100.0% 100.0% compress libz.so.1", "100.0% start shop"]);
});

test("the keyboard reaches everything", async () => {
	await open("shop.html");
	const tabTo = async (/** @type {string} */ id) => {
		for (let tries = 0; await page.evaluate(() => document.activeElement?.id) !== id; tries++) {
			assert.ok(tries < 20, `Tab never reached #${id}`);
			await page.keyboard.press("Tab");
		}
	};
	await tabTo("timeline");
	await press("ArrowRight");
	assert.deepEqual((await functions()).map((row) => row.split(" ").at(-2)), ["next_token", "parse", "main"]);
	await press("Escape", "ArrowDown", "Enter");
	assert.match(await text("#filters"), /300 samples.*worker/);
	await press("Escape");
	await tabTo("flame");
	await press("ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight", "Enter", "ArrowDown");
	assert.match(await text("#status"), /^layout/);
	assert.ok(await page.isVisible("#unzoom"));
	await tabTo("functions");
	await press("Home", "ArrowDown");
	assert.equal(await text("#selected-name"), "compress");
	await press("f");
	assert.ok(await page.isHidden("#functions"));
	await press("?");
	assert.ok(await page.isVisible("#help"));
});

test("the theme follows the system until it is switched", async () => {
	const isDark = async () => (await flameColor(0.5, 0))[0] < 128;
	await open("shop.html");
	assert.ok(!await isDark());
	await page.emulateMedia({ colorScheme: "dark" });
	await page.waitForSelector("[data-theme=dark]");
	await drawn();
	assert.ok(await isDark());
	await press("t");
	assert.ok(!await isDark());
	await page.emulateMedia({ colorScheme: "light" });
});

test("a URL that makes no sense does no harm", async () => {
	await open("shop.html", "#zoom=9999999-5&selected=-1&time=x&threads=77&event=9&sort=%3Cb%3E&view=none");
	assert.deepEqual(await functions(), []);
	await press("Escape");
	assert.equal((await functions()).length, 8);
});

test("a comparison colours what grew, and greys what did not", async () => {
	await open("diff.html");
	assert.equal((await functions())[0], "53.8% 53.8% +300 samples +300 samples next_token shop");
	assert.match(await flameTooltip(0.1, 2), /^render.*\+300 samples/);
	const [[red, , blue], [greyRed, , greyBlue]] = [await flameColor(0.2, 2), await flameColor(0.95, 2)];
	assert.ok(red > blue + 30 && Math.abs(greyRed - greyBlue) < 20);

	await open("diff.svg");
	assert.match(await text("g:has(> title:text-matches('^render'))"), /600 samples.*was 300 samples\)/);
	assert.match(await text("g:has(> title:text-matches('^compress'))"), /within noise/);
	assert.match(await page.getAttribute("g:has(> title:text-matches('^render')) > rect", "fill") ?? "", /^#fa/);
});

test("the picture zooms and searches, by mouse and by keyboard", async () => {
	const width = (/** @type {string} */ name) => page.getAttribute(`g:has(> title:text-matches('^${name}')) > rect`, "width");
	await open("shop.svg");
	assert.equal(Number(await width("render")), 354);
	await page.click("#boxes > g:has(> title:text-matches('^render'))");
	assert.equal(Number(await width("render")), 1180);
	assert.ok(await page.isHidden("#boxes > g:has(> title:text-matches('^parse'))"));
	await press("ArrowUp");
	assert.match(await text("#status"), /^layout +\(200 samples, 20.00%\)/);
	willAnswer("layout|next|draw");
	await press("Escape", "/");
	assert.equal(await text("#search"), "60.0% matched");
	assert.equal(Number(await width("render")), 354);
});

test("a function graph has exact calls, and a flame chart that zooms", async () => {
	const chartTooltip = async (/** @type {number} */ share, /** @type {number} */ y) => {
		await page.mouse.move(...await pointIn("#chart", share, y));
		return (await rows("#tooltip:not([hidden])"))[0];
	};
	await open("graph.html");
	assert.ok((await functions()).some((row) => /^28.6% 28.6% 2 write/.test(row)));
	await press("2");
	assert.match(await chartTooltip(0.45, 57), /^read 100 .s from 0/);
	assert.match(await chartTooltip(0.45, 76), /^copy 50.0 .s from 45/);
	await page.mouse.down();
	await page.mouse.up();
	await open("graph.html", await page.evaluate(() => location.hash));
	assert.match(await chartTooltip(0.9, 76), /^copy/);
	await page.focus("#chart");
	await press("Escape", "ArrowDown", "ArrowRight", "Enter", "w");
	assert.match(await text("#status"), /^write/);
	assert.match(await text("#window"), /^13.8 .s of 200/);
});

test("a scheduler trace has tracks, and tables that sort", async () => {
	await open("switches.html");
	assert.ok(await page.isVisible("#chart"));
	assert.ok((await text("#groups")).includes("Threads"));
	await page.click("#tabs >> text=Tables");
	const table = "#tables section:has(th > :text-is('Runnable')) >> nth=0";
	await page.click(`${table} >> text=TID`);
	assert.match(await text(`${table} >> tbody tr`), /pong.*500 us/);
	await page.click(`${table} >> text=TID`);
	assert.match(await text(`${table} >> tbody tr`), /ping.*500 us/);
});

test("a very deep stack can be followed to its end", async () => {
	await open("deep.html");
	await press("i");
	assert.match(await flameTooltip(0.5, 1), /^bottom 90.0%/);
	await open("deep.html", "#zoom=30002-30002");
	await page.focus("#flame");
	await press("ArrowUp", "ArrowDown");
	assert.match(await text("#status"), /^bottom/);
	await open("deep.svg");
	assert.match(await text("#subtitle"), /Only the outermost 1000 frames/);
});

test("hostile names and source stay text", async () => {
	const name = process.env.HOSTILE_SHOWN ?? "?";
	await open("hostile.html");
	assert.equal(await text("#selected-name"), name);
	assert.match(await text("#source .hottest"), /<\/script><!--<script>alert\(3\)\\x1b/);
	assert.equal(await page.locator("img, svg, b").count(), 0);
	await open("hostile.svg");
	assert.ok((await text("#boxes")).includes(name));
	assert.equal(await page.locator("parsererror, img, svg svg").count(), 0);
});

test("a profile with no samples says so", async () => {
	await open("empty.html");
	assert.ok(await page.isVisible("#nothing"));
	await open("empty.svg");
	assert.match(await text("#boxes"), /0 samples/);
});
