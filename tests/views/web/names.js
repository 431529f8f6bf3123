// Long names in little room.

import assert from "node:assert/strict";
import { test } from "node:test";
import { click, drawn, drawnTexts, flameTooltip, open, page, text } from "./tab.js";

test("a template's name loses its arguments, then its scopes, and keeps the function's own", async () => {
	await open("templates.html");
	const labels = await drawnTexts("#flame");
	assert.ok(labels.includes("store::detail::Index::rebalance") && labels.some((label) => /^\.\.::(Index::)?find_slot$/.test(label)), String(labels));
	assert.equal(await text("#functions .function"), "store::detail::Index::rebalance");
	assert.match(await flameTooltip(0.5, 2), /^store::detail::Index::rebalance 89.00% .* store::detail::Index<std::basic_string/);

	await open("templates.svg");
	const pictureLabels = () => page.$$eval("#boxes > g:not(.outside) text", (found) => found.map((label) => label.textContent).slice(2));
	assert.deepEqual((await pictureLabels()).slice(0, 2), ["store::detail::Index::rebalance", "find_slot"]);
	await click("#boxes > g:nth-child(4)");
	assert.deepEqual(await pictureLabels(), ["store::detail::Index::find_slot"]);
});

test("on a phone the selected name shows whole, and nothing is wider than the screen", async (context) => {
	const desktop = page.viewport();
	context.after(() => page.setViewport(desktop));
	await page.setViewport({ width: 390, height: 800 });
	for (const file of ["request.html", "diff.html", "templates.html"]) {
		await open(file);
		assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390, file);
	}
	await drawn();
	assert.equal(await text("#selected-name"), "store::detail::Index::rebalance");
	assert.ok(await page.$eval("#selected-name .function", (name) => name.clientWidth > 300 && name.scrollWidth <= name.clientWidth));
});
