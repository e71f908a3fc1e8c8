package yaml

import "unicode/utf8"

// page is the text being written, and where on its last line the writing stands.
type page struct {
	buf           []byte
	width, column int
	// spaced means that a token may follow with no space before it.
	spaced bool
	// indenting means that the line holds only indentation and bullets so far.
	indenting bool
}

func newPage(width int) page { return page{width: width, spaced: true, indenting: true} }

func (p *page) full() bool      { return len(p.buf) > maxOutputBytes }
func (p *page) pastWidth() bool { return p.column > p.width }

func (p *page) write(text string) {
	p.buf = append(p.buf, text...)
	p.column += utf8.RuneCountInString(text)
	p.spaced, p.indenting = false, false
}

func (p *page) writeRune(r rune) {
	p.buf = utf8.AppendRune(p.buf, r)
	p.column++
	p.spaced, p.indenting = false, false
}

// token writes text apart from what came before.
func (p *page) token(text string) {
	if !p.spaced {
		p.write(" ")
	}
	p.write(text)
}

// bullet writes a token after which a block collection may start on the same line.
func (p *page) bullet(text string) {
	indenting := p.indenting
	p.token(text)
	p.indenting = indenting
}

func (p *page) lineBreak(r rune) {
	p.buf = utf8.AppendRune(p.buf, r)
	p.column, p.spaced, p.indenting = 0, true, true
}

// startLine moves to column indent, on a new line unless this one can still reach it.
func (p *page) startLine(indent int) {
	if !p.indenting || p.column > indent || p.column == indent && !p.spaced {
		p.lineBreak('\n')
	}
	for ; p.column < indent && !p.full(); p.column++ {
		p.buf = append(p.buf, ' ')
	}
	p.spaced = true
}
