package json

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"github.com/brine/brine/render/value"
)

// Error is a fault in a JSON text.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// Load parses one JSON value. A repeated key keeps its first place and its last value.
func Load(text string) (value.Value, error) {
	// Only a whole-text check gives exact offsets. It also limits depth.
	var syntax *json.SyntaxError
	if errors.As(json.Unmarshal([]byte(text), new(json.RawMessage)), &syntax) {
		before := text[:max(syntax.Offset-1, 0)]
		return nil, &Error{Line: 1 + strings.Count(before, "\n"), Message: syntax.Error()}
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	return next(decoder)
}

func next(decoder *json.Decoder) (value.Value, error) {
	token, err := decoder.Token()
	switch token := token.(type) {
	case string:
		return value.Str(token), nil
	case bool:
		return value.Bool(token), nil
	case json.Number:
		return number(string(token)), nil
	case json.Delim:
		return container(decoder, token)
	}
	return value.None, err
}

func number(text string) value.Value {
	if n, ok := new(big.Int).SetString(text, 10); ok {
		return value.FromBig(n)
	}
	f, _ := strconv.ParseFloat(text, 64) // out of range is infinite, as in Python
	return value.Float(f)
}

func container(decoder *json.Decoder, opening json.Delim) (value.Value, error) {
	var items []value.Value
	for decoder.More() {
		item, err := next(decoder)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	_, err := decoder.Token()
	if opening == '[' {
		return value.NewList(items...), err
	}
	dict := value.NewDict(len(items) / 2)
	for i := 0; i+1 < len(items); i += 2 {
		dict.SetKey(items[i], items[i+1])
	}
	return dict, err
}
