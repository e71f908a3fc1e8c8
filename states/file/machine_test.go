package file

import (
	"fmt"
	"strings"
	"testing"

	"github.com/brine/brine/states/rig"
)

const describeVault = `find /vault -printf '%p %u:%g %m %T@ %s\n' | sort`

func TestPlantedSymlinksReachNothing(t *testing.T) {
	m := rig.Bare(t)
	m.Write("salt/tree/folder/secret", "from the repository\n")
	m.Sh(`mkdir -p /vault/sub; echo a=1 | tee /vault/secret > /vault/sub/secret; chmod 600 /vault/secret`)
	before := m.Sh(describeVault)
	var sls strings.Builder
	cases := []string{
		"file.directory: [name: /home/d, user: daemon, mode: 777, recurse: [user, mode]]",
		"file.directory: [name: /home/d, user: daemon, mode: 777, recurse: [user, mode], follow_symlinks: true]",
		"file.directory: [name: /home/d/folder, user: daemon, recurse: [user], follow_symlinks: true]",
		"file.directory: [name: /home/d, clean: true]",
		"file.directory: [name: /home/d/folder, clean: true]",
		"file.directory: [name: /home/d/folder/new]",
		"file.absent: [name: /home/d]",
		"file.absent: [name: /home/d/folder/]",
		"file.absent: [name: /home/d/folder/sub]",
		"file.tidied: [name: /home/d, followlinks: true, rmdirs: true]",
		"file.recurse: [name: /home/d, source: salt://tree, user: daemon, clean: true]",
		"file.managed: [name: /home/d/file, contents: x]",
		"file.managed: [name: /home/d/file, user: daemon, mode: 666]",
		"file.managed: [name: /home/d/dangling, contents: x]",
		"file.managed: [name: /home/d/copy, source: /home/d/file]",
		"file.copy: [name: /home/d/copy, source: /home/d/file, user: daemon]",
		"file.copy: [name: /home/d/folder, source: /etc/hostname, subdir: true]",
		"file.hardlink: [name: /home/d/copy, target: /home/d/folder/secret]",
		"file.rename: [name: /home/d/copy, source: /home/d/folder/secret]",
		"file.touch: [name: /home/d/file]",
		"file.append: [name: /home/d/file, text: x]",
		"file.replace: [name: /home/d/own, pattern: b, repl: c]",
	}
	for i, state := range cases {
		fmt.Fprintf(&sls, "case%d: {%s}\n", i, strings.ReplaceAll(state, "/home/d", fmt.Sprint("/home/", i)))
	}
	m.Write("salt/x.sls", sls.String())
	m.Sh(fmt.Sprintf(`mkdir /home/0; cd /home/0; echo b > own
		ln -s /vault folder; ln -s /vault/secret file; ln -s /vault/secret own.bak; ln -s /vault/new dangling; chown -hR daemon .
		for i in $(seq %d); do cp -a /home/0 /home/$i; done`, len(cases)))
	result := m.Call("state.apply", "x")
	if len(result.States()) != len(cases) || !strings.Contains(result.Stdout, "refusing to follow") {
		t.Fatalf("the states did not run: %v", result)
	}
	if after := m.Sh(describeVault); after != before {
		t.Errorf("the vault changed from\n%s to\n%s", before, after)
	}
	if copies := m.Sh("find /home -name copy"); copies != "" || strings.Contains(result.Stdout, "a=1") {
		t.Errorf("the secret leaked: %s%s", copies, result.Stdout)
	}
	// The links must not shield what the user does own, nor stop a deletion.
	m.Sh(`test "$(stat -c %a /home/0/own /home/1/own | xargs)" = '777 777'; test -z "$(ls /home/3)"; test ! -e /home/6`)
}

func TestSpecialFilesAreNotReplaced(t *testing.T) {
	m := rig.Bare(t)
	m.Sh("mkfifo pipe; ln -s pipe link; echo old > mounted; touch point; mount --bind mounted point")
	m.Write("salt/x.sls", `
/tmp/w/link: {file.managed: [contents: x]}
/tmp/w/pipe: {file.append: [text: x]}
/tmp/w/point: {file.managed: [contents: new]}
`)
	results := m.Apply("x")
	if got := results[0].Status() + " " + results[1].Status() + " " + results[2].Status(); got != "failed failed changed" {
		t.Errorf("got %s: %v", got, results)
	}
	m.Sh("test -p pipe; grep -qx new mounted")
}

func TestTheBackupOfAUsersLinkIsNotRoots(t *testing.T) {
	m := rig.Bare(t)
	m.Write("salt/x.sls", "/home/d/link: {file.replace: [pattern: a, repl: b]}")
	m.Sh("mkdir /home/d; cd /home/d; echo a > own; ln -s own link; chown -hR daemon .")
	m.Call("state.apply", "x")
	if got := m.Sh("cd /home/d; stat -c %U link.bak; cat link.bak link"); got != "daemon\na\nb\n" {
		t.Errorf("the twin's owner, the backup and the file are %q", got)
	}
}

func TestAPlantedLinkGainsNothingFromANewOwner(t *testing.T) {
	m := rig.Bare(t)
	m.Sh(`mkdir /vault /srv/app; echo a=1 | tee /vault/secret > /vault/bins; chown nobody /vault/bins
		cd /srv/app; echo b > a; ln -s a inner; ln -s /srv/app/a whole; ln -s ../app/a climbs; ln -s /vault/secret conf; ln -s /vault/bins other; chown -hR daemon .
		cp -a /srv/app /srv/shared; cp -a /srv/app /srv/source`)
	m.Write("salt/own.sls", `
/srv/app: {file.directory: [user: root, recurse: [user]]}
/srv/shared: {file.directory: [user: nobody, recurse: [user]]}
/srv/copy: {file.copy: [source: /srv/source, user: root]}`)
	m.Write("salt/write.sls", "write: {file.managed: [names: [/srv/app/conf, /srv/shared/other, /srv/copy/conf], contents: x]}")
	before := m.Sh(describeVault)
	for _, want := range []string{"changed", "ok"} {
		for _, state := range m.Call("state.apply", "own").States() {
			if state.Status() != want {
				t.Errorf("want %s, got %+v", want, state)
			}
		}
	}
	m.Call("state.apply", "write")
	if after := m.Sh(describeVault); after != before {
		t.Errorf("the vault changed from\n%s to\n%s", before, after)
	}
	if owners := m.Sh("cd /srv; echo $(stat -c %U app/inner app/whole app/climbs app/conf shared/inner shared/conf shared/other copy/inner)"); owners != "root root daemon daemon nobody nobody daemon root\n" {
		t.Errorf("the links belong to %s", owners)
	}
}
