# Bash completion for cgrec, cgreport and cgprobe. The options come from --help, so they are
# always those of the installed version.

# _cgprof_options PROGRAM: one "OPTION TAKES-A-VALUE" line for each spelling.
_cgprof_options() {
	"$1" --help 2>/dev/null | awk '/^(  -[A-Za-z]|      --[a-z])/ {
		sub(/^ +/, ""); sub(/  .*/, ""); sub(/, /, " ")
		for (i = 1; i <= NF && $i ~ /^-/; i++) ;
		takes = i <= NF && $i !~ /^\[/
		while (--i) { sub(/\[.*/, "", $i); print $i, takes }
	}'
}

# _cgprof_values PROGRAM OPTION: its values, where they are a known list.
_cgprof_values() {
	case ${1##*/}\ $2 in
	'cgrec -e' | 'cgrec --event') "$1" --list-events 2>/dev/null | awk '{ print $1 }' ;;
	'cgrec -p' | 'cgrec --pid') (cd /proc && echo [0-9]*) ;;
	'cgrec --call-graph' | 'cgrec --sampler' | 'cgrec --trace' | 'cgreport -s' | 'cgreport --sort' | \
		'cgreport --format' | 'cgreport --analysis' | 'cgreport --unwinder' | 'cgreport --cache')
		# The answer to an impossible value lists the possible ones.
		"$1" "$2" '?' -- /dev/null 2>&1 | sed -n 's/.*he choices are //p' | tr -d ,
		;;
	esac
}

# _cgprof_words PROGRAM CURRENT WORD...: the completions of CURRENT after these words. Fails with 1
# where a file is wanted, 2 for the command that cgrec runs, and 3 for that command's arguments.
_cgprof_words() {
	local program=$1 current=$2 options word waiting='' in_command=false
	shift 2
	options=$'\n'$(_cgprof_options "$program")$'\n'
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
		elif [[ $word != -* && $program == *cgrec ]]; then
			return 3
		fi
	done
	if [[ -n $waiting ]]; then
		_cgprof_values "$program" "$waiting" | grep .
	elif [[ $current == -* ]] && ! $in_command; then
		awk 'NF { print $1 }' <<<"$options"
	elif [[ $program == *cgrec ]]; then
		return 2
	else
		return 1
	fi
}

_cgprof() {
	local words current=${2#=}
	COMPREPLY=()
	words=$(_cgprof_words "$1" "$current" "${COMP_WORDS[@]:1:COMP_CWORD-1}")
	case $? in
	# An event's name comes from the kernel, so it is filtered as text and never expanded.
	0) mapfile -t COMPREPLY < <(tr ' ' '\n' <<<"$words" | PREFIX=$current awk '
		NF && substr($0, 1, length(ENVIRON["PREFIX"])) == ENVIRON["PREFIX"]') ;;
	2) [[ $current == */* ]] || mapfile -t COMPREPLY < <(compgen -c -- "$current") ;;
	esac
}

complete -o default -F _cgprof cgrec cgreport cgprobe
