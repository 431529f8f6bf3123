# How many samples a recording holds, and how many cgrec said.

samples_in() { cgreport --summary --format json "$@" 2>/dev/null | jq .samples; }

# holds_samples LEAST FILE...
holds_samples() {
	local count
	count=$(samples_in "${@:2}")
	((${count:-0} >= $1))
}

# samples_said TEXT: the count in cgrec's last line.
samples_said() { grep -oE '[0-9,]+ samples' <<<"$1" | tail -n 1 | tr -dc 0-9; }
