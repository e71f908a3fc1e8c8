package mount

import "testing"

func TestAnAcceptedEntryIsReadBack(t *testing.T) {
	for wanted, valid := range map[entry]bool{
		newEntry("sshfs#host:/", "/mnt/a b", "fuse", []string{"ro"}, 0, 0): true,
		newEntry("#disk", "/mnt", "ext4", nil, 0, 0):                       false,
		newEntry("/dev/sdb", "/mnt", "ext4", []string{"#ro"}, 0, 0):        false,
		newEntry("/dev/sdb", "/mnt\n/dev/sdc", "ext4", nil, 0, 0):          false,
	} {
		if err := wanted.check(); (err == nil) != valid {
			t.Errorf("%q: check gave %v", wanted, err)
		}
		if read, _ := parseEntry(wanted.String()); valid && read != wanted {
			t.Errorf("%q is read back as %q", wanted, read)
		}
	}
}
