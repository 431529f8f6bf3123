// Zoom and search for the flame graph that report/web/svg.c draws. Each box is a group of a title,
// a rectangle and a label, in preorder, and carries where its weight starts and how much it is.

import { fitName } from "../page/fit.js";
import { matcher } from "../page/match.js";

// These match report/web/svg.c.
const MARGIN = 10;
const LETTER_WIDTH = 6.7;
const LABEL_PADDING = 4;
const NARROWEST_PARTED = 3;
const FEWEST_LETTERS = 3;

const NARROWEST_FOUND = 80;
const SCROLL_BAR = 16;

const picture = /** @type {SVGSVGElement} */ (document.querySelector("svg"));
const heading = /** @type {SVGGElement} */ (document.querySelector("#heading"));
const drawnSize = picture.viewBox.baseVal;
const graphWidth = drawnSize.width - 2 * MARGIN;

/** @type {Map<string, string[]>} Only a function's first box has them. */
const shorterNames = new Map();

const boxes = [...document.querySelectorAll("#boxes > g")].map((element) => {
	const group = /** @type {SVGGElement} */ (element);
	const [title, rectangle, label, shorter] = group.children;
	const [depth, start, width, weight] = (group.dataset.box ?? "").split(" ").map(Number);
	const description = title.textContent ?? "";
	// A name holds no line break: the first one ends it.
	const [name] = description.split("\n");
	if (shorter) shorterNames.set(name, shorter.textContent?.split("\n") ?? []);
	return { group, rectangle, label, depth, start, width, weight, description, name };
});

/** @typedef {typeof boxes[number]} Box */

let cursor = boxes[0];
let searched = "";
/** @type {Box[]} Widest first. */
let found = [];
let foundIndex = -1;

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
		const outside = !above && !encloses(target, box);
		box.group.classList.toggle("above", above);
		box.group.classList.toggle("outside", outside);
		if (outside) continue;

		const width = above ? graphWidth : (graphWidth * box.width) / target.width;
		const x = MARGIN + (above ? 0 : (graphWidth * (box.start - target.start)) / target.width);
		const room = Math.floor((width - 2 * LABEL_PADDING) / LETTER_WIDTH);

		box.rectangle.setAttribute("x", String(x));
		box.rectangle.setAttribute("width", String(width > NARROWEST_PARTED ? width - 1 : width));
		box.label.setAttribute("x", String(x + LABEL_PADDING));
		box.label.textContent = room < FEWEST_LETTERS ? "" : fitName([box.name, ...shorterNames.get(box.name) ?? []], room, (text) => text.length);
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
	say("status", box.description.split("\n").reverse().join("  "));
}

/**
 * Points at a box, and scrolls it out from under the heading or up from below.
 * @param {Box | undefined} box
 */
function goTo(box) {
	if (!box) return;
	const { top, bottom } = box.rectangle.getBoundingClientRect();
	point(box);
	scrollBy(0, Math.min(0, top - heading.getBoundingClientRect().height) || Math.max(0, bottom + MARGIN - innerHeight));
}

/**
 * Zooms no further than makes the next match wide enough to read.
 * @param {number} step
 */
function goToMatch(step) {
	if (!found.length) return;
	foundIndex = ((step < 0 ? Math.max(0, foundIndex) : foundIndex) + step + found.length) % found.length;
	const match = found[foundIndex];
	zoom(boxes.find((box) => encloses(box, match) && graphWidth * match.width >= NARROWEST_FOUND * box.width) ?? match);
	goTo(match);
	say("next", `Next (${foundIndex + 1} of ${found.length})`);
}

/** In a narrow window the picture shrinks, so that the controls at its right edge show. */
function fitWindow() {
	const scale = Math.min(1, (innerWidth - SCROLL_BAR) / drawnSize.width);
	picture.style.width = `${drawnSize.width * scale}px`;
	picture.style.height = `${drawnSize.height * scale}px`;
	heading.setAttribute("transform", `translate(0 ${scrollY / scale})`);
}

/** @param {string} text */
function search(text) {
	const matches = matcher(text);
	let weight = 0;
	let countedUntil = 0;

	searched = text;
	found = [];
	foundIndex = -1;
	for (const box of boxes) {
		const matched = text !== "" && box.depth > 0 && !box.group.hasAttribute("data-merged") && Boolean(matches?.(box.name));
		box.group.classList.toggle("matched", matched);
		if (matched) found.push(box);
		if (!matched || box.start < countedUntil) continue;
		weight += box.weight;
		countedUntil = box.start + box.width;
	}
	// Boxes that were too narrow or too deep to draw may match as well.
	const bound = document.querySelector("[data-partial]") ? "at least " : "";
	const share = (Number(picture.dataset.percent) * weight) / (boxes[0].weight || 1);
	found.sort((a, b) => b.width - a.width);
	say("next", found.length ? "Next" : "");
	if (matches) say("search", text ? `${bound}${share.toFixed(2)}% matched` : "Search");
	else say("search", "not a valid expression");
}

function ask() {
	search(prompt("Search for text, or for a /regular expression/", searched) ?? searched);
}

/** @param {number} step */
function beside(step) {
	const row = boxes.filter((box) => box.depth === cursor.depth && !box.group.classList.contains("outside"));
	return row[row.indexOf(cursor) + step];
}

/** @type {Record<string, () => void>} */
const keys = {
	"/": ask,
	n: () => goToMatch(1),
	N: () => goToMatch(-1),
	Enter: () => zoom(cursor),
	Escape: () => {
		zoom(boxes[0]);
		search("");
	},
	ArrowDown: () => goTo(boxes.find((box) => box.depth === cursor.depth + 1 && encloses(cursor, box) && !box.group.classList.contains("outside"))),
	ArrowUp: () => goTo(boxes.find((box) => box.depth === cursor.depth - 1 && encloses(box, cursor))),
	ArrowLeft: () => point(beside(-1)),
	ArrowRight: () => point(beside(1)),
};

for (const box of boxes) {
	box.group.addEventListener("click", () => zoom(box));
	box.group.addEventListener("mousemove", () => point(box));
}
document.getElementById("unzoom")?.addEventListener("click", () => zoom(boxes[0]));
document.getElementById("search")?.addEventListener("click", ask);
document.getElementById("next")?.addEventListener("click", () => goToMatch(1));
for (const type of ["scroll", "resize"]) addEventListener(type, fitWindow);
addEventListener("keydown", (event) => {
	if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(keys, event.key)) return;
	event.preventDefault();
	keys[event.key]();
});
fitWindow();
search("");
