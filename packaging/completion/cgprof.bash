# Bash completion for cgprof, cgrec, cgreport and cgprobe. The options come from --help, so they
# are always those of the installed version. The functions share $program, an array of the words
# that run it, and $role, the name of the program that does its work.

# _cgprof_options: one "OPTION TAKES-A-VALUE" line for each spelling.
_cgprof_options() {
	"${program[@]}" --help 2>/dev/null | awk '/^(  -[A-Za-z]|      --[a-z])/ {
		sub(/^ +/, ""); sub(/  .*/, ""); sub(/, /, " ")
		for (i = 1; i <= NF && $i ~ /^-/; i++) ;
		takes = i <= NF && $i !~ /^\[/
		while (--i) { sub(/\[.*/, "", $i); print $i, takes }
	}'
}

# _cgprof_values OPTION: its values, where they are a known list.
_cgprof_values() {
	case "$role $1" in
	'cgrec -e' | 'cgrec --event') "${lister[@]}" 2>/dev/null | awk '{ print $1 }' ;;
	'cgrec -p' | 'cgrec --pid') (cd /proc && echo [0-9]*) ;;
	'cgrec --call-graph' | 'cgrec --sampler' | 'cgrec --trace' | 'cgreport -s' | 'cgreport --sort' | \
		'cgreport --format' | 'cgreport --analysis' | 'cgreport --unwinder' | 'cgreport --cache')
		# The answer to an impossible value lists the possible ones.
		"${program[@]}" "$1" '?' -- /dev/null 2>&1 | sed -n 's/.*he choices are //p' | tr -d ,
		;;
	esac
}

# _cgprof_words CURRENT WORD...: the completions of CURRENT after these words. Fails with 1
# where a file is wanted, 2 for the command that cgrec runs, and 3 for that command's arguments.
_cgprof_words() {
	local current=$1 options word waiting='' in_command=false
	shift
	options=$'\n'$(_cgprof_options)$'\n'
	for word; do
		if $in_command; then
			return 3
		elif [[ $word == = && -n $waiting ]]; then
			continue
		elif [[ -n $waiting ]]; then
			waiting=''
		elif [[ $options == *$'\n'"$word 1"$'\n'* ]]; then
			waiting=$word
		elif [[ $word == -- ]]; then
			in_command=true
		elif [[ $word != -* && $role == cgrec ]]; then
			return 3
		fi
	done
	if [[ -n $waiting ]]; then
		_cgprof_values "$waiting" | grep .
	elif [[ $current == -* ]] && ! $in_command; then
		awk 'NF { print $1 }' <<<"$options"
	elif [[ $role == cgrec ]]; then
		return 2
	else
		return 1
	fi
}

_cgprof() {
	local words current=${2#=} program=("$1") role=${1##*/} lister=("$1" --list-events)
	COMPREPLY=()
	if [[ $role == cgprof ]]; then
		program+=("${COMP_WORDS[1]}") lister=("$1" list)
		case ${COMP_WORDS[1]} in
		record | stat | top) role=cgrec ;;
		report | script) role=cgreport ;;
		esac
	fi
	if ((COMP_CWORD < ${#program[@]})) || [[ ${program[1]:-} == help ]]; then
		words=$("$1" --help | awk '/^  [a-z]/ { print $1 }')
	else
		words=$(_cgprof_words "$current" "${COMP_WORDS[@]:${#program[@]}:COMP_CWORD-${#program[@]}}")
	fi
	case $? in
	# An event's name comes from the kernel, so it is filtered as text and never expanded.
	0) mapfile -t COMPREPLY < <(tr ' ' '\n' <<<"$words" | PREFIX=$current awk '
		NF && substr($0, 1, length(ENVIRON["PREFIX"])) == ENVIRON["PREFIX"]') ;;
	2) [[ $current == */* ]] || mapfile -t COMPREPLY < <(compgen -c -- "$current") ;;
	esac
}

complete -o default -F _cgprof cgprof cgrec cgreport cgprobe
