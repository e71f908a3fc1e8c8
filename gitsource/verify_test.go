package gitsource

import (
	"strings"
	"testing"

	"github.com/brine/brine/gitsource/gittest"
)

// verifier fetches main afresh and verifies its tip.
func verifier(t *testing.T, repo *gittest.Repo, server *gittest.Server) func(policy Policy, accepted string) error {
	s := open(t, configFor(t, server))
	return func(policy Policy, accepted string) error {
		tip := must(s.Fetch(t.Context(), must(s.List(t.Context())), "main"))
		if tip != repo.Tip("main") {
			t.Fatalf("fetched %s", tip)
		}
		return s.Verify(t.Context(), policy, tip, accepted)
	}
}

func TestSignatures(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	verify := verifier(t, repo, repo.ServeHTTP())
	trusted := []gittest.Key{
		gittest.SSHKey(t, "ed25519"), gittest.SSHKey(t, "rsa"), gittest.SSHKey(t, "ecdsa"),
		gittest.GPGKey(t, "ed25519"), gittest.GPGKey(t, "rsa2048"),
	}
	saved := func(text string) string { return gittest.WriteFile(t, "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")) }
	policy := Policy{
		AllowedSigners: saved("# ops\n\na@example.com " + trusted[0].Public + "\n\"b c\"\t" + trusted[1].Public + "\n* " + trusted[2].Public),
		GPGKeys:        saved(trusted[3].Public + "a note between keys\n" + trusted[4].Public),
	}
	for _, key := range trusted {
		raw := repo.Git("cat-file", "commit", repo.CommitSigned("main", key, files{"a": key.Public})) + "\n"
		check(t, verify(policy, ""))
		for _, edited := range []string{raw + "more\n", strings.Replace(raw, "\ngpgsig ", "\nextra header\ngpgsig ", 1)} {
			repo.Branch("main", repo.Pipe(edited, "hash-object", "-t", "commit", "-w", "--stdin"))
			wantError(t, verify(policy, ""), ErrRefused, "is not valid")
		}
	}
	repo.CommitSigned("main", gittest.SSHKey(t, "ed25519"), nil)
	wantError(t, verify(policy, ""), ErrRefused, "verify.allowed_signers does not allow")
	repo.CommitSigned("main", gittest.GPGKey(t, "ed25519"), nil)
	wantError(t, verify(policy, ""), ErrRefused, "not in verify.gpg_keys")
	repo.CommitSigned("main", trusted[0], nil)
	wantError(t, verify(Policy{GPGKeys: policy.GPGKeys}, ""), ErrRefused, "does not allow")
	wantError(t, verify(Policy{AllowedSigners: policy.AllowedSigners + "-absent"}, ""), ErrRefused, "no such file")
	repo.Commit("main", nil)
	wantError(t, verify(policy, ""), ErrRefused, "not signed")
	check(t, verify(Policy{}, ""))
}

func TestAllowedSignersOptionsAgreeWithGit(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	verify := verifier(t, repo, transports["path"](repo))
	key, authority := gittest.SSHKey(t, "ed25519"), gittest.SSHKey(t, "ed25519")
	expect := func(line string, want bool) {
		t.Helper()
		file := gittest.WriteFile(t, line+"\n")
		if err := verify(Policy{AllowedSigners: file}, ""); (err == nil) != want {
			t.Errorf("%.60s: got %v", line, err)
		}
		if verdict := repo.Git("-c", "gpg.ssh.allowedSignersFile="+file, "log", "-1", "--format=%G?", "main"); (verdict == "G") != want {
			t.Errorf("%.60s: git says %s", line, verdict)
		}
	}
	repo.CommitSigned("main", key, nil)
	for options, want := range map[string]bool{
		`namespaces="git"`: true, `namespaces="file,g*"`: true, `namespaces="file"`: false, `namespaces="*,!git"`: false,
		`valid-after="20200101",valid-before="209001011200Z"`: true, `valid-before="20200101"`: false,
		`valid-after="20900101000000"`: false, "cert-authority": false,
	} {
		expect("ops "+options+" "+key.Public, want)
	}
	repo.CommitSigned("main", key.Certified(t, authority, "-n", "ops@example.com"), nil)
	expect("*@example.com cert-authority "+authority.Public, true)
	expect("*@example.org cert-authority "+authority.Public, false)
	expect("*@example.com "+authority.Public, false)
	expect("*@example.com cert-authority "+key.Public, false)
	for _, flaw := range []string{"-V20200101:20200102", "-h"} {
		repo.CommitSigned("main", key.Certified(t, authority, "-n", "ops@example.com", flaw), nil)
		expect("* cert-authority "+authority.Public, false)
	}
}

func TestBadKeyFiles(t *testing.T) {
	key := gittest.SSHKey(t, "ed25519").Public
	for text, want := range map[string]string{
		"":                               "holds no key",
		"# keys\n" + key:                 ":2: expected",
		"ops no-such " + key:             `unknown option "no-such"`,
		`ops valid-before="soon" ` + key: "not a time",
	} {
		wantError(t, Policy{AllowedSigners: gittest.WriteFile(t, text)}.Check(), nil, want)
	}
	wantError(t, Policy{GPGKeys: gittest.WriteFile(t, key)}.Check(), nil, "gpg --armor --export")
	wantError(t, Policy{GPGKeys: gittest.WriteFile(t, "-----BEGIN PGP PUBLIC KEY BLOCK-----\n")}.Check(), nil, "key block 1")
}

func TestDescent(t *testing.T) {
	eachTransport(t, "http path", func(t *testing.T, repo *gittest.Repo, server *gittest.Server) {
		verify, key := verifier(t, repo, server), gittest.SSHKey(t, "ed25519")
		policy := Policy{AllowedSigners: gittest.WriteFile(t, "ops "+key.Public)}
		old := repo.CommitSigned("main", key, files{"a": "1"})
		accepted := repo.CommitSigned("main", key, files{"a": "2"})
		check(t, verify(policy, accepted))

		repo.Branch("main", old)
		wantError(t, verify(policy, accepted), ErrRefused, "does not descend")
		repo.CommitSigned("main", key, files{"b": "rewritten"})
		wantError(t, verify(policy, accepted), ErrRefused, "does not descend")
		check(t, verify(Policy{AllowedSigners: policy.AllowedSigners, AllowRewrites: true}, accepted))

		repo.Merge("main", accepted)
		repo.Commit("main", files{"c": "unsigned, but not the tip"})
		repo.CommitSigned("main", key, nil)
		check(t, verify(policy, accepted))
	})
}
