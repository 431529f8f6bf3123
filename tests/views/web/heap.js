// The page's chart of the heap.

import assert from "node:assert/strict";
import { test } from "node:test";
import { drawn, drawnTexts, functions, isShown, open, page, pointAt, text } from "./tab.js";

test("the heap is drawn over time, and a drag shows what grew", async () => {
	await open("heap.html");
	assert.ok((await drawnTexts("#heap")).includes("\u25a0 Heap, up to 3.75 MB"));
	await pointAt("#heap", 0.05, 50);
	await page.mouse.down();
	await pointAt("#heap", 0.999, 50);
	await page.mouse.up();
	await drawn();
	assert.equal(await text("#quality"), "heap-growth");
	assert.ok(!(await isShown("#timeline")));
	assert.ok((await functions()).some((row) => /^83.32% 83.32% remap/.test(row)));
});
