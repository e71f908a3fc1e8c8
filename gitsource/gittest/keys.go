package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Key is a key pair made by ssh-keygen or gpg.
type Key struct {
	// Public is an authorized_keys line, or an armored block.
	Public string
	// File is an SSH key's private half.
	File    string
	options []string
	home    string
}

// SSHKey generates a key of a type that ssh-keygen knows, such as ed25519.
func SSHKey(t testing.TB, kind string) Key {
	t.Helper()
	file := filepath.Join(t.TempDir(), "key")
	args := []string{"-q", "-t", kind, "-N", "", "-f", file}
	if kind == "rsa" {
		args = append(args, "-b", "2048")
	}
	Run(t, "", "ssh-keygen", args...)
	return Key{Public: Run(t, "", "ssh-keygen", "-y", "-f", file), File: file, options: signWithSSH(file)}
}

func signWithSSH(file string) []string {
	return []string{"-c", "gpg.format=ssh", "-c", "user.signingKey=" + file}
}

// Certified returns the key with a certificate from an authority. Args go to ssh-keygen.
func (k Key) Certified(t testing.TB, authority Key, args ...string) Key {
	t.Helper()
	Run(t, "", "ssh-keygen", append(append([]string{"-q", "-s", authority.File, "-I", "test"}, args...), k.File+".pub")...)
	k.options = signWithSSH(k.File + "-cert.pub")
	return k
}

// GPGKey generates a signing key with an algorithm that gpg knows, such as ed25519.
func GPGKey(t testing.TB, algorithm string) Key {
	t.Helper()
	stop := need(t, "gpgconf")
	// The agent's socket needs a shorter path than TempDir gives.
	home, err := os.MkdirTemp("", "gpg")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = exec.Command(stop, "--homedir", home, "--kill", "all").Run()
		_ = os.RemoveAll(home)
	})
	Run(t, "", "gpg", "--homedir", home, "--batch", "--passphrase", "", "--quick-generate-key", "test@example.com", algorithm, "sign")
	return Key{
		Public:  Run(t, "", "gpg", "--homedir", home, "--armor", "--export") + "\n",
		options: []string{"-c", "user.signingKey=test@example.com"},
		home:    home,
	}
}
