// Each thread's weight over time. Choosing threads or dragging over a time filters the other panels.

import { onKeys } from "./dom.js";
import { clamp, formatShare, formatTime } from "./format.js";
import { adjust, choose } from "./state.js";
import { AXIS_HEIGHT, Surface } from "./surface.js";
import { announce } from "./tooltip.js";
/** @import { Profile, ProfileEvent } from "./data.js" */
/** @import { Point } from "./surface.js" */
/** @import { Filter } from "./tree.js" */

const STRIP_HEIGHT = 24;
const STRIP_LABEL = 230;
const STRIP_SHARE = 58;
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
	/** @type {Surface} */
	#surface;
	#total = 0;
	#cursor = 0;
	#slotsInBar = 0;
	#tallest = 0;

	/**
	 * @param {HTMLElement} element
	 * @param {Profile} profile
	 */
	constructor(element, profile) {
		this.#profile = profile;
		this.#event = profile.events[0];
		this.#surface = new Surface(element, () => this.#paint(), (point) => this.#describe(point));
		this.#surface.onDrag((from, to, done) => this.#drag(from, to, done), (point, event) => {
			const strip = this.#stripAt(point);
			if (strip && point.x < STRIP_LABEL) this.#toggle(strip, event.shiftKey || event.ctrlKey || event.metaKey);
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
	 * @param {ProfileEvent} event
	 * @param {Filter} filter
	 */
	update(event, filter) {
		if (event !== this.#event || !this.#strips.length) {
			this.#event = event;
			this.#strips = threadStrips(this.#profile, event);
			this.#total = this.#strips.reduce((sum, strip) => sum + strip.weight, 0);
			this.#cursor = this.#slotsInBar = 0;
			this.#surface.setContentHeight(this.#stripTop(this.#strips.length) + 4);
		}
		this.#filter = filter;
		this.#surface.element.hidden = Boolean(event.base) || (!event.slots && this.#strips.length < 2);
		this.#surface.redraw();
	}

	/** @param {number} index */
	#stripTop(index) {
		return (this.#event.slots ? AXIS_HEIGHT : 4) + index * STRIP_HEIGHT;
	}

	/** @param {Point} point */
	#stripAt({ y }) {
		return /** @type {Strip | undefined} */ (this.#strips[Math.floor((y - this.#stripTop(0)) / STRIP_HEIGHT)]);
	}

	/** @param {number} x */
	#slotAt(x) {
		return Math.round(this.#event.slots * clamp((x - STRIP_LABEL) / (this.#surface.width - STRIP_LABEL), 0, 1));
	}

	/** @param {number} slot */
	#slotX(slot) {
		return STRIP_LABEL + (this.#surface.width - STRIP_LABEL) * Math.min(1, slot / this.#event.slots);
	}

	/**
	 * A strip's weight in each of its bars.
	 * @param {Strip} strip
	 */
	#bars(strip) {
		const { entries, slots } = this.#event;
		const bars = new Float64Array(Math.max(1, Math.ceil(slots / this.#slotsInBar)));
		for (const i of strip.entries) bars[Math.floor(entries.slot[i] / this.#slotsInBar)] += entries.weight[i];
		return bars;
	}

	/** All strips share one scale, which follows the width of the window. */
	#fitBars() {
		const slotsInBar = Math.max(1, Math.round((this.#event.slots * BAR_WIDTH) / (this.#surface.width - STRIP_LABEL)));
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
		const share = strip.weight / this.#total;
		const top = this.#stripTop(index);
		const middle = top + STRIP_HEIGHT / 2;
		const bars = this.#bars(strip);
		const { slots } = this.#event;
		const step = (surface.width - STRIP_LABEL) * (slots ? this.#slotsInBar / slots : share);

		if (threads.has(strip.thread)) surface.fill(palette.wash, 0, top, STRIP_LABEL, STRIP_HEIGHT);
		if (index === this.#cursor && surface.hasKeyboard) surface.outline(palette.accent, 0, top, STRIP_LABEL, STRIP_HEIGHT);
		surface.context.globalAlpha = threads.size && !threads.has(strip.thread) ? 0.35 : 1;
		surface.write(palette.text, strip.label, 7, middle, STRIP_LABEL - STRIP_SHARE - 7);
		surface.write(palette.faint, formatShare(share), STRIP_LABEL - STRIP_SHARE, middle, STRIP_SHARE);
		surface.fill(palette.line, STRIP_LABEL, top + STRIP_HEIGHT - 2, surface.width, 1);
		surface.context.globalAlpha *= 0.75;
		bars.forEach((bar, i) => {
			const height = bar && Math.max(1, (slots ? bar / this.#tallest : 1) * (STRIP_HEIGHT - 6));
			const left = Math.round(STRIP_LABEL + i * step);
			const width = Math.round(STRIP_LABEL + (i + 1) * step) - left;
			surface.fill(palette.accent, left, top + STRIP_HEIGHT - 2 - height, width, height);
		});
		surface.context.globalAlpha = 1;
	}

	#paint() {
		const surface = this.#surface;
		const { slots, slotLength } = this.#event;
		const first = Math.max(0, Math.floor((surface.top - this.#stripTop(0)) / STRIP_HEIGHT));

		this.#fitBars();
		for (let i = first; i < this.#strips.length && this.#stripTop(i) < surface.bottom; i++) this.#paintStrip(i);
		if (!slots) return;
		surface.drawAxis(STRIP_LABEL, 0, slots * slotLength);
		surface.write(surface.palette.faint, "Threads", 7, surface.top + AXIS_HEIGHT / 2, STRIP_LABEL);
		if (this.#filter.to === Infinity) return;

		const [left, right] = [this.#slotX(this.#filter.from), this.#slotX(this.#filter.to)];
		surface.context.globalAlpha = 0.7;
		surface.fill(surface.palette.panel, STRIP_LABEL, 0, left - STRIP_LABEL, surface.bottom);
		surface.fill(surface.palette.panel, right, 0, surface.width, surface.bottom);
		surface.context.globalAlpha = 1;
		for (const x of [left, right]) surface.fill(surface.palette.text, x - 0.5, 0, 1, surface.bottom);
	}

	/** @param {Point} point */
	#describe(point) {
		const strip = this.#stripAt(point);
		const onLabel = point.x < STRIP_LABEL || !this.#event.slots;
		this.#surface.element.style.cursor = onLabel ? "pointer" : "col-resize";
		return strip && [
			strip.label,
			onLabel ? "Click to see this thread alone; Shift-click to add it"
				: `${formatTime(this.#slotAt(point.x) * this.#event.slotLength)}; drag to choose a time`,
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
		this.#filter = { ...this.#filter, from, to };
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
		this.#surface.reveal(this.#cursor * STRIP_HEIGHT, this.#stripTop(this.#cursor + 1));
		announce([this.#strips[this.#cursor]?.label]);
	}

	/**
	 * Moves each end of the chosen time. The first key chooses the first step.
	 * @param {number} fromSteps
	 * @param {number} toSteps
	 */
	#moveRange(fromSteps, toSteps) {
		const { slots } = this.#event;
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
