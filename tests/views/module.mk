check_PROGRAMS += tests/views/forge
program_tests += \
	tests/views/annotate.bats \
	tests/views/compiler.bats tests/views/exports.bats \
	tests/views/tui.bats \
	tests/views/web.bats
EXTRA_DIST += \
	bench/web-page bench/web-page.js \
	tests/views/browser.js \
	tests/views/programs \
	tests/views/speedscope.js \
	tests/views/views.bash \
	tests/views/web
