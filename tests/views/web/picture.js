// The SVG flame graph.

import assert from "node:assert/strict";
import { test } from "node:test";
import { click, drawn, isInView, open, page, press, text, willAnswer } from "./tab.js";

/**
 * As it is drawn, so 0 for one that is hidden.
 * @param {string} name
 */
const width = (name) => page.$$eval("#boxes > g", (boxes, start) => {
	const box = boxes.find((candidate) => candidate.textContent?.startsWith(start));
	return box && getComputedStyle(box).display === "none" ? 0 : Number(box?.children[1].getAttribute("width"));
}, name);

/** @param {string} words */
async function search(words) {
	willAnswer(words);
	await press("/");
}

test("the picture zooms and searches, by mouse and by keyboard", async () => {
	await open("shop.svg");
	assert.equal(await width("render"), 353);
	await click("#boxes > g", "render");
	assert.deepEqual([await width("render"), await width("parse")], [1179, 0]);
	await press("ArrowDown");
	assert.match(await text("#status"), /^\(200 samples, 20.00%\).* layout$/);
	await press("Escape");
	await search("/layout|next|draw/");
	assert.equal(await text("#search"), "60.00% matched");
	assert.equal(await width("render"), 353);
});

test("in the picture too, plain text is plain", async () => {
	await open("names.svg");
	for (const [words, share] of [["operator()", 1], ["operator*", 2], ["[unknown]", 8], ["/r[*+]/", 6]]) {
		await search(String(words));
		assert.equal(await text("#search"), `${share}.00% matched`, String(words));
	}
});

test("the picture opens on its wide frames, and its controls stay in view", async () => {
	await open("deep.svg");
	assert.match(await text("#subtitle"), /Only the outermost 1000 frames/);
	assert.ok(await isInView("#boxes > g") && await isInView("#search"));
	assert.ok(await page.$eval("#search", (control) => control.getBoundingClientRect().right < 1200));
	await search("f3");
	await press("N");
	await drawn();
	assert.ok(await page.evaluate(() => scrollY) > 10000);
	assert.ok(await isInView(".cursor") && await isInView("#search") && await isInView("#next"));
});

test("the picture zooms to a narrow match, and merges what it cannot draw", async () => {
	await open("dust.svg");
	assert.equal(await width("10,000 narrow boxes"), 589);
	await search("needle");
	await click("#next");
	assert.equal(await width("needle"), 1179);
});

test("the picture says that it is filtered, and a search gives the text report's share", async () => {
	await open("filtered.svg");
	assert.match(await text("#subtitle"), /Filtered by --comms shop --time 50,50.4/);
	await search("next_token");
	assert.equal(await text("#search"), "59.88% matched");
});

test("hostile names stay text in the picture, and an empty one says so", async () => {
	await open("hostile.svg");
	assert.ok((await text("#boxes")).includes(process.env.HOSTILE_SHOWN ?? "?"));
	assert.equal((await page.$$("parsererror, img, svg svg")).length, 0);
	await open("empty.svg");
	assert.match(await text("#boxes"), /0 samples/);
});
