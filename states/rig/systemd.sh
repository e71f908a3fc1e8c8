# Boots a copy-on-write view of a tree under systemd, in a new mount namespace.
# Arguments: an empty folder, the brine binary, and the tree.
scratch=$1 binary=$2 tree=$3
umask 022
mount -t tmpfs tmpfs /run
mount -t tmpfs scratch "$scratch"
cd "$scratch"
mkdir upper work root
mount -t overlay root -o "lowerdir=$tree,upperdir=upper,workdir=work" root
exec 3<upper

groups=
for hierarchy in /sys/fs/cgroup /sys/fs/cgroup/systemd /sys/fs/cgroup/unified; do
	if [ -e $hierarchy/cgroup.procs ]; then
		mkdir $hierarchy/brine-rig-$$
		groups="$groups $hierarchy/brine-rig-$$"
	fi
done
(
	for group in $groups; do echo 0 >"$group/cgroup.procs"; done
	exec systemd-nspawn -qbD root -M minion1 --register=no --keep-unit --private-network \
		--link-journal=no --console=pipe --bind-ro="$binary:/usr/local/bin/brine" 3<&- >&2
) &
nspawn=$! first=
finish() {
	kill -KILL "${first:-$nspawn}" || true
	wait
	# shellcheck disable=SC2086 # a list of folders
	find $groups -depth -type d -exec rmdir {} +
}
trap finish EXIT

until first=$(pgrep -P $nspawn -x systemd) && [ -S "/proc/$first/root/run/systemd/private" ]; do
	kill -0 $nspawn
	sleep .05
done
# "degraded" is a failure here, and a unit such as a mount may well fail in a container.
nsenter -t "$first" -a timeout 60 systemctl is-system-running --wait >&2 || true
mkdir "/proc/$first/root/tmp/w"
echo "$first"
cat
