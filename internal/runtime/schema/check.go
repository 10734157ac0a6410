package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

var errNotJSON = errors.New("it is not valid JSON")

// longNumber finds a number, such as an id, that a float64 may not hold.
var longNumber = regexp.MustCompile(`[:,\[]\s*-?\d{16}`)

// Check validates a document, and returns it in a canonical form.
func (s *Schema) Check(doc []byte) ([]byte, error) {
	value, err := decode(doc)
	if err != nil {
		return nil, err
	}
	return s.validate(value)
}

// CheckAnswer is Check for a model's answer. It first repairs the slips that lose no meaning.
func (s *Schema) CheckAnswer(doc []byte) ([]byte, error) {
	value, err := decode(doc)
	if err != nil {
		return nil, err
	}
	return s.validate(repair(s.root, value))
}

// decode leaves every number as it was spelled in a document that has a long one.
func decode(doc []byte) (value any, err error) {
	if err := json.Unmarshal(doc, &value); err != nil {
		return nil, errNotJSON
	}
	if longNumber.Match(doc) {
		return jsonschema.UnmarshalJSON(bytes.NewReader(doc))
	}
	return value, nil
}

func (s *Schema) validate(value any) ([]byte, error) {
	if err := s.root.Validate(value); err != nil {
		return nil, errors.New(describe(err))
	}
	return json.Marshal(value)
}

// repair drops fields that were not asked for, reads null as empty or absent,
// and ignores the letter case of a choice.
func repair(s *jsonschema.Schema, value any) any {
	if s.Ref != nil {
		s = s.Ref
	}
	switch value := value.(type) {
	case nil:
		return emptyValue(s)
	case json.Number:
		// As in a document without a long number, 3.0 becomes 3, which an integer field can take.
		if short, err := value.Float64(); err == nil && len(value) < 16 {
			return short
		}
	case string:
		lower := strings.ToLower(strings.TrimSpace(value))
		if s.Enum != nil && slices.Contains(s.Enum.Values, any(lower)) {
			return lower
		}
	case []any:
		if items := itemSchema(s); items != nil {
			for i := range value {
				value[i] = repair(items, value[i])
			}
		}
	case map[string]any:
		for name, field := range value {
			property := s.Properties[name]
			if property != nil && (field != nil || slices.Contains(s.Required, name)) {
				value[name] = repair(property, field)
			} else if s.Properties != nil {
				delete(value, name)
			}
		}
	}
	return value
}

// emptyValue returns the empty string or list if the schema allows nothing else, or nil.
func emptyValue(s *jsonschema.Schema) any {
	if s.Types == nil {
		return nil
	}
	switch strings.Join(s.Types.ToStrings(), " ") {
	case "string":
		return ""
	case "array":
		return []any{}
	}
	return nil
}

func itemSchema(s *jsonschema.Schema) *jsonschema.Schema {
	if items, ok := s.Items.(*jsonschema.Schema); ok {
		return items
	}
	return s.Items2020
}
