# What every guest test loads. A file boots one guest from its setup_file(), and its tests then
# judge, on the host, what that boot left in $GUEST. Two comment lines say where a file runs:
#
#     # guests: arm64 armhf amd64
#     # short: armhf
#
# shellcheck disable=SC2034 # the variables are for the tests
# shellcheck source=tests/support/common.bash
source "${BASH_SOURCE[0]%/*}/../support/common.bash"

ARCH=${GUEST_ARCH:-$(sed -n 's/^# guests: \([^ ]*\).*/\1/p' "$BATS_TEST_FILENAME")}
case $ARCH in
arm64) TRIPLET=aarch64-linux-gnu ;;
armhf) TRIPLET=arm-linux-gnueabihf ;;
armel) TRIPLET=arm-linux-gnueabi ;;
amd64) TRIPLET=x86_64-linux-gnu ;;
riscv64) TRIPLET=riscv64-linux-gnu ;;
mipsel) TRIPLET=mipsel-linux-gnu ;;
ppc64el) TRIPLET=powerpc64le-linux-gnu ;;
esac
TARGET=$ARCH${GUEST_MUSL:+-musl} # set GUEST_MUSL to test the build against musl
GUEST=$BATS_FILE_TMPDIR/guest # the guest's working folder, at the same path there

# Set GUEST_DEBUG_ROOT to a folder into which the guest kernel's -dbg package was unpacked.
KERNEL_DEBUG=${GUEST_DEBUG_ROOT:+$GUEST_DEBUG_ROOT/usr/lib/debug}

need_kernel_debug() { [[ -n $KERNEL_DEBUG ]] || skip "GUEST_DEBUG_ROOT is not set"; }

# guest_prepare: enters $GUEST, with the cross-built programs in its bin/.
guest_prepare() {
	[[ -n ${GUEST_BUILT:-} ]] || "$SOURCE/scripts/cross-build" "$TARGET" || return
	mkdir -p "$GUEST/bin"
	find "$SOURCE/build-$TARGET" -maxdepth 1 -type f -perm -u+x \
		\( -name 'cg*' -o -name '*.so' \) -exec cp -t "$GUEST/bin" {} +
	cd "$GUEST" || return
}

# guest_cc ARGUMENT...: compiles for the guest.
guest_cc() { "$TRIPLET-gcc" "$@"; }

# guest_sysroot [-p PACKAGE]...: the guest's root file system on the host, for --symfs.
guest_sysroot() { "$SOURCE/tests/guest/boot" "$@" --sysroot "$ARCH"; }

# guest_boot [BOOT-OPTION]... <SCRIPT: runs the script as root, under busybox sh, in $GUEST. There,
# `step NAME COMMAND...` keeps a command's output and status for guest_result.
guest_boot() {
	cat - /dev/fd/4 4<&0 >"$GUEST/script" <<-'END'
		cp bin/* /usr/local/bin
		step() {
			step_name=$1
			shift
			"$@" >"$step_name.out" 2>"$step_name.err"
			echo $? >"$step_name.status"
		}
	END
	"$SOURCE/tests/guest/boot" --timeout 900 "$@" "$ARCH" "$GUEST" 'sh script; true'
}

# guest_result NAME [STATUS]: sets $output and $stderr from a step, which must have exited so (0).
guest_result() {
	[[ -f $GUEST/$1.status ]] || fail "the step '$1' did not finish" || return
	output=$(<"$GUEST/$1.out") stderr=$(<"$GUEST/$1.err") status=$(<"$GUEST/$1.status")
	((status == ${2:-0})) || fail "the step '$1' exited with $status: $stderr"
}

# Whether this is the short set, in which a file may leave out its slow steps.
guest_is_short() { [[ ${GUEST_SET:-full} == short ]]; }

# guest_fold NAME [OPTION]...: reports $GUEST/NAME.data on the host, into ./NAME.folded. A file that
# boots with -p options keeps them in GUEST_PACKAGES. An emulator that loses its CPU drops timer
# interrupts, so time that was not sampled is left out, unless GUEST_KEEPS_UNSAMPLED is set.
guest_fold() {
	local name=$1
	shift
	cgreport --symfs "$(guest_sysroot "${GUEST_PACKAGES[@]}")" --format folded -o "$name.folded" \
		"$@" "$GUEST/$name.data" || return
	[[ -n ${GUEST_KEEPS_UNSAMPLED:-} ]] || sed -i '/;\[not sampled\] /d' "$name.folded"
}
