librecord_a_SOURCES += \
	record/remote/agent.c record/remote/agent.h \
	record/remote/builds.c record/remote/builds.h \
	record/remote/client.c record/remote/client.h \
	record/remote/fetch.c record/remote/fetch.h \
	record/remote/link.c record/remote/link.h \
	record/remote/ssh.c record/remote/ssh.h

record/remote/builds.$(OBJEXT): library_folder.h

# Installs what scripts/cross-build has made, where cgrec --remote finds it.
.PHONY: install-static
install-static:
	@test -n "$$(ls $(srcdir)/build-*/cgrec 2>/dev/null)" || \
		{ echo 'there is no static build; run: scripts/cross-build ARCH' >&2; exit 1; }
	for program in $(srcdir)/build-*/cgrec; do \
		folder=$${program%/*}; \
		to="$(DESTDIR)$(pkglibdir)/$${folder##*/build-}"; \
		$(MKDIR_P) "$$to" && \
		$(INSTALL) $$program $$(ls $$folder/libcgprof-*.so 2>/dev/null) "$$to" || exit; \
	done

program_tests += tests/record/remote.bats
