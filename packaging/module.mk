EXTRA_DIST += debian packaging/completion/cgprof.bash packaging/systemd/cgrec.service.in docs
EXTRA_DIST += packaging/buildroot packaging/init packaging/openwrt packaging/yocto
dist_doc_DATA = README.md CHANGELOG.md
dist_man_MANS = packaging/man/cgprobe.1 packaging/man/cgprof.1 \
	packaging/man/cgrec.1 packaging/man/cgreport.1

systemdunit_DATA = cgrec.service
CLEANFILES += cgrec.service
if !WITH_DEFAULT_CACHE
unit_edits = ; /^Environment=CGPROF_CACHE=/d; /^CacheDirectory/d
endif
cgrec.service: packaging/systemd/cgrec.service.in Makefile
	$(AM_V_GEN)sed 's|@bindir[@]|$(bindir)|$(unit_edits)' $< >$@

dist_zshcompletion_DATA = packaging/completion/_cgprof

# bash-completion loads the file that has the command's name.
completions = $(DESTDIR)$(datadir)/bash-completion/completions

install-data-local:
	$(MKDIR_P) '$(completions)'
	for program in cgprof cgrec cgreport cgprobe; do \
		$(INSTALL_DATA) $(srcdir)/packaging/completion/cgprof.bash '$(completions)'/$$program; \
	done
	for part in guides reference internals images; do \
		$(MKDIR_P) '$(DESTDIR)$(docdir)/docs'/$$part && \
		$(INSTALL_DATA) $(srcdir)/docs/$$part/* '$(DESTDIR)$(docdir)/docs'/$$part || exit; \
	done
	$(INSTALL_DATA) $(srcdir)/docs/architecture.md '$(DESTDIR)$(docdir)/docs'

uninstall-local:
	rm -f '$(completions)'/cgprof '$(completions)'/cgrec '$(completions)'/cgreport '$(completions)'/cgprobe
	rm -rf '$(DESTDIR)$(docdir)/docs'
