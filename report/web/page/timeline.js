// Each thread's weight over time. Choosing threads or dragging over a time filters the other panels.

import { onKeys } from "./dom.js";
import { clamp, formatInstant, formatShare } from "./format.js";
import { searchFor } from "./search.js";
import { adjust, choose } from "./state.js";
import { AXIS_HEIGHT, Surface } from "./surface.js";
import { announce } from "./tooltip.js";
/** @import { Clock, Profile, ProfileEvent } from "./data.js" */
/** @import { Selection } from "./selection.js" */
/** @import { Point } from "./surface.js" */
/** @import { Filter } from "./tree.js" */

const STRIP_HEIGHT = 24;
const STRIP_LABEL = 230;
const STRIP_SHARE = 64;
const BAR_WIDTH = 4;
const KEY_STEPS = 20;

/** @typedef {{thread: number, label: string, weight: number, entries: number[]}} Strip */

/**
 * Heaviest first.
 * @param {Profile} profile
 * @param {ProfileEvent} event
 */
function threadStrips({ threads }, { entries }) {
	/** @type {Strip[]} */
	const strips = threads.map(({ comm, tid }, thread) => (
		{ thread, label: tid ? `${comm} ${tid}` : comm || "[unknown]", weight: 0, entries: [] }));
	entries.thread.forEach((thread, i) => {
		strips[thread].weight += entries.weight[i];
		strips[thread].entries.push(i);
	});
	return strips.filter((strip) => strip.weight).sort((a, b) => b.weight - a.weight);
}

export class Timeline {
	/** @type {Strip[]} */
	#strips = [];
	/** @type {Filter} */
	#filter = { from: 0, to: Infinity, threads: new Set() };
	#event;
	#profile;
	#clock;
	/** @type {Surface} */
	#surface;
	/** @type {number[]} The strips that the search matches. */
	matches = [];
	#search = "";
	/** @type {number[]} By strip, in the chosen time. */
	#shares = [];
	#cursor = 0;
	#slotsInBar = 0;
	#tallest = 0;

	/**
	 * @param {HTMLElement} element
	 * @param {Profile} profile
	 * @param {Clock} clock
	 */
	constructor(element, profile, clock) {
		this.#clock = clock;
		this.#profile = profile;
		this.#event = profile.events[0];
		this.#surface = new Surface(element, () => this.#paint(), (point) => this.#describe(point));
		this.#surface.onDrag((from, to, done) => this.#drag(from, to, done), (point, event) => {
			const strip = this.#stripAt(point);
			if (strip && point.x < this.#left) this.#toggle(strip, event.shiftKey || event.ctrlKey || event.metaKey);
			else choose({ time: "" });
		});
		onKeys(element, {
			ArrowUp: () => this.#moveCursor(-1),
			ArrowDown: () => this.#moveCursor(1),
			ArrowLeft: () => this.#moveRange(-1, -1),
			ArrowRight: () => this.#moveRange(1, 1),
			"Shift+ArrowLeft": () => this.#moveRange(0, -1),
			"Shift+ArrowRight": () => this.#moveRange(0, 1),
			Enter: () => this.#toggle(this.#strips[this.#cursor], false),
			" ": () => this.#toggle(this.#strips[this.#cursor], true),
		});
	}

	/**
	 * @param {Selection} selection
	 * @param {string} search
	 */
	update({ event, filter }, search) {
		const isNew = event !== this.#event || !this.#strips.length;
		if (isNew) {
			this.#event = event;
			this.#strips = threadStrips(this.#profile, event);
			this.#cursor = this.#slotsInBar = 0;
			this.#surface.setContentHeight(this.#stripTop(this.#strips.length) + 4);
		}
		if (filter !== this.#filter) this.#setFilter(filter);
		this.#surface.element.hidden = Boolean(event.base ?? event.isGrowth) || (!event.bars && this.#strips.length < 2);
		if (isNew || search !== this.#search) this.#setSearch(search);
		this.#surface.redraw();
	}

	/** @param {number} index Of a strip. */
	goTo(index) {
		this.#moveCursor(index - this.#cursor);
		this.#surface.showCursor();
	}

	/** @param {Filter} filter */
	#setFilter(filter) {
		const { slot, weight } = this.#event.entries;
		const weights = this.#strips.map(({ entries }) =>
			entries.reduce((sum, i) => (!slot || (slot[i] >= filter.from && slot[i] < filter.to) ? sum + weight[i] : sum), 0));
		const whole = weights.reduce((sum, part) => sum + part, 0) / (filter.to === Infinity ? this.#event.passed : 1);
		this.#filter = filter;
		this.#shares = weights.map((part) => part / whole);
	}

	/** @param {string} search */
	#setSearch(search) {
		const test = this.#surface.element.hidden ? undefined : searchFor(search);
		this.#search = search;
		this.matches = [...this.#strips.keys()].filter((i) => test?.(this.#strips[i].label));
		if (this.matches.length) this.#reveal(this.matches[0]);
	}

	/** 0 where the event has no times. */
	get #slots() {
		return this.#event.bars && this.#clock.slots;
	}

	/** Where the labels end and the time begins. */
	get #left() {
		return this.#surface.labelWidth(STRIP_LABEL, 0.5);
	}

	/** @param {number} index */
	#reveal(index) {
		this.#surface.reveal(index * STRIP_HEIGHT, this.#stripTop(index + 1));
	}

	/** @param {number} index */
	#stripTop(index) {
		return (this.#slots ? AXIS_HEIGHT : 4) + index * STRIP_HEIGHT;
	}

	/** @param {Point} point */
	#stripAt({ y }) {
		return /** @type {Strip | undefined} */ (this.#strips[Math.floor((y - this.#stripTop(0)) / STRIP_HEIGHT)]);
	}

	/** @param {number} x */
	#slotAt(x) {
		return Math.round(this.#slots * clamp((x - this.#left) / (this.#surface.width - this.#left), 0, 1));
	}

	/** @param {number} slot */
	#slotX(slot) {
		return this.#left + (this.#surface.width - this.#left) * Math.min(1, slot / this.#slots);
	}

	/**
	 * A strip's weight in each of its bars.
	 * @param {Strip} strip
	 */
	#bars(strip) {
		const { entries } = this.#event;
		const bars = new Float64Array(Math.max(1, Math.ceil(this.#slots / this.#slotsInBar)));
		for (const i of strip.entries) bars[Math.floor((entries.slot?.[i] ?? 0) / this.#slotsInBar)] += entries.weight[i];
		return bars;
	}

	/** All strips share one scale, which follows the width of the window. */
	#fitBars() {
		const bars = Math.min(this.#event.bars || 1, (this.#surface.width - this.#left) / BAR_WIDTH);
		const slotsInBar = Math.max(1, Math.round(this.#slots / bars));
		if (slotsInBar === this.#slotsInBar) return;
		this.#slotsInBar = slotsInBar;
		this.#tallest = this.#strips.reduce((tallest, strip) => Math.max(tallest, ...this.#bars(strip)), 0);
	}

	/** @param {number} index */
	#paintStrip(index) {
		const surface = this.#surface;
		const { palette } = surface;
		const strip = this.#strips[index];
		const { threads } = this.#filter;
		const share = this.#shares[index];
		const top = this.#stripTop(index);
		const middle = top + STRIP_HEIGHT / 2;
		const bars = this.#bars(strip);
		const slots = this.#slots;
		const step = (surface.width - this.#left) * (slots ? this.#slotsInBar / slots : share);

		if (threads.has(strip.thread)) surface.fill(palette.wash, 0, top, this.#left, STRIP_HEIGHT);
		if (this.matches.includes(index)) surface.fill(palette.match, 0, top + 2, this.#left - STRIP_SHARE, STRIP_HEIGHT - 4);
		if (index === this.#cursor && surface.showsCursor) surface.outline(palette.accent, 0, top, this.#left, STRIP_HEIGHT);
		surface.context.globalAlpha = threads.size && !threads.has(strip.thread) ? 0.35 : 1;
		surface.write(palette.text, strip.label, 7, middle, this.#left - STRIP_SHARE - 7);
		surface.write(palette.faint, formatShare(share), this.#left - STRIP_SHARE, middle, STRIP_SHARE);
		surface.fill(palette.line, this.#left, top + STRIP_HEIGHT - 2, surface.width, 1);
		surface.context.globalAlpha *= 0.75;
		bars.forEach((bar, i) => {
			const height = bar && Math.max(1, (slots ? bar / this.#tallest : 1) * (STRIP_HEIGHT - 6));
			const left = Math.round(this.#left + i * step);
			const width = Math.round(this.#left + (i + 1) * step) - left;
			surface.fill(palette.accent, left, top + STRIP_HEIGHT - 2 - height, width, height);
		});
		surface.context.globalAlpha = 1;
	}

	#paint() {
		const surface = this.#surface;
		const slots = this.#slots;
		const first = Math.max(0, Math.floor((surface.top - this.#stripTop(0)) / STRIP_HEIGHT));

		this.#fitBars();
		for (let i = first; i < this.#strips.length && this.#stripTop(i) < surface.bottom; i++) this.#paintStrip(i);
		if (!slots) return;
		surface.drawAxis(this.#clock, this.#left, 0, slots * this.#clock.slotLength);
		surface.write(surface.palette.faint, "Threads", 7, surface.top + AXIS_HEIGHT / 2, this.#left);
		if (this.#filter.to === Infinity) return;
		surface.shadeAround(this.#left, this.#slotX(this.#filter.from), this.#slotX(this.#filter.to));
	}

	/** @param {Point} point */
	#describe(point) {
		const strip = this.#stripAt(point);
		const { slotLength } = this.#clock;
		const onLabel = point.x < this.#left || !this.#slots;
		this.#surface.element.style.cursor = onLabel ? "pointer" : "col-resize";
		return strip && [
			strip.label,
			onLabel ? "Click to see this thread alone; Shift-click to add it"
				: `${formatInstant(this.#clock, this.#slotAt(point.x) * slotLength, slotLength)}; drag to choose a time`,
		];
	}

	/**
	 * @param {Point} start
	 * @param {Point} end
	 * @param {boolean} done
	 */
	#drag(start, end, done) {
		const [from, to] = [this.#slotAt(start.x), this.#slotAt(end.x)].sort((a, b) => a - b);
		if (from === to) return;
		this.#setFilter({ ...this.#filter, from, to });
		this.#surface.redraw();
		if (done) choose({ time: `${from}-${to}` });
	}

	/**
	 * @param {Strip | undefined} strip
	 * @param {boolean} keepOthers
	 */
	#toggle(strip, keepOthers) {
		if (!strip) return;
		const chosen = this.#filter.threads;
		const others = keepOthers ? [...chosen].filter((thread) => thread !== strip.thread) : [];
		const off = chosen.has(strip.thread) && (keepOthers || chosen.size === 1);
		choose({ threads: (off ? others : [...others, strip.thread]).join("-") });
	}

	/** @param {number} step */
	#moveCursor(step) {
		this.#cursor = clamp(this.#cursor + step, 0, this.#strips.length - 1);
		this.#reveal(this.#cursor);
		announce([this.#strips[this.#cursor]?.label, formatShare(this.#shares[this.#cursor])]);
	}

	/**
	 * Moves each end of the chosen time. The first key chooses the first step.
	 * @param {number} fromSteps
	 * @param {number} toSteps
	 */
	#moveRange(fromSteps, toSteps) {
		const slots = this.#slots;
		const step = Math.ceil(slots / KEY_STEPS);
		const { from, to } = this.#filter;
		if (!slots) return;
		if (to === Infinity) {
			choose({ time: `0-${step}` });
			return;
		}
		const start = clamp(from + fromSteps * step, 0, fromSteps ? slots - (to - from) : from);
		adjust({ time: `${start}-${fromSteps ? start + to - from : clamp(to + toSteps * step, start + 1, slots)}` });
	}
}
