// The box that follows the pointer, and its twin for the keyboard: a line that is also read aloud.

import { clamp } from "./format.js";
import { make, part } from "./dom.js";

const TOOLTIP_GAP = 14;

/**
 * @param {MouseEvent} event
 * @param {string[] | undefined} lines The first is the title.
 */
export function showTooltip({ clientX, clientY }, lines) {
	const tooltip = part("tooltip");
	tooltip.hidden = !lines;
	if (!lines) return;
	tooltip.replaceChildren(...lines.filter(Boolean).map((line) => make("div", "", line)));
	const { offsetWidth, offsetHeight } = tooltip;
	const fitsBelow = clientY + TOOLTIP_GAP + offsetHeight < innerHeight;
	const x = clamp(clientX + TOOLTIP_GAP, 0, innerWidth - offsetWidth - TOOLTIP_GAP);
	const y = fitsBelow ? clientY + TOOLTIP_GAP : clientY - TOOLTIP_GAP - offsetHeight;
	tooltip.style.translate = `${x}px ${y}px`;
}

/** @param {string[]} lines */
export function announce(lines) {
	part("status").textContent = lines.filter(Boolean).join(" \u00b7 ");
}
