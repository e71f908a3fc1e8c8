# The first process of a throwaway machine, in new namespaces.
# Arguments: an empty folder, the brine binary, and folders that must start empty.
scratch=$1 binary=$2
shift 2
umask 022
mount --make-rprivate /
mount -t tmpfs scratch "$scratch"
cd "$scratch"
mkdir upper work root

# A whiteout hides a folder at once, however much it holds.
for folder; do
	mkdir -p "$(dirname "upper/$folder")"
	mknod "upper/$folder" c 0 0
done
mount -t overlay root -o lowerdir=/,upperdir=upper,workdir=work root
exec 3<upper
cd root
mkdir "$@"

mount -t proc proc proc
mount --bind proc/sys proc/sys
mount --bind proc/sys/net proc/sys/net
mount -o remount,bind,ro proc/sys
mount -t tmpfs -o mode=1777 tmp tmp
mount -t tmpfs -o mode=755 run run
mount -t tmpfs -o mode=755 dev dev
mkdir -m 1777 dev/shm run/lock
mkdir dev/pts tmp/w
mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
cp -a /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty /dev/fd /dev/stdin /dev/stdout /dev/stderr dev
ln -s pts/ptmx dev/ptmx
touch usr/local/bin/brine
mount --bind -o ro "$binary" usr/local/bin/brine

hostname minion1
ip link set lo up
pivot_root . .
umount -l .
cd /
echo ready
# While it waits for cat, the shell also reaps orphans.
cat
exit
