#!/usr/bin/env bats
# cgrec --remote, through OpenSSH's client to a dropbear that this file starts on 127.0.0.1.
# shellcheck disable=SC2154,SC2016 # run sets $stderr; the board's shell expands
load ../support/common

PATH=$PATH:/usr/sbin

has_tools() {
	command -v ssh ssh-keygen dropbear dropbearkey busybox ss | wc -l | grep -qx 6 &&
		[[ -z $(LD_PRELOAD=libnss_wrapper.so env true 2>&1) ]]
}

find_port() { port=$(ss -Hltnp | grep -F "pid=$SERVER," | grep -oP '127\.0\.0\.1:\K\d+'); }

# The server has a user database of its own, whose one login has only busybox's commands.
setup_file() {
	has_tools || return 0
	cd "$BATS_FILE_TMPDIR" || return
	export BOARD=$PWD/board SERVER
	mkdir -m 700 board board/{.ssh,bin,tmp}
	busybox --install -s board/bin
	printf '%s\n' '#!/bin/sh' "echo Welcome; export PATH='$BOARD/bin' TMPDIR='$BOARD/tmp'" \
		'exec sh -c "$SSH_ORIGINAL_COMMAND"' >login
	chmod +x login
	echo "tester:x:$EUID:$(id -g)::$BOARD:/bin/sh" >passwd
	echo "tester:x:$(id -g):" >group
	ssh-keygen -q -t ed25519 -N '' -f key
	install -m 600 key.pub board/.ssh/authorized_keys
	dropbearkey -t ed25519 -f host-key 2>/dev/null | sed -n 's/^ssh-ed25519/board &/p' >known
	LD_PRELOAD=libnss_wrapper.so NSS_WRAPPER_PASSWD=$PWD/passwd NSS_WRAPPER_GROUP=$PWD/group \
		dropbear -F -E -s -j -k -r host-key -P pid -c "$PWD/login" -p 127.0.0.1:0 &>log 3>&- &
	SERVER=$!
	wait_until find_port
	printf '%s\n' 'HostName 127.0.0.1' "Port $port" "IdentityFile $PWD/key" 'IdentitiesOnly yes' \
		'IdentityAgent none' "UserKnownHostsFile $PWD/known" 'HostKeyAlias board' 'BatchMode yes' \
		'KexAlgorithms curve25519-sha256' >config
	cc -O0 -g -Wl,--build-id "$SOURCE/tests/record/programs/replaced.c" -o app
	cc -O0 -g -Wl,--build-id=none "$SOURCE/tests/record/programs/replaced.c" -o no-id
}

teardown_file() { [[ -z ${SERVER:-} ]] || kill "$SERVER"; }

setup() {
	common_setup
	[[ -n ${SERVER:-} ]] || missing_tool "needs ssh, dropbear, busybox, ss and libnss-wrapper"
	# The folder has no static build, so this very cgrec is sent.
	export CGPROF_SSH="ssh -F $BATS_FILE_TMPDIR/config" CGPROF_STATIC=$PWD CGPROF_CACHE=$PWD/cache
	cp --remove-destination "$BATS_FILE_TMPDIR"/{app,no-id} "$BOARD"
	rm -f "$BOARD/ready"
}

is_clean() { [[ -z $(ls -A "$BOARD/tmp") ]]; }

is_gone() { [[ ! -e /proc/$1 || $(<"/proc/$1/stat") == *') Z '* ]]; }

has_name() { cgreport -q --format folded "$@" 2>/dev/null | grep -q 'main;board_work'; }

# pretend COMMAND TEXT: the board's command is this script, until the test ends.
pretend() {
	rm "$BOARD/bin/$1"
	printf '#!/bin/sh\n%s\n' "$2" >"$BOARD/bin/$1"
	chmod +x "$BOARD/bin/$1"
	PRETENDED=$1
}

teardown() {
	[[ -z ${PRETENDED:-} ]] || ln -sf "$(command -v busybox)" "$BOARD/bin/$PRETENDED"
	[[ -z ${SERVER:-} ]] || wait_until is_clean
}

@test "one command records, fetches the binaries that were hit, and leaves nothing there" {
	run -0 cgrec --remote tester@board -- sh -c './app; ./no-id; dd if=/dev/zero of=/dev/null bs=1M count=200'
	assert_matches "${lines[-1]}" '^cgrec: [0-9,]+ samples, .*; view with: cgreport$'
	is_clean
	assert_equal "$(cd "$BOARD" && echo .[a-z]* ./*)" '.ssh ./app ./bin ./no-id ./tmp'
	rm "$BOARD"/{app,no-id}
	has_name --comms app
	has_name --comms no-id
	assert_equal "$(stat -c %a cg.data)" 600
}

@test "words, input, both outputs and the exit status pass unchanged" {
	local words=('' 'a  b' "it's" '$(touch x)' '"*"' $'two\nlines' "\\" --remote)
	run -0 cgrec -q --remote tester@board printf '[%s]' "${words[@]}"
	assert_equal "$output" "$(printf '[%s]' "${words[@]}")"
	head -c 300000 /dev/urandom >bytes
	cgrec -q --remote tester@board -- sh -c 'cat; echo oops >&2; exit 255' <bytes >out 2>err &
	assert_ends_with 255 $!
	cmp bytes out
	assert_equal "$(<err)" oops
	run -127 cgrec --remote tester@board ./absent
	assert_equal "$(cgrec -q --remote tester@board yes | head -n 1)" y
}

interrupt_a_recording() {
	rm -f "$BOARD/ready"
	setsid env --default-signal=INT cgrec -q --remote tester@board -- \
		sh -c 'trap "exit 9" INT; ./app; touch ready; while :; do sleep 0.1; done' 3>&- &
	wait_until test -e "$BOARD/ready"
	kill -INT -- -$!
	assert_ends_with 9 $!
	has_name
	assert_lacks "$(cgreport --summary 2>&1)" 'cut short'
}

@test "Ctrl-C reaches the command and not ssh, and the recording is complete" { interrupt_a_recording; }

@test "so it does with a client that runs the board's shell as its own child" {
	echo 'cd "$BOARD" && TMPDIR=$BOARD/tmp exec sh -c "$3"' >client
	CGPROF_SSH="sh $PWD/client" interrupt_a_recording
}

@test "a link that drops keeps what arrived, and the board ends the command and cleans up" {
	cgrec --remote tester@board -- sh -c './no-id; sleep 1000 & echo $! >ready; wait' 2>err 3>&- &
	wait_until has_name
	wait_until test -s "$BOARD/ready"
	kill -KILL "$(ps -o pid= --ppid $! | xargs)"
	assert_ends_with 125 $!
	assert_contains "$(<err)" 'the link to tester@board dropped; what had arrived is kept in cg.data'
	has_name
	wait_until is_gone "$(<"$BOARD/ready")"
}

@test "a file that is not the build that ran stays out of the cache" {
	cc -O1 -Wl,--build-id "$SOURCE/tests/record/programs/replaced.c" -o "$BOARD/other"
	run -0 cgrec -q --remote tester@board ./app other
	assert_contains "$output" "$BOARD/app was not fetched: it is not the build that ran"
	assert_lacks "$(cgreport --cache list)" "$BOARD/app"
}

@test "stat, top and -o - work too, also with a busybox that lacks head -c" {
	run -0 cgprof stat --remote tester@board -x, -e task-clock -o counts ./app
	assert_matches "$(<counts)" $'\n[0-9.]+,msec,task-clock'
	run -0 cgprof top --remote tester@board --stdio ./no-id
	assert_matches "$output" '% +no-id +no-id +\[\.\] board_work'
	pretend head 'exit 1'
	cgrec -q --remote tester@board -o - ./app | has_name -
}

@test "the build for the board's machine is chosen, and a missing or wrong one has a remedy" {
	cgrec -q true
	cp cg.data earlier.data
	pretend uname 'echo armv7l'
	run -125 cgrec --remote tester@board true
	assert_contains "$output" "no static cgrec for armv7l; in cgprof's source, run 'scripts/cross-build armhf'"
	mkdir build-armhf
	cp /bin/false build-armhf/cgrec
	run -125 cgrec --remote tester@board true
	assert_contains "$output" "$PWD/build-armhf/cgrec does not run on tester@board"
	cmp cg.data earlier.data
	mkdir armhf
	cp "$BUILD/cgrec" armhf
	cgrec --remote tester@board true
}

@test "a refused login, a missing client and impossible options are errors" {
	run -125 cgrec --remote stranger@board true
	assert_contains "$output" "cannot reach a shell on stranger@board; make 'ssh stranger@board true' work"
	run -125 env -u CGPROF_SSH PATH=/nonexistent "$BUILD/cgrec" --remote board true
	assert_contains "$output" 'cannot run ssh'
	run -125 cgrec --remote=-v true
	assert_contains "$output" "'-v' is no host"
	run -125 cgrec --remote tester@board --rotate 5 true
	[[ ! -e cg.data ]]
}

# mock_board FORMAT: a client that greets as the agent does, and then prints this.
mock_board() {
	local greeting
	greeting="cgrec $(cgrec --version | cut -d' ' -f3)"
	{
		printf 'cgprof-machine=%s\n\7' "$(uname -m)"
		printf "\\$(printf %o ${#greeting})\\0\\0\\0%s$1" "$greeting"
	} >answers
	printf '%s\n' 'cat answers; cat >/dev/null' >client
	export CGPROF_SSH='sh client'
}

@test "a board that sends a file unasked, no recording or too long a message is refused" {
	mock_board '\15\2\0\0\0hi'
	run -125 cgrec --remote mock true
	assert_contains "$output" "mock sent something other than cgrec's messages"
	mock_board '\11\14\0\0\0#!/bin/sh -x'
	run -125 cgrec --remote mock true
	assert_contains "$output" "the header of the board's recording is damaged"
	mock_board '\11\377\377\377\377'
	run -125 cgrec --remote mock true
	assert_equal "$(echo ./*)" './answers ./client'
}
