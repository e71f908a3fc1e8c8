package yaml

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"gopkg.in/yaml.v3"
)

// parse returns the root of the one document in text.
func parse(text string) (*yaml.Node, error) {
	if len(text) > maxValues && countSeparators(text) > maxValues {
		return nil, &Error{1, fmt.Sprintf("the YAML holds more than %d values in one piece; split it into several files", maxValues)}
	}
	root, err := decode(text)
	if err == nil {
		return root, nil
	}
	masked := mask(text)
	if masked == text {
		return nil, err
	}
	if root, err = decode(masked); err != nil {
		return nil, err
	}
	unmask(root)
	return root, nil
}

// countSeparators estimates the number of values in text without parsing it.
func countSeparators(text string) (count int) {
	for _, separator := range []string{",", ":", "- ", "-\n", "-\r", "?", "[", "{"} {
		count += strings.Count(text, separator)
	}
	return count
}

func decode(text string) (root *yaml.Node, err error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	defer func() {
		// yaml.v3 panics on some misplaced comments.
		if cause := recover(); cause != nil {
			root, err = nil, syntaxError(decoder, text, fmt.Errorf("cannot parse this YAML: %v", cause))
		}
	}()
	var first, second yaml.Node
	if err := decoder.Decode(&first); errors.Is(err, io.EOF) {
		return &yaml.Node{Kind: yaml.ScalarNode, Line: 1}, nil
	} else if err != nil {
		return nil, syntaxError(decoder, text, err)
	}
	if err := decoder.Decode(&second); err == nil {
		return nil, &Error{second.Line, "expected a single document in the stream, but found another document"}
	} else if !errors.Is(err, io.EOF) {
		return nil, syntaxError(decoder, text, err)
	}
	return first.Content[0], nil
}
