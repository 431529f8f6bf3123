EXTRA_DIST += debian packaging/completion/cgprof.bash packaging/systemd/cgrec.service.in docs
dist_doc_DATA = README.md CHANGELOG.md
dist_man_MANS = packaging/man/cgprobe.1 packaging/man/cgrec.1 packaging/man/cgreport.1

systemdunit_DATA = cgrec.service
CLEANFILES += cgrec.service
cgrec.service: packaging/systemd/cgrec.service.in Makefile
	$(AM_V_GEN)sed 's|@bindir[@]|$(bindir)|' $< >$@

dist_zshcompletion_DATA = packaging/completion/_cgprof

# bash-completion loads the file that has the command's name.
completions = $(DESTDIR)$(datadir)/bash-completion/completions

install-data-local:
	$(MKDIR_P) '$(completions)' '$(DESTDIR)$(docdir)/docs/images'
	for program in cgrec cgreport cgprobe; do \
		$(INSTALL_DATA) $(srcdir)/packaging/completion/cgprof.bash '$(completions)'/$$program; \
	done
	$(INSTALL_DATA) $(srcdir)/docs/*.md '$(DESTDIR)$(docdir)/docs'
	$(INSTALL_DATA) $(srcdir)/docs/images/* '$(DESTDIR)$(docdir)/docs/images'

uninstall-local:
	rm -f '$(completions)'/cgrec '$(completions)'/cgreport '$(completions)'/cgprobe
	rm -rf '$(DESTDIR)$(docdir)/docs'
