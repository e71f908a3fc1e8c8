#cloud-config
# Enrols a new Debian or Ubuntu machine at its first boot. On the Red Hat family, install the .rpm with dnf.
#
# Whoever can read a machine's user data can read this key, so make it a read-only deploy key. To keep keys out of
# user data, drop write_files: enroll then makes one, prints it to the console, and waits for you to add it.
write_files:
  - path: /etc/brine/deploy_key
    permissions: "0600"
    content: |
      PRIVATE-KEY
runcmd:
  - [curl, --fail, --silent, --show-error, --retry, "5", --output, /var/tmp/brine.deb, "https://packages.example.com/brine_amd64.deb"]
  - [apt-get, install, --yes, -o, "DPkg::Lock::Timeout=300", /var/tmp/brine.deb]
  - - brine
    - enroll
    - --yes
    - --repo=git@git.example.com:ops/infra.git
    - --env=prod
    - --grain=role=web
    - --host-key=SHA256:FINGERPRINT
    - --listen=0.0.0.0:9747
    - --wait=10m
