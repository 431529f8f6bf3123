// The heap and the resident memory over time. Dragging over a time shows what grew in it.

import { onKeys } from "./dom.js";
import { clamp, formatBytes, formatInstant } from "./format.js";
import { choose } from "./state.js";
import { AXIS_HEIGHT, Surface } from "./surface.js";
/** @import { Clock, Heap, Profile } from "./data.js" */
/** @import { Selection } from "./selection.js" */
/** @import { Point } from "./surface.js" */

const HEAP_HEIGHT = 104;
const HEAP_LABEL = 230;
const HEAP_KEY_STEPS = 20;

/**
 * Replaces the events of what grew and what shrank with one whose weights have signs.
 * @param {Profile} profile
 * @returns {number} Its index, or -1 if nothing grew.
 */
function joinGrowth(profile) {
	const [grown, shrunk] = ["heap-grown", "heap-shrunk"].map((name) => profile.events.find((event) => event.name === name));
	const others = profile.events.filter((event) => event !== grown && event !== shrunk);
	if (!grown) return -1;

	const { thread, node, slot = [], weight } = grown.entries;
	const less = shrunk?.entries ?? { thread: [], node: [], weight: [] };
	const entries = {
		thread: thread.concat(less.thread),
		node: node.concat(less.node),
		slot: slot.concat(less.slot ?? []),
		weight: weight.concat(less.weight.map((bytes) => -bytes)),
	};
	const header = ["How much more each stack held at the end of the chosen time than at its start"];
	profile.events = [...others, { ...grown, name: "heap-growth", quality: "heap-growth", header, passed: 1, entries, isGrowth: true }];
	return others.length;
}

export class HeapChart {
	#clock;
	#heap;
	#growth;
	#highest;
	/** @type {Surface} */
	#surface;
	#chosen = { from: 0, to: Infinity };

	/**
	 * @param {HTMLElement} element
	 * @param {Profile} profile
	 * @param {Clock} clock
	 * @param {Heap} heap
	 */
	constructor(element, profile, clock, heap) {
		this.#clock = clock;
		this.#heap = heap;
		this.#growth = joinGrowth(profile);
		this.#highest = Math.max(1, ...heap.held, ...heap.resident);
		this.#surface = new Surface(element, () => this.#paint(), (point) => this.#describe(point));
		this.#surface.setContentHeight(HEAP_HEIGHT);
		this.#surface.onDrag((from, to, done) => this.#drag(from, to, done), () => choose({ time: "" }));
		onKeys(element, { ArrowLeft: () => this.#step(-1), ArrowRight: () => this.#step(1) });
	}

	/** @param {Selection} selection */
	update({ event, filter }) {
		this.#chosen = filter;
		this.#surface.element.hidden = event.unit !== "bytes";
		this.#surface.redraw();
	}

	get #left() {
		return this.#surface.labelWidth(HEAP_LABEL, 0.5);
	}

	/** @param {number} time */
	#x(time) {
		const { slots, slotLength } = this.#clock;
		return this.#left + (this.#surface.width - this.#left) * Math.min(1, time / (slots * slotLength));
	}

	/** @param {number} x */
	#slotAt(x) {
		return Math.round(this.#clock.slots * clamp((x - this.#left) / (this.#surface.width - this.#left), 0, 1));
	}

	/** @param {number[]} levels */
	#trace(levels) {
		const { context } = this.#surface;
		const { start, step } = this.#heap;
		const floor = HEAP_HEIGHT - 4;
		context.beginPath();
		context.moveTo(this.#x(start), floor);
		levels.forEach((bytes, i) => {
			const y = floor - (floor - AXIS_HEIGHT - 4) * bytes / this.#highest;
			context.lineTo(this.#x(start + i * step), y);
			context.lineTo(this.#x(start + (i + 1) * step), y);
		});
		context.lineTo(this.#x(start + levels.length * step), floor);
	}

	#paint() {
		const surface = this.#surface;
		const { context, palette } = surface;
		const { held, resident } = this.#heap;
		const { slots, slotLength } = this.#clock;

		surface.drawAxis(this.#clock, this.#left, 0, slots * slotLength);
		surface.write(palette.faint, "Memory", 7, AXIS_HEIGHT / 2, this.#left);
		surface.write(palette.accent, `\u25a0 Heap, up to ${formatBytes(Math.max(...held))}`, 7, AXIS_HEIGHT + 16, this.#left);
		surface.write(palette.text, `\u2500 Resident, up to ${formatBytes(Math.max(...resident))}`, 7, AXIS_HEIGHT + 38, this.#left);
		surface.write(palette.faint, "Drag to see what grew", 7, AXIS_HEIGHT + 64, this.#left);
		this.#trace(held);
		context.fillStyle = palette.accent;
		context.globalAlpha = 0.6;
		context.fill();
		context.globalAlpha = 1;
		this.#trace(resident);
		context.strokeStyle = palette.text;
		context.lineWidth = 1.5;
		context.stroke();
		if (this.#chosen.to !== Infinity)
			surface.shadeAround(this.#left, this.#x(this.#chosen.from * slotLength), this.#x(this.#chosen.to * slotLength));
	}

	/** @param {Point} point */
	#describe({ x }) {
		const { start, step, held, resident } = this.#heap;
		const time = this.#slotAt(x) * this.#clock.slotLength;
		const i = Math.floor((time - start) / step);
		this.#surface.element.style.cursor = x < this.#left ? "" : "col-resize";
		if (x < this.#left || !(i in held)) return undefined;
		return [`Heap ${formatBytes(held[i])}`, `Resident ${formatBytes(resident[i])}`, formatInstant(this.#clock, time, step)];
	}

	/**
	 * @param {number} from
	 * @param {number} to
	 */
	#choose(from, to) {
		if (this.#growth >= 0) choose({ event: String(this.#growth), time: `${from}-${to}` });
	}

	/**
	 * @param {Point} start
	 * @param {Point} end
	 * @param {boolean} done
	 */
	#drag(start, end, done) {
		const [from, to] = [this.#slotAt(start.x), this.#slotAt(end.x)].sort((a, b) => a - b);
		if (from === to) return;
		this.#chosen = { from, to };
		this.#surface.redraw();
		if (done) this.#choose(from, to);
	}

	/** @param {number} steps */
	#step(steps) {
		const { slots } = this.#clock;
		const { from, to } = this.#chosen;
		const length = to === Infinity ? Math.ceil(slots / HEAP_KEY_STEPS) : to - from;
		const start = to === Infinity ? 0 : clamp(from + steps * length, 0, slots - length);
		this.#choose(start, start + length);
	}
}
