// The page's view of a profile.

import assert from "node:assert/strict";
import { copyFileSync } from "node:fs";
import { test } from "node:test";
import {
	click, clickHere, dragTime, drawn, drawnTexts, flameColor, flameTooltip, fragment, functions, goBack, isFirefox, isInView, isShown,
	open, page, pageKey, pointAt, press, rows, text,
} from "./tab.js";

const names = async () => (await functions()).map((row) => row.split(" ").at(-2));

test("the table has every function, counts recursion once, and sorts", async () => {
	await open("shop.html");
	assert.deepEqual((await functions()).slice(0, 4),
		["40.00% 40.00% next_token shop", "30.00% 30.00% compress libz.so.1", "20.00% 20.00% draw shop", "10.00% 40.00% parse shop"]);
	assert.ok((await functions()).includes("20.00% layout shop"));
	assert.match(await text("#quality"), /cpu-clock.*1,000 samples/);
	assert.ok(!await isShown("#filter"));
	await click("th button", "Total");
	assert.equal((await functions())[0], "70.00% main shop");
	await click("th button", "Function");
	await click("th button", "Function");
	assert.equal((await functions())[0], "30.00% start shop");
});

test("the selected function shows its callers and callees, and Back undoes a selection", async () => {
	await open("shop.html");
	assert.deepEqual(await rows("#callers button"), ["30.00% parse", "10.00% render"]);
	await click("#callers .function", "render");
	assert.equal(await text("#selected-name"), "render");
	assert.deepEqual(await rows("#callees button"), ["20.00% layout", "10.00% next_token"]);
	await click("#functions .function", "draw");
	await click("#functions .function", "compress");
	await goBack();
	assert.equal(await text("#selected-name"), "draw");
	await goBack();
	assert.equal(await text("#selected-name"), "render");
});

test("the flame graph zooms and inverts, and the URL brings each view back", async () => {
	await open("shop.html");
	assert.match(await flameTooltip(0.6, 3), /^render 30.00%.*300 samples/);
	await clickHere();
	assert.match(await flameTooltip(0.1, 4), /^layout 20.00%/);
	await open("shop.html", await fragment());
	assert.match(await flameTooltip(0.9, 4), /^next_token 10.00%/);
	assert.equal(await text("#selected-name"), "render");
	await click("#inverted");
	assert.match(await flameTooltip(0.2, 1), /^next_token 40.00%/);
	assert.match(await flameTooltip(0.35, 2), /^render 10.00%/);
	await goBack();
	assert.match(await flameTooltip(0.1, 4), /^layout 20.00%/);
});

test("a page that was written again does not read an old URL as other functions", async () => {
	copyFileSync("shop.html", "again.html");
	await open("again.html", "#tall=1");
	await flameTooltip(0.6, 3);
	await clickHere();
	const link = await fragment();
	copyFileSync("wide.html", "again.html");
	await open("again.html", link);
	assert.ok(!await isShown("#unzoom"));
	assert.equal(await text("#selected-name"), "hot");
	assert.match(await text("#status"), /made for another profile/);
	assert.ok(!await isShown("#functions"), "what is no number still holds");
});

test("a time or a thread filters the rest, with the threads' shares and the footer", async () => {
	const shares = async () => (await drawnTexts("#timeline")).filter((label) => label.endsWith("%"));
	await open("shop.html");
	assert.deepEqual(await shares(), ["70.00%", "30.00%"]);
	await flameTooltip(0.3, 2);
	await clickHere();
	assert.match(await text("#status"), /^main . 70.00% . 700 samples/);
	await dragTime(0.8, 0.999);
	assert.deepEqual((await names()).sort(), ["draw", "layout", "main", "next_token", "render"]);
	assert.deepEqual(await shares(), ["100.00%", "0.00%"]);
	assert.match(await text("#status"), new RegExp(`^main . 100.00% . ${await text("#filters .faint")}`));
	assert.match(await flameTooltip(0.05, 3), /^render 100.00%/);
	await press("Escape");
	await pointAt("#timeline", 0.03, 56);
	await clickHere();
	assert.deepEqual(await functions(), ["100.00% 100.00% compress libz.so.1", "100.00% start shop"]);
});

test("all events share one time axis, and switching event keeps the selection", async () => {
	const ticks = async () => (await drawnTexts("#timeline")).filter((label) => label.endsWith(" ms"));
	await open("events.html");
	await click("#functions .function", "late");
	await dragTime(0.62, 0.999);
	const [axis, time] = [await ticks(), await text("#filters .chip")];
	await page.select("#event", "1");
	await drawn();
	assert.match(await text("#quality"), /^page-faults/);
	assert.deepEqual([await ticks(), await text("#filters .chip"), await text("#selected-name")], [axis, time, "late"]);
	await dragTime(0.2, 0.55);
	assert.deepEqual(await functions(), [], "the faults begin only at half time");
	assert.equal(await text("#source"), "It has no samples in this selection.");
});

test("a filtered page says so, and has the shares of the text report", async () => {
	await open("filtered.html");
	assert.equal(await text("#filter"), "Filtered by --comms shop --time 50,50.4");
	assert.ok(await isInView("#filter"));
	assert.equal((await functions())[0], "59.88% 59.88% next_token shop");
	assert.equal(await text("#source"), "The input has no source lines for this code.");
});

test("narrow boxes are merged, and a click spreads them out", async () => {
	await open("wide.html", "#inverted=1");
	assert.match(await flameTooltip(0.9, 1), /^[\d,]+ narrow boxes/);
	for (let share = 0.005; share < 1; share += 0.099) assert.equal((await flameColor(share, 1))[3] > 0, true, `blank at ${share}`);
	await clickHere();
	assert.match(await flameTooltip(0.5, 1), /^cold\d+ 0.03% . 1 sample/);
});

test("a click on a box scrolls the table, and lists start at their top", async () => {
	const top = () => page.$eval("#callees", (list) => list.scrollTop);
	await open("wide.html");
	assert.match(await flameTooltip(0.7, 2), /^tail/);
	await clickHere();
	assert.equal(await text("#functions .selected .function"), "tail");
	assert.ok(await isInView("#functions .selected"));
	await page.$eval("#callees", (list) => (list.scrollTop = 500));
	assert.equal(await top(), 500);
	await click("#callers .function", "main");
	assert.equal(await top(), 0);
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
	assert.deepEqual(await names(), ["next_token", "parse", "main"]);
	await press("Escape", "ArrowDown", "Enter");
	assert.match(await text("#filters"), /300 samples.*worker/);
	await press("Escape");
	await tabTo("flame");
	await press("ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight", "Enter", "ArrowDown");
	assert.match(await text("#status"), /^layout/);
	assert.ok(await isShown("#unzoom"));
	await tabTo("functions");
	await press("Home", "ArrowDown");
	assert.equal(await text("#selected-name"), "compress");
	await press("f");
	assert.ok(!await isShown("#functions"));
	await press("?");
	assert.ok(await isShown("#help"));
});

test("Esc closes the popup, and leaves the zoom", async () => {
	await open("shop.html");
	await flameTooltip(0.6, 3);
	await clickHere();
	await click("summary");
	assert.ok(await isShown(".popup"));
	await press("Escape");
	assert.deepEqual([await isShown(".popup"), await isShown("#unzoom")], [false, true]);
});

const isDark = async () => (await flameColor(0.5, 0))[0] < 128;

test("a key switches the theme", async () => {
	await open("shop.html");
	assert.ok(!await isDark());
	await press("t");
	assert.ok(await isDark());
});

test("the theme follows the system", { skip: isFirefox && "Firefox's driver cannot change the system's theme" }, async () => {
	await open("shop.html");
	await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: "dark" }]);
	await page.waitForSelector("[data-theme=dark]");
	await drawn();
	assert.ok(await isDark());
	await page.emulateMediaFeatures([]);
});

test("a URL that makes no sense does no harm", async () => {
	await open("shop.html");
	await open("shop.html", `${await pageKey()}&zoom=9999999-5-3&selected=-1&time=x&threads=77&event=9&sort=%3Cb%3E&view=none`);
	assert.deepEqual(await functions(), []);
	await press("Escape");
	assert.equal((await functions()).length, 8);
});

test("the flame graph opens where a long trunk forks", async () => {
	await open("trunk.html");
	assert.ok((await drawnTexts("#flame")).includes("parse"));
});

test("a very deep stack can be followed to its end", async () => {
	await open("deep.html");
	await press("i");
	assert.match(await flameTooltip(0.5, 1), /^bottom 90.00%/);
	await press("i", "/", ..."bottom", "Enter");
	assert.match(await text("#status"), /^bottom/);
	assert.ok((await drawnTexts("#flame")).includes("bottom"));
});

test("hostile names and source stay text", async () => {
	await open("hostile.html");
	assert.equal(await text("#selected-name"), process.env.HOSTILE_SHOWN);
	assert.match(await text("#source .hottest"), /<\/script><!--<script>alert\(3\)\\x1b/);
	assert.equal((await page.$$("img, svg, b")).length, 0);
});

test("a profile with no samples says so", async () => {
	await open("empty.html");
	assert.ok(await isShown("#nothing"));
});
