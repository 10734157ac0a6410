package web

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/foray/foray/internal/output/display"
)

// maxDataDepth bounds the nesting of lists on a page. What lies deeper stays JSON.
const maxDataDepth = 8

// datum is a JSON value laid out for a reader: a text, or a list of others, which in an object have names.
type datum struct {
	Name, Text string
	Items      []datum
}

// dataOf lays out a JSON text in its own order, and leaves any other text as it is.
func dataOf(doc string) datum {
	if !json.Valid([]byte(doc)) {
		return datum{Text: display.Visible(doc)}
	}
	return readDatum(json.RawMessage(strings.TrimSpace(doc)), 0)
}

// readDatum takes valid JSON, so decoding cannot fail.
func readDatum(doc json.RawMessage, depth int) (d datum) {
	isObject := doc[0] == '{'
	switch {
	case doc[0] == '"':
		_ = json.Unmarshal(doc, &d.Text)
		return datum{Text: display.Visible(d.Text)}
	case !isObject && doc[0] != '[' || depth == maxDataDepth:
		words := map[string]string{"true": "Yes", "false": "No", "null": "None"}
		return datum{Text: cmp.Or(words[string(doc)], display.Visible(string(doc)))}
	}
	items := json.NewDecoder(bytes.NewReader(doc))
	_, _ = items.Token()
	for items.More() {
		name := ""
		if isObject {
			key, _ := items.Token()
			name = label(display.Visible(fmt.Sprint(key)))
		}
		var value json.RawMessage
		_ = items.Decode(&value)
		item := readDatum(value, depth+1)
		item.Name = name
		d.Items = append(d.Items, item)
	}
	if d.Items == nil {
		d.Text = "None"
	}
	return d
}

// Gist is all the texts on a line.
func (d datum) Gist() string {
	texts := []string{d.Text}
	for _, item := range d.Items {
		texts = append(texts, item.Gist())
	}
	return display.Join(" · ", texts...)
}
