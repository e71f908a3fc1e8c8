package postgres

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
)

const (
	scramPrefix     = "SCRAM-SHA-256$"
	scramIterations = 4096
)

func isHashed(password string) bool {
	return strings.HasPrefix(password, scramPrefix) || strings.HasPrefix(password, "md5") && len(password) == len("md5")+2*md5.Size
}

func md5Verifier(role, password string) string {
	return fmt.Sprintf("md5%x", md5.Sum([]byte(password+role)))
}

// scramVerifier is what PostgreSQL stores for a password (RFC 5802).
func scramVerifier(password string, salt []byte, iterations int) (string, error) {
	salted, err := pbkdf2.Key(sha256.New, password, salt, iterations, sha256.Size)
	sign := func(text string) []byte {
		mac := hmac.New(sha256.New, salted)
		mac.Write([]byte(text))
		return mac.Sum(nil)
	}
	stored, encode := sha256.Sum256(sign("Client Key")), base64.StdEncoding.EncodeToString
	return fmt.Sprintf("%s%d:%s$%s:%s", scramPrefix, iterations, encode(salt), encode(stored[:]), encode(sign("Server Key"))), err
}

func newVerifier(role, password string, useMD5 bool) (string, error) {
	switch {
	case isHashed(password):
		return password, nil
	case useMD5:
		return md5Verifier(role, password), nil
	}
	return scramVerifier(password, []byte(rand.Text())[:16], scramIterations)
}

// verifies reports whether stored is password, in either of PostgreSQL's hashes.
func verifies(stored, role, password string) bool {
	parameters, isSCRAM := strings.CutPrefix(stored, scramPrefix)
	if isHashed(password) || !isSCRAM {
		return stored == password || stored == md5Verifier(role, password)
	}
	parameters, _, _ = strings.Cut(parameters, "$")
	count, encodedSalt, _ := strings.Cut(parameters, ":")
	iterations, _ := strconv.Atoi(count)
	salt, _ := base64.StdEncoding.DecodeString(encodedSalt)
	computed, err := scramVerifier(password, salt, iterations)
	return err == nil && computed == stored
}
