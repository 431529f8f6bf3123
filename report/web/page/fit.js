// Fits a name into little room, on the page and in the SVG flame graph.

/**
 * The longest form of a name that fits, or else as much of the function's own name as does.
 * @param {string[]} forms The name and its shorter forms, as report/web/name_forms.c makes them.
 * @param {number} room
 * @param {(text: string) => number} measure Gives a width in the unit of `room`.
 */
export function fitName(forms, room, measure) {
	// No letter is narrower than this, which spares measuring all of a huge name.
	const most = Math.floor(room / measure("i"));
	const whole = forms.find((form) => form.length <= most && measure(form) <= room);
	if (whole !== undefined) return whole;

	const own = forms[forms.length - 1].replace(/^\.\.(::|[./])/, "");
	for (let length = Math.min(own.length, most); ;) {
		const shown = length < own.length ? `${own.slice(0, length).replace(/[\ud800-\udbff]$/, "")}\u2026` : own;
		const needed = measure(shown);
		if (needed <= room || length <= 1) return shown;
		length = Math.min(length - 1, Math.ceil((length * room) / needed));
	}
}
