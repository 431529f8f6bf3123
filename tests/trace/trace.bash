# What the tests of traces share.
# shellcheck disable=SC2034 # for the tests
ANALYSES=(threads cpus syscalls io memory)

# ask FILE ANALYSIS QUERY [OPTION]...: a jq query on an analysis. `named(NAME)` picks a command's row.
ask() {
	local json
	json=$(cgreport -q --analysis "$2" --format json "${@:4}" "$1") || return
	jq -cr 'def named($name): map(select(.comm == $name))[0]; '"$3" <<<"$json"
}

# summary FILE QUERY [OPTION]...
summary() { cgreport --summary --format json "${@:3}" "$1" | jq -cr "$2"; }

# assert_same_analyses FILE FILE [ANALYSIS]...
assert_same_analyses() {
	local analysis names=("${@:3}")
	((${#names[@]})) || names=("${ANALYSES[@]}")
	for analysis in "${names[@]}"; do
		# shellcheck disable=SC2086 # an analysis may come with options
		cgreport -q --format json --analysis $analysis "$1" >left.json || return
		# shellcheck disable=SC2086
		cgreport -q --format json --analysis $analysis "$2" >right.json || return
		cmp -s left.json right.json || fail "$analysis differs: $(diff left.json right.json | head)" || return
	done
}
