// The page's search box.

import assert from "node:assert/strict";
import { test } from "node:test";
import { click, drawnTexts, flameColor, functions, goBack, open, press, search, text } from "./tab.js";

test("a regular expression gives the matched share, and marks the boxes", async () => {
	await open("shop.html");
	const before = await flameColor(0.15, 4);
	await search("layout|next|draw");
	assert.equal(await text("#matched"), "0.00% matched");
	await click("#pattern");
	assert.equal(await text("#matched"), "60.00% matched");
	assert.equal((await functions()).length, 3);
	assert.notDeepEqual(await flameColor(0.15, 4), before);
	await press("(");
	assert.equal(await text("#matched"), "not a valid expression");
});

test("plain text is plain", async () => {
	await open("names.html");
	for (const [words, share] of [["operator()", 1], ["operator*", 2], ["[unknown]", 8], ["OPERATOR", 7], ["/r[*+]/", 6]]) {
		await search(String(words));
		assert.equal(await text("#matched"), `${share}.00% matched`, String(words));
	}
});

test("Enter goes through the boxes that match, widest first, and Back undoes the search", async () => {
	await open("shop.html");
	await search("next");
	for (const [key, position, share] of [["Enter", 1, 30], ["Enter", 2, 10], ["Enter", 1, 30], ["Shift+Enter", 2, 10]]) {
		await press(String(key));
		assert.equal(await text("#position"), `${position} of 2`);
		assert.ok((await text("#status")).startsWith(`next_token \u00b7 ${share}.00%`));
	}
	await goBack();
	await goBack();
	assert.equal(await text("#matched"), "");
	assert.equal((await functions()).length, 8);
});

test("a match that is too narrow to see is zoomed to", async () => {
	await open("wide.html");
	assert.ok(!(await drawnTexts("#flame")).includes("needle"));
	await search("needle");
	await press("Enter");
	assert.ok((await drawnTexts("#flame")).includes("needle"));
});

test("the list of threads scrolls to each match", async () => {
	await open("threads.html");
	assert.ok(!(await drawnTexts("#timeline")).includes("pool 117"));
	await search("/pool 1[13]7/");
	assert.equal(await text("#matched"), "2 threads");
	assert.ok((await drawnTexts("#timeline")).includes("pool 117"));
	await press("Enter", "Enter");
	assert.ok((await drawnTexts("#timeline")).includes("pool 137"));
});

test("the flame chart goes to each call that matches, and to tracks by their name", async () => {
	await open("graph.html", "#view=tracks");
	await search("write");
	assert.equal(await text("#matched"), "2 matches");
	await press("Enter");
	assert.match(await text("#status"), /^write . 20 us from 10.000150/);
	await press("Enter");
	assert.match(await text("#status"), /^write . 20 us from 10.000180/);
	await search("app");
	await press("Enter");
	assert.match(await text("#status"), /^app \(7\) . Function calls/);
});
