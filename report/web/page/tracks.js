// Tracks over time: a flame chart of function calls, the states of threads and CPUs, and counters.

import { lastBefore, layOutBands } from "./bands.js";
import { find, onKeys, part } from "./dom.js";
import { clamp, formatCount, formatTime } from "./format.js";
import { matcher } from "./match.js";
import { adjust, choose, numbersIn } from "./state.js";
import { AXIS_HEIGHT, Surface } from "./surface.js";
import { announce } from "./tooltip.js";
/** @import { Band } from "./bands.js" */
/** @import { Lane, Track, Tracks } from "./data.js" */
/** @import { State } from "./state.js" */
/** @import { Point } from "./surface.js" */

const TRACK_LABEL = 200;
const SHORTEST_WINDOW = 20;
const ZOOM_STEP = 1.6;
const WHEEL_STEP = 100;

export class TrackChart {
	/** @type {boolean[] | undefined} By string. */
	#matched;
	/** @type {{band?: Band, index: number}} */
	#cursor = { index: 0 };
	#from = 0;
	#to = 1;
	#search = "";
	#tracks;
	#bands;
	/** @type {Surface} */
	#surface;

	/**
	 * @param {HTMLElement} element
	 * @param {Tracks} tracks
	 */
	constructor(element, tracks) {
		const { bands, height } = layOutBands(tracks);
		this.#tracks = tracks;
		this.#bands = bands;
		this.#surface = new Surface(element, () => this.#paint(), (point) => this.#describe(this.#itemAt(point)));
		this.#surface.setContentHeight(height);
		this.#bindPointer(element);
		offerGroups(element, bands);
		onKeys(element, {
			ArrowUp: () => this.#stepBand(-1),
			ArrowDown: () => this.#stepBand(1),
			ArrowLeft: () => this.#moveCursor(this.#cursor.band, this.#cursor.index - 1),
			ArrowRight: () => this.#moveCursor(this.#cursor.band, this.#cursor.index + 1),
			Enter: () => this.#zoomToSpan(this.#cursor),
			w: () => this.#zoom(1 / ZOOM_STEP),
			s: () => this.#zoom(ZOOM_STEP),
			a: () => this.#pan(-(this.#to - this.#from) / 5),
			d: () => this.#pan((this.#to - this.#from) / 5),
		});
		part("zoom-in").addEventListener("click", () => this.#zoom(1 / ZOOM_STEP));
		part("zoom-out").addEventListener("click", () => this.#zoom(ZOOM_STEP));
		part("zoom-all").addEventListener("click", () => choose({ window: "" }));
	}

	/** @param {Readonly<State>} state */
	update(state) {
		const [from = 0, to = this.#tracks.length] = numbersIn(state.window);
		[this.#from, this.#to] = this.#fit(from, to);
		if (state.search !== this.#search) this.#matched = state.search ? this.#tracks.strings.map(matcher(state.search)) : undefined;
		this.#search = state.search;
		part("window").textContent = `${formatTime(this.#to - this.#from)} of ${formatTime(this.#tracks.length)}`
			+ `, which starts at ${this.#tracks.origin.toFixed(6)} s`;
		this.#surface.redraw();
	}

	/** @param {HTMLElement} element */
	#bindPointer(element) {
		/** @type {number | undefined} */
		let grabbed;
		this.#surface.onDrag((from, to, done) => {
			grabbed ??= this.#timeAt(from.x);
			this.#pan(grabbed - this.#timeAt(to.x));
			if (done) grabbed = undefined;
		}, (point) => this.#zoomToSpan(this.#itemAt(point)));
		element.addEventListener("wheel", (event) => {
			if (event.ctrlKey || event.metaKey)
				this.#zoom(ZOOM_STEP ** (event.deltaY / WHEEL_STEP), this.#timeAt(this.#surface.point(event).x));
			else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.#pan(event.deltaX / this.#scale);
			else return;
			event.preventDefault();
		}, { passive: false });
	}

	/** Pixels for each ns. */
	get #scale() {
		return (this.#surface.width - TRACK_LABEL) / (this.#to - this.#from);
	}

	/** @param {number} x */
	#timeAt(x) {
		return this.#from + (x - TRACK_LABEL) / this.#scale;
	}

	/** @param {number} time */
	#timeX(time) {
		return clamp(TRACK_LABEL + (time - this.#from) * this.#scale, TRACK_LABEL, this.#surface.width);
	}

	/**
	 * The nearest window that lies within the trace.
	 * @param {number} from
	 * @param {number} to
	 */
	#fit(from, to) {
		const length = Math.round(Math.max(SHORTEST_WINDOW, Math.min(to - from, this.#tracks.length)));
		const start = Math.round(clamp(from, 0, this.#tracks.length - length));
		return [start, start + length];
	}

	/** @param {number} time */
	#pan(time) {
		adjust({ window: this.#fit(this.#from + time, this.#to + time).join("-") });
	}

	/**
	 * @param {number} factor
	 * @param {number} fixed The time that stays where it is.
	 */
	#zoom(factor, fixed = (this.#from + this.#to) / 2) {
		adjust({ window: this.#fit(fixed - (fixed - this.#from) * factor, fixed + (this.#to - fixed) * factor).join("-") });
	}

	/** @param {{band?: Band, index: number}} item */
	#zoomToSpan({ band, index }) {
		if (!band?.lane) return;
		const [start, length] = [band.lane.start[index], band.lane.length[index]];
		this.#moveCursor(band, index);
		choose({ window: this.#fit(start - length / 20, start + length + length / 20).join("-") });
	}

	/** @param {Point} point */
	#itemAt({ x, y }) {
		const band = this.#bands.find(({ top, height }) => y >= top && y < top + height);
		const index = lastBefore(bandTimes(band), this.#timeAt(x + 1));
		const lane = band?.lane;
		const missed = x < TRACK_LABEL || index < 0 || (lane && lane.start[index] + lane.length[index] < this.#timeAt(x - 1));
		return { band: missed ? undefined : band, index };
	}

	/** @param {{band?: Band, index: number}} item */
	#describe({ band, index }) {
		const { strings } = this.#tracks;
		if (!band?.track) return undefined;
		const { lane, track } = band;
		const start = formatTime(bandTimes(band)[index], (this.#to - this.#from) / 1000);
		if (!lane) return [band.label, `${formatCount(track.points.value[index])} ${strings[track.unit]}`, `from ${start}`];
		return [strings[lane.name[index]], `${formatTime(lane.length[index])} from ${start}`, strings[lane.detail[index]], strings[track.name]];
	}

	/** @param {number} step */
	#stepBand(step) {
		const { band, index } = this.#cursor;
		const filled = this.#bands.filter((candidate) => bandTimes(candidate).length);
		const next = filled[band ? filled.indexOf(band) + step : 0];
		const time = Math.max(this.#from, bandTimes(band)[index] ?? 0);
		const before = lastBefore(bandTimes(next), time);
		const ended = next?.lane && next.lane.start[before] + next.lane.length[before] <= time;
		this.#moveCursor(next, clamp(before + Number(Boolean(ended)), 0, bandTimes(next).length - 1));
	}

	/**
	 * @param {Band | undefined} band
	 * @param {number} index
	 */
	#moveCursor(band, index) {
		const start = bandTimes(band)[index];
		if (!band || start === undefined) return;
		this.#cursor = { band, index };
		if (start > this.#to || start + (band.lane?.length[index] ?? 0) < this.#from) this.#pan(start - (this.#from + this.#to) / 2);
		this.#surface.reveal(band.top - AXIS_HEIGHT, band.top + band.height);
		announce(this.#describe(this.#cursor) ?? []);
	}

	#paint() {
		const surface = this.#surface;
		const { palette } = surface;
		for (const band of this.#bands) {
			const { top, height, label, track, lane } = band;
			if (top + height < surface.top || top > surface.bottom) continue;
			if (!track) surface.fill(palette.wash, 0, top + 2, surface.width, height - 6);
			else if (lane) this.#paintLane(band, lane);
			else this.#paintGraph(band, track);
			surface.write(track ? palette.text : palette.accent, label, 7, top + (track ? 9 : 13), track ? TRACK_LABEL - 7 : surface.width);
		}
		this.#paintCursor();
		surface.drawAxis(TRACK_LABEL, this.#from, this.#to);
	}

	#paintCursor() {
		const { band, index } = this.#cursor;
		if (!band || !this.#surface.hasKeyboard) return;
		const start = bandTimes(band)[index];
		const [left, right] = [start, start + (band.lane?.length[index] ?? 0)].map((time) => this.#timeX(time));
		this.#surface.outline(this.#surface.palette.text, left - 1, band.top, right - left + 2, band.height);
	}

	/**
	 * Draws at most one span in each pixel, so the cost follows the width and not the trace.
	 * @param {Band} band
	 * @param {Lane} lane
	 */
	#paintLane({ top, height }, { start, length, name, tone }) {
		const surface = this.#surface;
		for (let i = Math.max(0, lastBefore(start, this.#from)); i < start.length && start[i] < this.#to;) {
			const left = this.#timeX(start[i]);
			const width = this.#timeX(start[i] + length[i]) - left;
			const text = this.#tracks.strings[name[i]];
			if (start[i] + length[i] >= this.#from) {
				surface.context.globalAlpha = this.#matched?.[name[i]] === false ? 0.25 : 1;
				surface.fill(surface.palette.ofSpan(tone[i], text), left, top, width > 4 ? width - 1 : Math.max(1, width), height - 1);
				surface.write(surface.palette.text, text, left, top + height / 2 - 0.5, width);
			}
			i = Math.max(i + 1, lastBefore(start, this.#timeAt(left + 1)));
		}
		surface.context.globalAlpha = 1;
	}

	/**
	 * Each pixel shows the range of the values within it, so that no peak is lost.
	 * @param {Band} band
	 * @param {Track} track
	 */
	#paintGraph({ top, height, least = 0, most = 0 }, { points: { time, value }, unit }) {
		const surface = this.#surface;
		const valueY = (/** @type {number} */ level) => top + (height - 2) * ((most - level) / (most - least || 1));
		let i = lastBefore(time, this.#from);

		surface.fill(surface.palette.line, TRACK_LABEL, top + height - 2, surface.width, 1);
		surface.context.globalAlpha = 0.75;
		for (let x = TRACK_LABEL; x < surface.width; x++) {
			const end = this.#timeAt(x + 1);
			let [low, high] = [Math.min(0, value[i] ?? 0), Math.max(0, value[i] ?? 0)];
			for (; time[i + 1] < end; i++) [low, high] = [Math.min(low, value[i + 1]), Math.max(high, value[i + 1])];
			surface.fill(surface.palette.accent, x, valueY(high), 1, valueY(low) - valueY(high));
		}
		surface.context.globalAlpha = 1;
		surface.write(surface.palette.faint, `up to ${formatCount(most)} ${this.#tracks.strings[unit]}`, 7, top + 26, TRACK_LABEL - 7);
	}
}

/**
 * When each of a band's spans or points begins.
 * @param {Band | undefined} band
 */
function bandTimes(band) {
	return band?.lane?.start ?? band?.track?.points.time ?? [];
}

/**
 * @param {HTMLElement} chart
 * @param {Band[]} bands
 */
function offerGroups(chart, bands) {
	const picker = find("groups", HTMLSelectElement);
	const headings = bands.filter((band) => !band.track);
	picker.append(...headings.map(({ label }) => new Option(label)));
	picker.hidden = headings.length < 2;
	picker.addEventListener("change", () => (chart.scrollTop = headings[picker.selectedIndex].top - AXIS_HEIGHT));
}
