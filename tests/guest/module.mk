EXTRA_DIST += tests/guest

guest_environment = CGPROF_BUILD='$(abs_builddir)'

.PHONY: check-guest check-guest-short
check-guest: all
	$(guest_environment) $(srcdir)/tests/guest/run

check-guest-short: all
	$(guest_environment) $(srcdir)/tests/guest/run --short
