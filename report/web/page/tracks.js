// Tracks over time: a flame chart of function calls, the states of threads and CPUs, and counters.

import { findItems, LABEL_INDEX, lastBefore, layOutBands } from "./bands.js";
import { Cut } from "./data.js";
import { find, onKeys, part } from "./dom.js";
import { clamp, formatCount, formatCounted, formatExactTime, formatInstant, formatTime } from "./format.js";
import { searchFor } from "./search.js";
import { adjust, choose, numbersIn } from "./state.js";
import { AXIS_HEIGHT, Surface } from "./surface.js";
import { announce } from "./tooltip.js";
/** @import { Band, BandItem } from "./bands.js" */
/** @import { Clock, Lane, Track, Tracks } from "./data.js" */
/** @import { Found } from "./search.js" */
/** @import { State } from "./state.js" */
/** @import { Point } from "./surface.js" */

const TRACK_LABEL = 200;
const SHORTEST_WINDOW = 20;
const NARROWEST_FOUND_SPAN = 40;
const ZOOM_STEP = 1.6;
const WHEEL_STEP = 100;

export class TrackChart {
	/** @type {boolean[] | undefined} By string. */
	#matched;
	/** @type {BandItem} */
	#cursor = { index: 0 };
	#from = 0;
	#to = 1;
	#search = "";
	/** @type {Found} */
	#found = { count: 0, show() {} };
	/** @type {number[]} The time of the row of a table that led here. */
	#mark = [];
	#track = "";
	#tracks;
	#clock;
	#bands;
	/** @type {Surface} */
	#surface;

	/**
	 * @param {HTMLElement} element
	 * @param {Tracks} tracks
	 * @param {Clock} clock
	 */
	constructor(element, tracks, clock) {
		const { bands, height } = layOutBands(tracks);
		this.#tracks = tracks;
		this.#clock = clock;
		this.#bands = bands;
		this.#surface = new Surface(element, () => this.#paint(), (point) => this.#describe(this.#itemAt(point)));
		this.#surface.setContentHeight(height);
		this.#bindPointer(element);
		offerGroups(element, bands);
		onKeys(element, {
			ArrowUp: () => this.#stepBand(-1),
			ArrowDown: () => this.#stepBand(1),
			ArrowLeft: () => this.#moveCursor(this.#cursor.band, this.#cursor.index - 1),
			ArrowRight: () => this.#moveCursor(this.#cursor.band, Math.max(0, this.#cursor.index + 1)),
			Enter: () => this.#zoomToSpan(this.#cursor),
			w: () => this.#zoom(1 / ZOOM_STEP),
			s: () => this.#zoom(ZOOM_STEP),
			a: () => this.#pan(-(this.#to - this.#from) / 5),
			d: () => this.#pan((this.#to - this.#from) / 5),
		});
		part("zoom-in").addEventListener("click", () => this.#zoom(1 / ZOOM_STEP));
		part("zoom-out").addEventListener("click", () => this.#zoom(ZOOM_STEP));
		part("zoom-all").addEventListener("click", () => choose({ window: "", mark: "", track: "" }));
	}

	/** @param {Readonly<State>} state */
	update(state) {
		const mark = numbersIn(state.mark);
		const margin = mark[1] - mark[0] || this.#clock.length / 20;
		const [from = 0, to = this.#clock.length] = state.window || mark.length < 2 ? numbersIn(state.window) : [mark[0] - margin, mark[1] + margin];
		[this.#from, this.#to] = this.#fit(from, to);
		if (state.track !== this.#track || String(mark) !== String(this.#mark)) this.#setMark(mark, state.track);
		if (state.search !== this.#search) this.#setSearch(state.search);
		part("window").hidden = this.#clock.onlyOrder;
		part("window").textContent = `${formatTime(this.#to - this.#from)} of ${formatTime(this.#clock.length)}`
			+ `, from ${formatInstant(this.#clock, this.#from, Math.min(1000, (this.#to - this.#from) / 100))}`;
		this.#surface.redraw();
	}

	describeMatches() {
		return formatCounted(this.#found.count, "match", "matches");
	}

	findMatches() {
		return this.#found;
	}

	/**
	 * Of a thread's tracks, its states come last.
	 * @param {number[]} mark
	 * @param {string} track
	 */
	#setMark(mark, track) {
		const band = this.#bands.findLast((candidate) => candidate.track && track && candidate.label === track);
		const index = lastBefore(bandTimes(band), mark[0]);
		this.#mark = mark;
		this.#track = track;
		if (!band) return;
		this.#moveCursor(band, bandTimes(band)[index] === mark[0] ? index : LABEL_INDEX);
		this.#surface.showCursor();
	}

	/** @param {string} search */
	#setSearch(search) {
		const test = searchFor(search);
		this.#search = search;
		this.#matched = test && this.#tracks.strings.map(test);
		const items = this.#matched ? findItems(this.#bands, this.#matched) : [];
		this.#found = { count: items.length, show: (i) => this.#goTo(items[i]) };
	}

	/**
	 * Zooms only if the span is out of sight or too narrow to read.
	 * @param {BandItem} item
	 */
	#goTo({ band, index }) {
		const [start, length] = [band?.lane?.start[index], band?.lane?.length[index] ?? 0];
		if (start !== undefined && (start < this.#from || start + length > this.#to || length * this.#scale < NARROWEST_FOUND_SPAN))
			adjust({ window: this.#fit(start - 2 * length, start + 3 * length).join("-") });
		this.#moveCursor(band, index);
		this.#surface.showCursor();
	}

	/** Where the labels end and the time begins. */
	get #left() {
		return this.#surface.labelWidth(TRACK_LABEL, 0.4);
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
		return (this.#surface.width - this.#left) / (this.#to - this.#from);
	}

	/** @param {number} x */
	#timeAt(x) {
		return this.#from + (x - this.#left) / this.#scale;
	}

	/** @param {number} time */
	#timeX(time) {
		return clamp(this.#left + (time - this.#from) * this.#scale, this.#left, this.#surface.width);
	}

	/**
	 * The nearest window that lies within the trace.
	 * @param {number} from
	 * @param {number} to
	 */
	#fit(from, to) {
		const length = Math.round(Math.max(SHORTEST_WINDOW, Math.min(to - from, this.#clock.length)));
		const start = Math.round(clamp(from, 0, this.#clock.length - length));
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

	/** @param {BandItem} item */
	#zoomToSpan({ band, index }) {
		if (!band?.lane || index < 0) return;
		const [start, length] = [band.lane.start[index], band.lane.length[index]];
		this.#moveCursor(band, index);
		choose({ window: this.#fit(start - length / 20, start + length + length / 20).join("-") });
	}

	/** @param {Point} point */
	#itemAt({ x, y }) {
		const band = this.#bands.find(({ top, height }) => y >= top && y < top + height);
		const index = lastBefore(bandTimes(band), this.#timeAt(x + 1));
		const lane = band?.lane;
		const missed = x < this.#left || index < 0 || (lane && lane.start[index] + lane.length[index] < this.#timeAt(x - 1));
		return { band: missed ? undefined : band, index };
	}

	/** @param {BandItem} item */
	#describe({ band, index }) {
		const { strings } = this.#tracks;
		if (!band?.track) return undefined;
		const { lane, track } = band;
		if (index === LABEL_INDEX) return [band.label, strings[track.group]];
		if (!lane) {
			const { time, value } = track.points;
			return [band.label, `${formatCount(value[index])} ${strings[track.unit]}`, `from ${formatInstant(this.#clock, time[index])}`];
		}
		const [duration, timestamp] = [lane.durationExcess[index], lane.timestampExcess[index]];
		const figures = [
			duration === null ? "" : formatExactTime(lane.length[index] + duration),
			timestamp === null ? "" : `from ${formatInstant(this.#clock, lane.start[index] + timestamp)}`,
		];
		return [strings[lane.name[index]], figures.join(" ").trim(), strings[lane.detail[index]], strings[track.name]];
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
		if (!band || (start === undefined && index !== LABEL_INDEX)) return;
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
			if (track && label && this.#matched?.[track.name]) surface.fill(palette.match, 0, top, this.#left - 2, 18);
			surface.write(track ? palette.text : palette.accent, label, 7, top + (track ? 9 : 13), track ? this.#left - 7 : surface.width);
		}
		for (const time of this.#mark)
			if (time >= this.#from && time <= this.#to) surface.fill(palette.accent, this.#timeX(time) - 0.5, 0, 1, surface.bottom);
		this.#paintCursor();
		if (!this.#clock.onlyOrder) surface.drawAxis(this.#clock, this.#left, this.#from, this.#to);
	}

	#paintCursor() {
		const { band, index } = this.#cursor;
		if (!band || !this.#surface.showsCursor) return;
		const start = bandTimes(band)[index];
		const [left, right] = index === LABEL_INDEX ? [1, this.#left - 3]
			: [start, start + (band.lane?.length[index] ?? 0)].map((time) => this.#timeX(time));
		this.#surface.outline(this.#surface.palette.text, left - 1, band.top, right - left + 2, band.height);
	}

	/**
	 * Draws at most one span in each pixel, so the cost follows the width and not the trace.
	 * @param {Band} band
	 * @param {Lane} lane
	 */
	#paintLane({ top, height, track }, { start, length, name, tone, cut }) {
		const surface = this.#surface;
		const matched = track && this.#matched?.[track.name] ? undefined : this.#matched;
		for (let i = Math.max(0, lastBefore(start, this.#from)); i < start.length && start[i] < this.#to;) {
			const left = this.#timeX(start[i]);
			const width = this.#timeX(start[i] + length[i]) - left;
			const text = this.#tracks.strings[name[i]];
			if (start[i] + length[i] >= this.#from) {
				const faded = matched?.[name[i]] === false;
				surface.context.globalAlpha = faded ? 0.25 : 1;
				surface.fill(surface.palette.ofSpan(tone[i], text), left, top, width > 4 ? width - 1 : Math.max(1, width), height - 1);
				surface.context.globalAlpha = faded ? 0.65 : 1;
				surface.write(surface.palette.text, text, left, top + height / 2 - 0.5, width);
				if (cut[i] & Cut.start) this.#paintCutEdge(left, top, height);
				if (cut[i] & Cut.end) this.#paintCutEdge(left + width - 3, top, height);
			}
			i = Math.max(i + 1, lastBefore(start, this.#timeAt(left + 1)));
		}
		surface.context.globalAlpha = 1;
	}

	/**
	 * @param {number} x
	 * @param {number} top
	 * @param {number} height
	 */
	#paintCutEdge(x, top, height) {
		for (let y = top; y < top + height - 2; y += 5) this.#surface.fill(this.#surface.palette.text, x, y, 2, 3);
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

		surface.fill(surface.palette.line, this.#left, top + height - 2, surface.width, 1);
		surface.context.globalAlpha = 0.75;
		for (let x = this.#left; x < surface.width; x++) {
			const end = this.#timeAt(x + 1);
			let [low, high] = [Math.min(0, value[i] ?? 0), Math.max(0, value[i] ?? 0)];
			for (; time[i + 1] < end; i++) [low, high] = [Math.min(low, value[i + 1]), Math.max(high, value[i + 1])];
			surface.fill(surface.palette.accent, x, valueY(high), 1, valueY(low) - valueY(high));
		}
		surface.context.globalAlpha = 1;
		surface.write(surface.palette.faint, `up to ${formatCount(most)} ${this.#tracks.strings[unit]}`, 7, top + 26, this.#left - 7);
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
