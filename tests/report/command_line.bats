#!/usr/bin/env bats
# Usage errors, output files, terminals, pipes and hostile names.
# shellcheck disable=SC2154 # run sets stderr
load helpers

setup() {
	common_setup
	make_example
}

on_terminal() { TERM=xterm script -qec "$1" /dev/null </dev/null; }

@test "usage errors exit with 2 and name the nearest word" {
	while IFS='|' read -r arguments message; do
		read -ra arguments <<<"$arguments"
		run -2 --separate-stderr cgreport "${arguments[@]}"
		assert_equal "$output" ""
		assert_contains "$stderr" "$message"
	done <<-END
	--no-chlidren|did you mean '--no-children'?
	-s comm,symbl|did you mean 'symbol'?
	--format fodled|did you mean 'folded'?
	-g fractl,1|did you mean 'fractal'?
	--percent-limit 101|--percent-limit
	--cpu 3-1|--cpu
	--time 5,2|ends before it starts
	--focus (|not a regular expression
	--summary --coverage|cannot be used with --summary
	--summary --format pprof|its formats are text, csv, json
	--pack|-o FILE
	--symfs nowhere|No such file
	END
}

@test "a missing, empty or foreign file exits with 1, and a cut one is reported" {
	: >empty
	for file in missing empty "$BUILD/cgreport"; do
		run -1 cgreport "$file"
		assert_contains "$output" "$file"
	done
	head -c -5 cg.data >cut.data
	run -0 --separate-stderr cgreport cut.data
	assert_contains "$stderr" cut.data
}

@test "the extension of -o decides the format, unless --format does" {
	cgreport -o out.folded
	cgreport -o OUT.CSV
	cgreport -o out.json --format folded
	assert_equal "$(<out.folded)" "$(folded)"
	assert_equal "$(<OUT.CSV)" "$(cgreport --format csv)"
	assert_equal "$(<out.json)" "$(folded)"
	assert_equal "$(cgreport -o - --format folded)" "$(folded)"
	for name in flame.png out.folded.gz; do
		run -2 cgreport -o $name
		assert_contains "$output" "or give --format"
	done
}

@test "-o never replaces an input or another recording" {
	cp cg.data copy.data
	ln -s cg.data link.txt
	run -1 cgreport -o link.txt
	assert_contains "$output" "is an input"
	run -1 cgreport --pack -o cg.data
	run -1 cgreport -o copy.data
	assert_contains "$output" "is a recording"
	cmp cg.data copy.data
}

@test "-o keeps a private file private, and gives a new one the umask's mode" {
	umask 022
	install -m 600 /dev/null private.txt
	cgreport -o private.txt
	assert_contains "$(<private.txt)" "# Samples"
	(umask 027 && cgreport -o new.txt)
	assert_equal "$(stat -c %a private.txt new.txt | xargs)" "600 640"
}

@test "a failure leaves the old output, and nothing else" {
	mkdir out
	echo old >out/report.txt
	run -1 cgreport missing.data -o out/report.txt
	run -1 cgreport --butterfly=absent -o out/report.txt
	run -1 bash -c 'ulimit -f 1; cgreport -g -o out/report.txt'
	assert_contains "$output" "File too large"
	assert_equal "$(ls -A out) $(<out/report.txt)" "report.txt old"
	run -1 bash -c 'cgreport >/dev/full'
	assert_contains "$output" "No space left"
}

@test "a closed pipe ends the report quietly" {
	seq 20000 | sed 's/^/1 main;function_/' | make_data big.data
	cgreport --format folded big.data 2>errors | head -n 1 >first
	assert_equal "${PIPESTATUS[0]} $(<errors)" "0 "
}

catches_interrupts() { [[ $(<"/proc/$1/comm") == cgreport ]] && grep -q 'SigCgt:.*[2367abef]$' "/proc/$1/status"; }

@test "Ctrl-C on a pipeline still gives the report" {
	mkfifo pipe
	env --default-signal=INT cgreport --format folded - <pipe >stacks 2>errors 3>&- &
	exec 4>pipe
	wait_until catches_interrupts $!
	kill -INT $!
	cat cg.data >&4
	exec 4>&-
	wait $!
	assert_equal "$(<stacks)" "$(folded)"
}

@test "colour and the pager are for terminals only" {
	need script
	export PAGER='sed s/^/paged:/'
	run -0 cgreport --stdio
	assert_lacks "$output" $'\e'
	assert_lacks "$output" paged:
	run -0 on_terminal 'cgreport --stdio'
	assert_contains "$output" $'\e[31m60.00%'
	assert_contains "$output" "paged:# Samples"
	NO_COLOR=1 run -0 on_terminal 'cgreport --stdio --no-pager 2>/dev/null'
	assert_lacks "$output" $'\e'
	assert_lacks "$output" paged:
	PAGER=no-such-pager run -0 on_terminal 'cgreport --stdio'
	assert_contains "$output" "# Samples"
}

@test "progress is shown however small each input is, and not with -q" {
	need script
	mkfifo late
	# The pause begins when cgreport opens the pipe, so the line is due by its end.
	report_late() {
		{ sleep 0.6 && cat cg.data; } >late 3>&- &
		on_terminal "cgreport late cg.data -o out.txt $*"
	}
	assert_contains "$(report_late)" "cgreport: reading late"
	assert_equal "$(report_late -q)" ""
}

@test "hostile names stay text in every view and format" {
	need jq iconv
	local bad=$'=cmd|"x",\\s</script>\e[2J\\n\xff\xe2\x80\xae'
	for kind in "0 1" "4 0"; do
		make_data cg.data <<-END
		fact host $bad
		fact command $bad
		fact note $bad
		counter $kind $bad
		task 1 1 $bad
		9 main;$bad@$bad#$bad:1;+1;?@$bad
		END
		for view in --stdio -g -scomm,srcline,srcfile,host --butterfly --summary --diff=cg.data --coverage; do
			[[ $view != --coverage || $kind == "4 0" ]] || continue
			for format in text csv json; do
				cgreport $view --format $format >"out.$format"
				iconv -f UTF-8 -t UTF-8 "out.$format" >/dev/null
				run -1 env LC_ALL=C grep -E $'[\x01-\x09\x0b-\x1f]|\xe2\x80\xae' "out.$format"
			done
			run -1 grep -E '(^|,)"?[=+@]' out.csv
			run -1 grep -F '</script>' out.json
			jq -e . out.json >/dev/null
		done
		assert_equal "$(folded | awk -F ';' '{ print NF }')" 5
	done
}

@test "a pattern that was parted from --butterfly gets the right spelling" {
	run -1 cgreport --butterfly parse
	assert_contains "$output" "write --butterfly=parse"
}

@test "an analysis that fails says why in every format, and leaves no file" {
	local trace=$SOURCE/tests/trace/traces/request.txt request cause format
	for request in "critical-path --tid 99999 $trace" "threads --table none $trace" "memory cg.data"; do
		read -ra words <<<"$request"
		run -1 cgreport -q --analysis "${words[@]}"
		cause=$output
		for format in html chrome; do
			run -1 cgreport -q --analysis "${words[@]}" --format "$format" -o out
			assert_equal "$output" "$cause"
			[[ ! -e out ]]
		done
	done
	cgreport --analysis threads "$trace" -o page.html
}
