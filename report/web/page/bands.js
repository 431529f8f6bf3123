// Lays tracks out as horizontal bands: a group's heading, a lane of spans, or a counter's graph.

import { AXIS_HEIGHT } from "./surface.js";
/** @import { Lane, Track, Tracks } from "./data.js" */

const HEADING_HEIGHT = 28;
const LANE_HEIGHT = 19;
const GRAPH_HEIGHT = 44;
const TRACK_GAP = 5;

/**
 * @typedef {object} Band
 * @property {number} top
 * @property {number} height
 * @property {string} label Empty for the inner lanes of a track.
 * @property {Track} [track] A heading has none.
 * @property {Lane} [lane]
 * @property {number} [least] The range of a counter, which includes 0.
 * @property {number} [most]
 *
 * @typedef {{band?: Band, index: number}} BandItem A span, a point, or the band's label.
 */

export const LABEL_INDEX = -2;

/** @param {Tracks} tracks */
export function layOutBands({ strings, list }) {
	/** @type {Band[]} */
	const bands = [];
	let top = AXIS_HEIGHT;
	const add = (/** @type {Omit<Band, "top">} */ band) => {
		bands.push({ top, ...band });
		top += band.height;
	};

	for (const group of new Set(list.map((track) => track.group))) {
		add({ height: HEADING_HEIGHT, label: strings[group] });
		for (const track of list.filter((member) => member.group === group)) {
			const { value } = track.points;
			const label = strings[track.name];
			track.lanes.forEach((lane, depth) => add({ height: LANE_HEIGHT, label: depth ? "" : label, track, lane }));
			if (value.length) {
				const [least, most] = [Math.min, Math.max].map((pick) => value.reduce((a, b) => pick(a, b), 0));
				add({ height: GRAPH_HEIGHT, label, track, least, most });
			}
			top += TRACK_GAP;
		}
	}
	return { bands, height: top };
}

/**
 * The tracks that have a matched name, and then the spans that have one, in order of time.
 * @param {Band[]} bands
 * @param {boolean[]} matched By string.
 * @returns {BandItem[]}
 */
export function findItems(bands, matched) {
	const labels = bands.filter(({ track, label }) => track && label && matched[track.name]);
	/** @type {{band: Band, index: number, start: number}[]} */
	const spans = [];
	for (const band of bands) {
		const { name = [], start = [] } = band.lane ?? {};
		name.forEach((id, index) => matched[id] && spans.push({ band, index, start: start[index] }));
	}
	return [...labels.map((band) => ({ band, index: LABEL_INDEX })), ...spans.sort((a, b) => a.start - b.start)];
}

/**
 * The index of the last of these rising times that is not after `time`, or -1.
 * @param {number[]} times
 * @param {number} time
 */
export function lastBefore(times, time) {
	let [low, high] = [0, times.length];
	while (low < high) {
		const middle = (low + high) >>> 1;
		if (times[middle] <= time) low = middle + 1;
		else high = middle;
	}
	return low - 1;
}
