// A canvas as large as its scrolling box, over content of any height. Only what shows is drawn.

import { Palette } from "./colors.js";
import { make } from "./dom.js";
import { fitName } from "./fit.js";
import { formatInstant } from "./format.js";
import { showTooltip } from "./tooltip.js";
/** @import { Clock } from "./data.js" */

export const AXIS_HEIGHT = 20;

const TEXT_PADDING = 5;
const NARROWEST_TEXT = 22;
const TICK_SPACING = 90;

/** @typedef {{x: number, y: number}} Point */

export class Surface {
	#canvas = make("canvas");
	#spacer = make("div");
	#frame = 0;
	#pointedOut = false;
	#paint;

	/**
	 * @param {HTMLElement} element
	 * @param {() => void} paint
	 * @param {(point: Point) => string[] | undefined} describe What the tooltip says.
	 */
	constructor(element, paint, describe) {
		this.element = element;
		this.#paint = paint;
		this.context = /** @type {CanvasRenderingContext2D} */ (this.#canvas.getContext("2d"));
		this.palette = new Palette();
		this.#spacer.append(this.#canvas);
		element.append(this.#spacer);
		new ResizeObserver(() => this.redraw()).observe(element);
		for (const type of ["scroll", "focus", "blur", "keyup"]) element.addEventListener(type, () => this.redraw());
		addEventListener("pointerdown", () => (this.#pointedOut = false));
		element.addEventListener("pointermove", (event) => showTooltip(event, describe(this.point(event))));
		element.addEventListener("pointerleave", (event) => showTooltip(event, undefined));
	}

	get width() {
		return this.element.clientWidth;
	}

	get top() {
		return this.element.scrollTop;
	}

	get bottom() {
		return this.top + this.element.clientHeight;
	}

	get showsCursor() {
		return this.#pointedOut || this.element.matches(":focus-visible");
	}

	/** Shows the cursor without the keyboard's focus, until the next click. */
	showCursor() {
		this.#pointedOut = true;
		this.redraw();
	}

	/**
	 * The room for labels beside a time axis, which is less on a narrow screen.
	 * @param {number} most
	 * @param {number} share Of the width.
	 */
	labelWidth(most, share) {
		return Math.min(most, Math.round(this.width * share));
	}

	/** @param {number} height */
	setContentHeight(height) {
		this.#spacer.style.height = `${height}px`;
	}

	/** @param {MouseEvent} event */
	point({ clientX, clientY }) {
		const { left, top } = this.element.getBoundingClientRect();
		return { x: clientX - left, y: clientY - top + this.top };
	}

	/**
	 * Scrolls as little as shows this part of the content.
	 * @param {number} top
	 * @param {number} bottom
	 */
	reveal(top, bottom) {
		this.element.scrollTop += Math.max(0, bottom - this.bottom);
		this.element.scrollTop += Math.min(0, top - this.top);
		this.redraw();
	}

	/**
	 * Follows the main button from its press to its release. A press that stays put is a click.
	 * @param {(from: Point, to: Point, done: boolean) => void} drag
	 * @param {(at: Point, event: MouseEvent) => void} click
	 */
	onDrag(drag, click) {
		/** @type {Point | undefined} */
		let from;
		let moved = false;
		this.#canvas.addEventListener("pointerdown", (event) => {
			if (event.button) return;
			from = this.point(event);
			moved = false;
			this.#canvas.setPointerCapture(event.pointerId);
		});
		this.#canvas.addEventListener("pointermove", (event) => {
			if (!from) return;
			moved ||= Math.abs(this.point(event).x - from.x) > 3;
			if (moved) drag(from, this.point(event), false);
		});
		this.#canvas.addEventListener("pointerup", (event) => {
			if (from && moved) drag(from, this.point(event), true);
			else if (from) click(from, event);
		});
		this.#canvas.addEventListener("lostpointercapture", () => (from = undefined));
	}

	redraw() {
		if (this.#frame) return;
		this.#frame = requestAnimationFrame(() => {
			this.#frame = 0;
			if (!this.width) return;
			const height = Math.min(this.element.clientHeight, this.#spacer.offsetHeight);
			this.#canvas.width = Math.round(this.width * devicePixelRatio);
			this.#canvas.height = Math.round(height * devicePixelRatio);
			this.#canvas.style.height = `${height}px`;
			this.palette = new Palette();
			this.context.scale(devicePixelRatio, devicePixelRatio);
			this.context.translate(0, -this.top);
			this.context.font = this.palette.font;
			this.context.textBaseline = "middle";
			this.#paint();
		});
	}

	/**
	 * @param {string} color
	 * @param {number} x
	 * @param {number} y
	 * @param {number} width
	 * @param {number} height
	 */
	fill(color, x, y, width, height) {
		this.context.fillStyle = color;
		this.context.fillRect(x, y, width, height);
	}

	/**
	 * @param {string} color
	 * @param {number} x
	 * @param {number} y
	 * @param {number} width
	 * @param {number} height
	 */
	outline(color, x, y, width, height) {
		this.context.strokeStyle = color;
		this.context.lineWidth = 2;
		this.context.strokeRect(x + 1, y + 1, Math.max(0, width - 2), height - 2);
	}

	/**
	 * Fades what lies outside a chosen time.
	 * @param {number} start Where the time axis begins.
	 * @param {number} left
	 * @param {number} right
	 */
	shadeAround(start, left, right) {
		this.context.globalAlpha = 0.7;
		this.fill(this.palette.panel, start, 0, left - start, this.bottom);
		this.fill(this.palette.panel, right, 0, this.width, this.bottom);
		this.context.globalAlpha = 1;
		for (const x of [left, right]) this.fill(this.palette.text, x - 0.5, 0, 1, this.bottom);
	}

	/**
	 * Writes as much of the text as fits the width.
	 * @param {string} color
	 * @param {string | string[]} text Or the forms of a name.
	 * @param {number} x
	 * @param {number} middle
	 * @param {number} width
	 */
	write(color, text, x, middle, width) {
		const room = width - 2 * TEXT_PADDING;
		if (room < NARROWEST_TEXT) return;
		this.context.fillStyle = color;
		this.context.fillText(fitName([text].flat(), room, (part) => this.context.measureText(part).width), x + TEXT_PADDING, middle + 0.5);
	}

	/**
	 * Draws a time axis that stays at the top, from `left` to the right edge.
	 * @param {Clock} clock
	 * @param {number} left
	 * @param {number} from
	 * @param {number} to
	 */
	drawAxis(clock, left, from, to) {
		const scale = (this.width - left) / (to - from);
		const longest = formatInstant(clock, to, TICK_SPACING / scale / 10);
		const least = Math.max(1, Math.max(TICK_SPACING, this.context.measureText(longest).width + 2 * TEXT_PADDING) / scale);
		const power = 10 ** Math.floor(Math.log10(least));
		const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
		// Ticks lie on round numbers of the clock that is shown.
		const offset = clock.origin ? ((clock.origin[0] % Math.max(1, step / 1e9)) * 1e9 + clock.origin[1]) % step : 0;

		this.fill(this.palette.panel, 0, this.top, this.width, AXIS_HEIGHT);
		for (let time = Math.ceil((from + offset) / step) * step - offset; time < to; time += step) {
			const x = Math.round(left + (time - from) * scale);
			const label = formatInstant(clock, time, step);
			this.fill(this.palette.line, x, this.top + 4, 1, AXIS_HEIGHT - 4);
			if (x + this.context.measureText(label).width + TEXT_PADDING < this.width)
				this.write(this.palette.faint, label, x, this.top + AXIS_HEIGHT / 2, this.width);
		}
	}
}
