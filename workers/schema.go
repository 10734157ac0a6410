package workers

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// schemaOf derives a closed JSON Schema from a struct. A field is required
// unless it is omitempty; its `jsonschema` tag describes it, and its `enum` tag
// lists the strings that it may hold, separated by commas. With strict, every
// field is required, as servers with structured output demand.
func schemaOf[T any](strict bool) (json.RawMessage, error) {
	s, err := jsonschema.For[T](nil)
	if err != nil {
		return nil, err
	}
	if s.Type != "object" {
		return nil, errors.New("a schema needs a struct")
	}
	refine(s, reflect.TypeFor[T](), strict)
	return json.Marshal(s)
}

// refine adds enums, and removes the nullable types that some servers refuse.
func refine(s *jsonschema.Schema, t reflect.Type, strict bool) {
	if len(s.Types) == 2 && s.Types[0] == "null" {
		s.Type, s.Types = s.Types[1], nil
	}
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if s.Items != nil {
		refine(s.Items, t.Elem(), strict)
	}
	if t.Kind() != reflect.Struct {
		return
	}
	if strict {
		s.Required = s.PropertyOrder
	}
	for _, field := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" {
			name = field.Name
		}
		if property := s.Properties[name]; property != nil {
			refine(property, field.Type, strict)
			if enum, ok := field.Tag.Lookup("enum"); ok {
				for value := range strings.SplitSeq(enum, ",") {
					property.Enum = append(property.Enum, value)
				}
			}
		}
	}
}

// validator checks documents against a schema.
type validator struct {
	schema   *jsonschema.Schema
	resolved *jsonschema.Resolved
}

func newValidator(schema json.RawMessage) (v validator, err error) {
	if err := json.Unmarshal(schema, &v.schema); err != nil {
		return v, err
	}
	v.resolved, err = v.schema.Resolve(nil)
	return v, err
}

// check validates doc, and returns it in a canonical form. A tolerant check
// first forgives the slips that lose no meaning.
func (v validator) check(doc []byte, tolerant bool) ([]byte, error) {
	var value any
	if err := json.Unmarshal(doc, &value); err != nil {
		return nil, errors.New("it is not valid JSON")
	}
	if tolerant {
		value = forgive(v.schema, value)
	}
	if err := v.resolved.Validate(value); err != nil {
		// The message names every level on the way down; the last says enough.
		text := err.Error()
		return nil, errors.New(strings.TrimPrefix(text[max(0, strings.LastIndex(text, "validating ")):], "validating "))
	}
	return json.Marshal(value)
}

// forgive drops fields that were not asked for, and reads null as empty or absent.
func forgive(s *jsonschema.Schema, value any) any {
	switch v := value.(type) {
	case nil:
		return map[string]any{"string": "", "array": []any{}}[s.Type]
	case string:
		if lower := strings.ToLower(strings.TrimSpace(v)); slices.Contains(s.Enum, any(lower)) {
			return lower
		}
	case []any:
		for i := range v {
			if s.Items != nil {
				v[i] = forgive(s.Items, v[i])
			}
		}
	case map[string]any:
		for name := range v {
			if v[name] == nil && !slices.Contains(s.Required, name) {
				delete(v, name)
			} else if property := s.Properties[name]; property != nil {
				v[name] = forgive(property, v[name])
			} else if s.Properties != nil {
				delete(v, name)
			}
		}
	}
	return value
}
