package iptables

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states/kit"
)

// targetOptions belong to a target extension, so they follow --jump.
const targetOptions = `add-set addr and-mark and-mask and-tos checksum-fill clamp-mss-to-pmtu clustermac ctevents ctmask del-set
	delude dst-pfx ecn-tcp-remove exist expevents gateway hash-init hashmode helper hl-dec hl-inc hl-set hmark-dport-mask
	hmark-dst-prefix hmark-mod hmark-offset hmark-proto-mask hmark-rnd hmark-spi-mask hmark-sport-mask hmark-src-prefix hmark-tuple
	honeypot label led-always-blink led-delay led-trigger-id local-node log-ip-options log-level log-prefix log-tcp-options
	log-tcp-sequence log-uid mask new nflog-group nflog-prefix nflog-range nflog-threshold nfmask nodst notrack on-ip on-port or-mark
	or-mask or-tos persistent prefix queue-balance queue-bypass queue-cpu-fanout queue-num random random-fully rateest-ewmalog
	rateest-interval rateest-name reject-with reset restore restore-mark reuse save-mark selctx set-class set-dscp set-dscp-class
	set-mac set-mark set-mss set-tos set-xmark shift src-pfx static strip-options tarpit timeout tname to to-destination to-port
	to-ports to-source total-nodes tproxy-mark ttl ttl-dec ttl-inc ttl-set type ulog-cprange ulog-nlgroup ulog-prefix ulog-qthreshold
	xor-mark xor-tos zone`

// builder turns a state's arguments into the words of a rule, in the order that iptables needs.
type builder struct {
	left *value.Dict
	// words is for the program, and shown for people.
	words, shown []string
	err          error
}

func build(arguments *value.Dict) (*builder, error) {
	b := &builder{left: value.NewDict(arguments.Len())}
	b.left.Update(arguments)
	b.left.Delete("state") // Salt's name for the module; the match's option is connstate
	b.rename("target", "jump")
	if b.left.Get("match") != value.Str("policy") {
		b.rename("proto", "protocol")
	}
	b.option("if", "-i")
	b.option("of", "-o")
	b.option("protocol", "-p")
	b.matches()
	b.option("dport", "--dport")
	b.option("sport", "--sport")
	b.extension("multiport", "dports", "--dports")
	b.extension("multiport", "sports", "--sports")
	if comment := b.left.Delete("comment"); comment != nil {
		b.load("comment")
		b.text("--comment", value.String(comment), true)
	}
	if value.Truthy(b.left.Get("set")) {
		b.option("set", "--match-set")
	}
	b.rest()
	if len(b.words) == 0 {
		b.err = errors.New("Error: Rule needs to be specified")
	}
	return b, b.err
}

func (b *builder) rename(from, to string) {
	if v := b.left.Delete(from); v != nil {
		b.left.Set(to, v)
	}
}

func (b *builder) add(words ...string) {
	b.words, b.shown = append(b.words, words...), append(b.shown, words...)
}

func (b *builder) fail(err error) {
	if b.err == nil {
		b.err = err
	}
}

// text adds an option whose value is one word, whatever it holds.
func (b *builder) text(flag, text string, quote bool) {
	key := strings.TrimLeft(flag, "-")
	b.fail(kit.Line(key, text))
	// After a flag that takes no value, such as --syn, the text would be an option of its own.
	if key != "comment" && !strings.HasSuffix(key, "prefix") && !strings.HasSuffix(key, "string") {
		b.fail(kit.Operand(key, unquoted(text)))
	}
	b.add(flag, unquoted(text))
	if quote {
		b.shown[len(b.shown)-1] = `"` + unquoted(text) + `"`
	}
}

// unquoted undoes the quotes that trees add because Salt splits a rule as a shell would.
func unquoted(text string) string {
	if len(text) >= 2 && (text[0] == '"' || text[0] == '\'') && text[len(text)-1] == text[0] {
		return text[1 : len(text)-1]
	}
	return text
}

// items returns a list's texts, each less a leading "!" or "not", and whether any had one.
func items(v value.Value) (texts []string, negated bool) {
	all, ok := value.AsItems(v)
	if !ok && !value.IsNone(v) {
		all = []value.Value{v}
	}
	for _, item := range all {
		text := value.String(item)
		for _, negation := range []string{"!", "not "} {
			if rest, ok := strings.CutPrefix(text, negation); ok {
				text, negated = strings.TrimSpace(rest), true
			}
		}
		texts = append(texts, text)
	}
	return texts, negated
}

// option moves an argument into the rule, if it was given.
func (b *builder) option(key, flag string) {
	if v := b.left.Delete(key); v != nil {
		b.put(key, flag, v)
	}
}

func (b *builder) put(key, flag string, v value.Value) {
	texts, negated := items(v)
	if negated {
		b.add("!")
	}
	text := strings.Join(texts, ",")
	if unquoted(text) != text {
		b.text(flag, text, true)
		return
	}
	words := strings.Fields(text) // such as the two of --tcp-flags
	b.fail(kit.Operand(key, words...))
	b.add(flag)
	b.add(words...)
}

func (b *builder) load(module string) {
	for i := 1; i < len(b.words); i++ {
		if b.words[i-1] == "-m" && b.words[i] == module {
			return
		}
	}
	b.add("-m", module)
}

// extension is option for one that needs a match extension.
func (b *builder) extension(module, key, flag string) {
	if b.left.Has(key) {
		b.load(module)
		b.option(key, flag)
	}
}

func (b *builder) matches() {
	modules, _ := items(b.left.Delete("match"))
	for _, module := range kit.Commas(modules...) {
		b.put("match", "-m", value.Str(module))
		if slices.Contains([]string{"pknock", "quota2", "recent"}, strings.TrimSpace(module)) {
			b.option("name_", "--name")
		}
	}
	b.option("proto", "--proto")
	if v := b.left.Delete("match-set"); v != nil {
		for _, set := range value.Listed(v) {
			b.add("-m", "set")
			b.put("match-set", "--match-set", set)
		}
	}
	b.extension("state", "connstate", "--state")
}

// rest adds the other arguments in their own order, then the jump, then the target's options.
func (b *builder) rest() {
	known := strings.Fields(targetOptions)
	var jump, ofTarget []string
	for k, v := range b.left.All() {
		switch key := value.String(k); {
		case key == "j" || key == "jump":
			jump = append(jump, key)
		case slices.Contains(known, key):
			ofTarget = append(ofTarget, key)
		default:
			b.put(key, b.flag(key), v)
		}
	}
	slices.Sort(ofTarget)
	for _, key := range append(jump, ofTarget...) {
		v := b.left.Get(key)
		if text := value.String(v); strings.ContainsFunc(text, unicode.IsSpace) && !strings.HasSuffix(key, "-set") || strings.HasSuffix(key, "log-prefix") {
			b.text(b.flag(key), text, strings.ContainsFunc(text, unicode.IsSpace))
		} else {
			b.put(key, b.flag(key), v)
		}
	}
}

// flag refuses --modprobe, which would run a program, in any of its abbreviations.
func (b *builder) flag(key string) string {
	b.fail(kit.Word(key, key))
	if key == "M" || len(key) > 1 && strings.HasPrefix("modprobe", key) || strings.Contains(key, "=") {
		b.fail(fmt.Errorf("argument '%s' is not a part of a rule", key))
	}
	if len(key) == 1 {
		return "-" + key
	}
	return "--" + key
}
