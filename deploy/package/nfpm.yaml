# The recipe of the .deb and the .rpm. deploy/build sets the variables.
name: brine
arch: ${ARCH}
version: ${VERSION}
release: "1"
section: admin
maintainer: The brine project
homepage: https://github.com/brine/brine
description: |-
  GitOps reconciler that runs Salt state trees
  Each node pulls a git repository of Salt states, converges to it, and
  exports its drift to Prometheus. It needs no master and no Python.
recommends: [ca-certificates]
umask: 0o022
contents:
  - {src: "${STAGE}/brine", dst: /usr/bin/brine, expand: true, file_info: {mode: 0o755}}
  - {src: deploy/systemd/*, dst: /usr/lib/systemd/system/}
  - {src: "${STAGE}/man/*", dst: /usr/share/man/man1/, expand: true}
  - {src: "${STAGE}/brine.bash", dst: /usr/share/bash-completion/completions/brine, expand: true}
  - {src: "${STAGE}/brine.fish", dst: /usr/share/fish/vendor_completions.d/brine.fish, expand: true}
  - {src: "${STAGE}/brine.zsh", dst: /usr/share/zsh/vendor-completions/_brine, expand: true, packager: deb}
  - {src: "${STAGE}/brine.zsh", dst: /usr/share/zsh/site-functions/_brine, expand: true, packager: rpm}
  - {src: deploy/package/needrestart.conf, dst: /etc/needrestart/conf.d/brine.conf, type: config, packager: deb}
  - {dst: /etc/brine, type: dir, file_info: {mode: 0o755}}
scripts:
  postinstall: deploy/package/postinstall
  preremove: deploy/package/preremove
  postremove: deploy/package/postremove
