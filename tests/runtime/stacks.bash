# What the tests of held interpreters share.

fold_stacks() { cgreport -q --format folded --no-inline -o folded "$@"; }

# On a crowded machine only root holds every thread, so for other users the rest are left out.
fold_held() {
	fold_stacks "$@"
	((EUID == 0)) || sed -i '/;\[cut\];/d' folded
}

# samples_of REGEX [CGREPORT-OPTION]...: how many have a stack that matches.
samples_of() {
	fold_stacks "${@:2}" 2>/dev/null || return
	PATTERN=$1 awk '$0 ~ ENVIRON["PATTERN"] { total += $NF } END { print total + 0 }' folded
}

has_samples_of() { (($(samples_of "$2" || echo 0) >= $1)); }
