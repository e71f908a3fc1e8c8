package syntax

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/nikolalohinski/gonja/v2/config"
	"github.com/nikolalohinski/gonja/v2/tokens"
)

// Options are the settings of Salt's jinja_env. An empty string means Jinja's default.
type Options struct {
	BlockStart, BlockEnd       string
	VariableStart, VariableEnd string
	CommentStart, CommentEnd   string
	LineStatementPrefix        string
	LineCommentPrefix          string
	NewlineSequence            string
	TrimBlocks, LstripBlocks   bool
	KeepTrailingNewline        bool
}

type kind uint8

const (
	endOfFile kind = iota
	text
	printStart
	tagStart
	tagEnd
	word
	number
	quoted
	operator
)

type token struct {
	text string
	line int32
	kind kind
}

// lexer adapts gonja's tokens to Jinja's. It trusts gonja for where tokens
// start, and reads what they say from the source.
type lexer struct {
	Options
	source   string
	config   config.Config
	stream   *tokens.Stream
	tokens   []token
	inRaw    bool
	textEnd  int                 // where the last text ended
	trimNext func(string) string // what the last tag takes from the text after it
}

func lex(source string, o Options) []token {
	if !o.KeepTrailingNewline {
		source = strings.TrimSuffix(source, "\n")
	}
	l := lexer{Options: o, source: source, textEnd: -1, config: config.Config{
		BlockStartString: cmp.Or(o.BlockStart, "{%"), BlockEndString: cmp.Or(o.BlockEnd, "%}"),
		VariableStartString: cmp.Or(o.VariableStart, "{{"), VariableEndString: cmp.Or(o.VariableEnd, "}}"),
		CommentStartString: cmp.Or(o.CommentStart, "{#"), CommentEndString: cmp.Or(o.CommentEnd, "#}"),
		LineStatementPrefix: o.LineStatementPrefix, LineCommentPrefix: o.LineCommentPrefix,
		KeepTrailingNewline: true,
	}}
	if o.LineStatementPrefix != "" {
		checkLineLengths(source)
	}
	opens := func(mark string) bool { return mark != "" && strings.Contains(source, mark) }
	if c := &l.config; source != "" && !slices.ContainsFunc([]string{
		c.BlockStartString, c.VariableStartString, c.CommentStartString, c.LineStatementPrefix, c.LineCommentPrefix,
	}, opens) {
		// Most SLS files hold no tag, and gonja compiles two patterns before it reads a byte.
		l.add(text, source, 1)
		l.add(endOfFile, "", 1+strings.Count(source, "\n"))
		return l.tokens
	}
	// gonja never closes a string that ends in an escaped backslash.
	l.stream = tokens.LexAll(strings.ReplaceAll(source, `\\`, "??"), &l.config)
	l.tokens = make([]token, 0, min(len(source)/6, 1<<14)+4)
	for !l.stream.EOF() {
		switch t := l.next(); t.Type {
		case tokens.Data:
			l.text(t)
		case tokens.CommentBegin:
			l.comment(t)
		default:
			l.tag(t)
		}
	}
	l.add(endOfFile, "", l.stream.Current().Line)
	return l.tokens
}

// checkLineLengths bounds gonja's search for the end of the line at each token of a line statement.
func checkLineLengths(source string) {
	number := 0
	for line := range strings.Lines(source) {
		if number++; len(line) > maxLine {
			fail(number, "with line statements on, a line may have at most %d KB", maxLine>>10)
		}
	}
}

func (l *lexer) next() *tokens.Token {
	t := l.stream.Current()
	if t.Type == tokens.EOF {
		fail(t.Line, "the template ends inside a tag")
	}
	if t.Type == tokens.Error {
		l.refuse(t)
	}
	return l.stream.Next()
}

func (l *lexer) refuse(t *tokens.Token) {
	line := 1 + strings.Count(l.source[:min(t.Pos, len(l.source))], "\n")
	if t.Pos < len(l.source) || t.Val == "unclosed comment" {
		fail(line, "%s", strings.ToLower(strings.Replace(t.Val, "raw closing controlStructure", "endraw", 1)))
	}
	if len(l.tokens) > 0 {
		line = int(l.tokens[len(l.tokens)-1].line)
	}
	fail(line, "the template ends with a quote, bracket or tag still open")
}

func (l *lexer) add(k kind, s string, line int) {
	if len(l.tokens) > maxTokens {
		fail(line, "the template has more than %d tokens", maxTokens)
	}
	l.tokens = append(l.tokens, token{s, int32(line), k})
}

func (l *lexer) text(t *tokens.Token) {
	l.textEnd = t.Pos + len(t.Val)
	whole := l.source[t.Pos:l.textEnd]
	kept := whole
	if l.trimNext != nil {
		kept = l.trimNext(whole)
	}
	l.trimNext = nil
	l.add(text, kept, t.Line+strings.Count(whole[:len(whole)-len(kept)], "\n"))
}

func (l *lexer) comment(start *tokens.Token) {
	l.trimBefore(start, start.Val[len(l.config.CommentStartString):], true)
	end := l.next()
	if end.Type == tokens.Data {
		end = l.next()
	}
	l.trimAfter(strings.TrimSuffix(end.Val, l.config.CommentEndString), true)
}

func (l *lexer) tag(start *tokens.Token) {
	isBlock := start.Type == tokens.BlockBegin
	opening, closing, k := l.config.VariableStartString, l.config.VariableEndString, printStart
	if isBlock {
		opening, closing, k = l.config.BlockStartString, l.config.BlockEndString, tagStart
	}
	sign, delimited := strings.CutPrefix(start.Val, opening)
	if delimited {
		l.trimBefore(start, sign, isBlock)
	}
	first := len(l.tokens)
	l.add(k, opening, start.Line)
	if t := l.stream.Current(); !isBlock && t.Type == tokens.Addition && t.Pos == start.Pos+len(opening) {
		l.next() // the sign of {{+
	}
	end := l.next()
	for ; end.Type != tokens.BlockEnd && end.Type != tokens.VariableEnd; end = l.next() {
		l.piece(end)
	}
	l.add(tagEnd, closing, end.Line)
	if delimited {
		l.trimAfter(l.closingSign(end, closing), isBlock)
	} else {
		l.trimNext = trimBlankLines
	}
	if tag := l.tokens[first:]; isBlock && len(tag) == 3 {
		l.dropRaw(first, tag[1].text)
	}
}

func (l *lexer) closingSign(end *tokens.Token, closing string) string {
	sign := strings.TrimSpace(strings.TrimSuffix(end.Val, closing))
	if sign != "" && sign != "-" && sign != "+" {
		fail(end.Line, "unexpected '%s'", sign)
	}
	return sign
}

// dropRaw removes the tags around a raw block, whose inside is already text.
func (l *lexer) dropRaw(first int, name string) {
	if name != "raw" && (name != "endraw" || !l.inRaw) {
		return
	}
	if name == "raw" && l.tokens[first].line != l.tokens[first+2].line {
		fail(int(l.tokens[first].line), "write the raw tag on one line") // gonja did not see it
	}
	l.tokens, l.inRaw = l.tokens[:first], name == "raw"
	if l.inRaw && l.trimNext != nil && l.trimNext(" ") != "" {
		l.trimNext = nil // trim_blocks does not reach into a raw block
	}
}

// piece adds one token from inside a tag.
func (l *lexer) piece(t *tokens.Token) {
	following := l.stream.Current()
	if l.stream.End() {
		l.next()
	}
	s := strings.TrimSpace(l.source[t.Pos:following.Pos])
	first, _ := utf8.DecodeRuneInString(s)
	switch {
	case s == "":
	case first == '"' || first == '\'':
		if len(s) < 2 || s[len(s)-1] != s[0] {
			fail(t.Line, "unexpected character after a string")
		}
		l.add(quoted, s[1:len(s)-1], t.Line)
	case first >= '0' && first <= '9':
		l.number(s, t.Line)
	case isWordRune(first):
		if i := strings.IndexFunc(s, func(r rune) bool { return !isWordRune(r) }); i >= 0 {
			fail(t.Line, "unexpected '%s'", strings.TrimSpace(s[i:]))
		}
		l.add(word, s, t.Line)
	default:
		l.add(operator, s, t.Line)
	}
}

// number splits what gonja reads as one float in m.1.0 and in 1.5.real.
func (l *lexer) number(s string, line int) {
	dot := -1
	if last := l.tokens[len(l.tokens)-1]; last.kind == operator && last.text == "." {
		dot = strings.IndexByte(s, '.')
	} else if strings.HasSuffix(s, ".") {
		dot = len(s) - 1
	}
	if dot < 0 {
		l.add(number, s, line)
		return
	}
	l.add(number, s[:dot], line)
	l.add(operator, ".", line)
	if rest := s[dot+1:]; rest != "" {
		l.number(rest, line)
	}
}

func (l *lexer) trimBefore(start *tokens.Token, sign string, isBlock bool) {
	l.trimNext = nil
	if l.textEnd != start.Pos {
		return
	}
	last := &l.tokens[len(l.tokens)-1]
	if sign == "-" {
		last.text = strings.TrimRightFunc(last.text, unicode.IsSpace)
	} else if sign == "" && isBlock && l.LstripBlocks {
		indent := last.text[strings.LastIndexByte(last.text, '\n')+1:]
		at := start.Pos - len(indent)
		if strings.TrimSpace(indent) == "" && (at == 0 || l.source[at-1] == '\n') {
			last.text = strings.TrimSuffix(last.text, indent)
		}
	}
}

func (l *lexer) trimAfter(sign string, isBlock bool) {
	if sign == "-" {
		l.trimNext = trimSpace
	} else if sign == "" && isBlock && l.TrimBlocks {
		l.trimNext = trimNewline
	}
}

func trimSpace(s string) string   { return strings.TrimLeftFunc(s, unicode.IsSpace) }
func trimNewline(s string) string { return strings.TrimPrefix(s, "\n") }

func trimBlankLines(s string) string {
	return s[strings.LastIndexByte(s[:len(s)-len(trimSpace(s))], '\n')+1:]
}

func isWordRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
