// Zoom and search for the flame graph that report/web/svg.c draws. Each box is a group of a title,
// a rectangle and a label, in preorder, and carries where its weight starts and how much it is.

import { matcher } from "../page/match.js";

// These match report/web/svg.c.
const MARGIN = 10;
const LETTER_WIDTH = 6.7;
const LABEL_PADDING = 4;

const graphWidth = Number(document.documentElement.dataset.width) - 2 * MARGIN;

const boxes = [...document.querySelectorAll("#boxes > g")].map((element) => {
	const group = /** @type {SVGGElement} */ (element);
	const [title, rectangle, label] = group.children;
	const [depth, start, width, weight] = (group.dataset.box ?? "").split(" ").map(Number);
	const description = title.textContent ?? "";
	// A name holds no line break: the first one ends it.
	return { group, rectangle, label, depth, start, width, weight, description, name: description.split("\n")[0] };
});

/** @typedef {typeof boxes[number]} Box */

let cursor = boxes[0];
let searched = "";

/**
 * @param {string} id
 * @param {string} text
 */
function say(id, text) {
	document.getElementById(id)?.replaceChildren(text);
}

/**
 * @param {Box} outer
 * @param {Box} inner
 */
function encloses(outer, inner) {
	return outer.depth <= inner.depth && outer.start <= inner.start && inner.start < outer.start + outer.width;
}

/** @param {Box} target */
function zoom(target) {
	for (const box of boxes) {
		const above = box !== target && encloses(box, target);
		const width = above ? graphWidth : (graphWidth * box.width) / target.width;
		const x = MARGIN + (above ? 0 : (graphWidth * (box.start - target.start)) / target.width);
		const room = Math.floor((width - 2 * LABEL_PADDING) / LETTER_WIDTH);
		const letters = room < 3 ? [] : [...box.name];

		box.group.classList.toggle("above", above);
		box.group.classList.toggle("outside", !above && !encloses(target, box));
		box.rectangle.setAttribute("x", String(x));
		box.rectangle.setAttribute("width", String(width));
		box.label.setAttribute("x", String(x + LABEL_PADDING));
		box.label.textContent = letters.length > Math.max(0, room) ? `${letters.slice(0, room - 1).join("")}\u2026` : letters.join("");
	}
	say("unzoom", target.depth ? "Zoom out" : "");
	point(target);
}

/** @param {Box | undefined} box */
function point(box) {
	if (!box) return;
	cursor.group.classList.remove("cursor");
	cursor = box;
	cursor.group.classList.add("cursor");
	say("status", box.description.replaceAll("\n", "  "));
}

/** @param {string} text */
function search(text) {
	const matches = matcher(text);
	let weight = 0;
	let countedUntil = 0;

	searched = text;
	for (const box of boxes) {
		const matched = text !== "" && box.depth > 0 && matches(box.name);
		box.group.classList.toggle("matched", matched);
		if (!matched || box.start < countedUntil) continue;
		weight += box.weight;
		countedUntil = box.start + box.width;
	}
	// Boxes that were too narrow or too deep to draw may match as well.
	const bound = document.querySelector("[data-partial]") ? "at least " : "";
	say("search", text ? `${bound}${((100 * weight) / boxes[0].weight).toFixed(1)}% matched` : "Search");
}

function ask() {
	search(prompt("Search by regular expression", searched) ?? searched);
}

/** @param {number} step */
function beside(step) {
	const row = boxes.filter((box) => box.depth === cursor.depth && !box.group.classList.contains("outside"));
	return row[row.indexOf(cursor) + step];
}

/** @type {Record<string, () => void>} */
const keys = {
	"/": ask,
	Enter: () => zoom(cursor),
	Escape: () => {
		zoom(boxes[0]);
		search("");
	},
	ArrowUp: () => point(boxes.find((box) => box.depth === cursor.depth + 1 && encloses(cursor, box) && !box.group.classList.contains("outside"))),
	ArrowDown: () => point(boxes.find((box) => box.depth === cursor.depth - 1 && encloses(box, cursor))),
	ArrowLeft: () => point(beside(-1)),
	ArrowRight: () => point(beside(1)),
};

for (const box of boxes) {
	box.group.addEventListener("click", () => zoom(box));
	box.group.addEventListener("mouseenter", () => point(box));
}
document.getElementById("unzoom")?.addEventListener("click", () => zoom(boxes[0]));
document.getElementById("search")?.addEventListener("click", ask);
addEventListener("keydown", (event) => {
	if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(keys, event.key)) return;
	event.preventDefault();
	keys[event.key]();
});
search("");
