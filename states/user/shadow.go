package user

import (
	"strconv"
	"strings"

	"github.com/GehirnInc/crypt"
	"github.com/GehirnInc/crypt/md5_crypt"
	"github.com/GehirnInc/crypt/sha256_crypt"
	"github.com/GehirnInc/crypt/sha512_crypt"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

const (
	// redacted stands for a password hash in every result.
	redacted = "XXX-REDACTED-XXX"
	// locked starts a hash that no password matches. Alone, it is a new user's hash.
	locked = "!"
)

// ageFields are the numbers of a line of /etc/shadow, in its order.
var ageFields = [...]struct{ key, argument, chageOption string }{
	{"lstchg", "date", "-d"},
	{"min", "mindays", "-m"},
	{"max", "maxdays", "-M"},
	{"warn", "warndays", "-W"},
	{"inact", "inactdays", "-I"},
	{"expire", "expire", "-E"},
}

// shadow is a line of /etc/shadow. An empty number is -1.
type shadow struct {
	name, hash string
	ages       [len(ageFields)]int
}

func readShadow(r *host.Reader, name string) (shadow, error) {
	records, err := kit.Records(r, "/etc/shadow")
	var fields [2 + len(ageFields)]string
	copy(fields[:], records[name])
	entry := shadow{name: fields[0], hash: fields[1]}
	for i, field := range fields[2:] {
		days, err := strconv.Atoi(field)
		if err != nil {
			days = -1
		}
		entry.ages[i] = days
	}
	return entry, err
}

func (s shadow) describe() *value.Dict {
	info := kit.Texts("name", s.name, "passwd", s.hash)
	for i, field := range ageFields {
		if s.name == "" {
			info.Set(field.key, value.Str(""))
		} else {
			info.Set(field.key, value.Int(s.ages[i]))
		}
	}
	return info
}

func setHash(name, hash string) kit.Action {
	return kit.Do(host.Command{Args: []string{"chpasswd", "-e"}, Stdin: strings.NewReader(name + ":" + hash + "\n")})
}

// schemes are the hashes that brine can make and check.
var schemes = [...]struct {
	name, prefix string
	crypter      func() crypt.Crypter
}{
	{"sha512", sha512_crypt.MagicPrefix, sha512_crypt.New},
	{"sha256", sha256_crypt.MagicPrefix, sha256_crypt.New},
	{"md5", md5_crypt.MagicPrefix, md5_crypt.New},
}

// hashOf returns current if it is a hash of password, and otherwise a new one.
func hashOf(password, current string) (string, error) {
	for _, scheme := range schemes {
		if strings.HasPrefix(current, scheme.prefix) && scheme.crypter().Verify(current, []byte(password)) == nil {
			return current, nil
		}
	}
	return schemes[0].crypter().Generate([]byte(password), nil)
}
