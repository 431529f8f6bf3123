// What a differential page and picture look like. agreement.js checks their figures.

import assert from "node:assert/strict";
import { test } from "node:test";
import { click, flameColor, functions, open, page, text } from "./tab.js";

/** @param {number[]} color */
const hueOf = ([red, , blue]) => (Math.abs(red - blue) < 20 ? "grey" : ["blue", "red"][Number(red > blue)]);

/** @param {string} name */
const pictureHue = async (name) => hueOf(await page.$$eval("#boxes > g", (boxes, start) => {
	const fill = boxes.find((box) => box.textContent?.startsWith(start))?.children[1].getAttribute("fill");
	return fill?.match(/\w\w/g)?.map((digits) => Number.parseInt(digits, 16)) ?? [];
}, name));

test("a comparison names its base, opens on a real change, and colours only those", async () => {
	await open("diff.html");
	assert.equal(await text("#title"), "slower.txt against shop.txt");
	assert.equal(await text("#selected-name"), "next_token");
	assert.deepEqual((await functions()).slice(0, 3), [
		"slower 400 ms 700 ms +75.0% +75.0% slower next_token shop",
		"+42.9% slower main shop",
		"+100.0% slower render shop",
	]);
	assert.match(await text("#filters"), /^1.00 s before, 1.30 s now: \+30.0%, slower/);
	assert.deepEqual([await flameColor(0.2, 2), await flameColor(0.95, 2)].map(hueOf), ["red", "grey"]);
	await open("diff.svg");
	assert.equal(await text("#title"), "slower.txt against shop.txt");
	assert.deepEqual([await pictureHue("render"), await pictureHue("compress")], ["red", "grey"]);
});

test("with shares compared, it says so, and a box whose exact share is the same is grey", async () => {
	await open("relative.html");
	assert.match(await text("#filters"), /only shares are compared/);
	assert.deepEqual([await flameColor(0.5, 0), await flameColor(0.5, 1)].map(hueOf), ["grey", "grey"]);
	await click("#functions .function", "gone");
	assert.equal(await text("#source"), "Only the base has samples here.");
	await open("relative.svg");
	assert.match(await text("#subtitle"), /only shares are compared/);
	assert.deepEqual([await pictureHue("all"), await pictureHue("same"), await pictureHue("gone")], ["grey", "grey", "blue"]);
});
