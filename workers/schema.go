package workers

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"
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

// strictly rewrites a schema as servers with structured output demand: objects
// are closed, and an optional field is required but may be null. Keys keep their order.
func strictly(schema gjson.Result) string {
	var parts []string
	if schema.IsArray() {
		for _, item := range schema.Array() {
			parts = append(parts, strictly(item))
		}
		return "[" + strings.Join(parts, ",") + "]"
	}
	if !schema.IsObject() {
		return schema.Raw
	}
	closed, required := schema.Get("properties").Exists(), schema.Get("required").Array()
	for key, value := range schema.ForEach {
		text := value.Raw
		switch key.Str {
		case "required", "additionalProperties":
			if closed {
				continue
			}
		case "items", "anyOf", "oneOf", "allOf":
			text = strictly(value)
		case "properties", "$defs", "definitions":
			var names, members []string
			for name, sub := range value.ForEach {
				member := strictly(sub)
				if key.Str == "properties" && !slices.ContainsFunc(required, func(r gjson.Result) bool { return r.Str == name.Str }) {
					member = `{"anyOf":[` + member + `,{"type":"null"}]}`
				}
				names, members = append(names, name.Raw), append(members, name.Raw+":"+member)
			}
			if text = "{" + strings.Join(members, ",") + "}"; key.Str == "properties" {
				text += `,"required":[` + strings.Join(names, ",") + `],"additionalProperties":false`
			}
		}
		parts = append(parts, key.Raw+":"+text)
	}
	return "{" + strings.Join(parts, ",") + "}"
}

// validator checks documents against a schema.
type validator struct {
	schema   *jsonschema.Schema
	resolved *jsonschema.Resolved
}

// newValidator reads draft-07 and 2020-12. Of a schema that it cannot apply, as
// one with a remote $ref or a pattern that looks ahead, it checks only for an object.
func newValidator(schema json.RawMessage) (validator, error) {
	if !gjson.ValidBytes(schema) || !gjson.ParseBytes(schema).IsObject() {
		return validator{}, errors.New("its schema is not a JSON object")
	}
	v, err := compile(schema)
	if err != nil {
		return compile([]byte(`{"type":"object"}`))
	}
	return v, nil
}

func compile(schema json.RawMessage) (v validator, err error) {
	if err := json.Unmarshal(schema, &v.schema); err != nil {
		return v, err
	}
	if v.schema.Schema = ""; strings.Contains(gjson.GetBytes(schema, "$schema").Str, "draft-0") {
		v.schema.Schema = "http://json-schema.org/draft-07/schema#"
	}
	v.resolved, err = v.schema.Resolve(nil)
	return v, err
}

// longNumber finds a number, such as an id, that a float64 may not hold.
var longNumber = regexp.MustCompile(`[:,\[]\s*-?\d{16}`)

// check validates doc, and returns it in a canonical form. A tolerant check
// first forgives the slips that lose no meaning.
func (v validator) check(doc []byte, tolerant bool) ([]byte, error) {
	var value any
	if err := json.Unmarshal(doc, &value); err != nil {
		return nil, errors.New("it is not valid JSON")
	}
	if tolerant {
		value = v.forgive(v.schema, value)
	}
	if err := v.resolved.Validate(value); err != nil {
		// The message names every level on the way down; the last says enough.
		text := err.Error()
		return nil, errors.New(strings.TrimPrefix(text[max(0, strings.LastIndex(text, "validating ")):], "validating "))
	}
	if !tolerant && longNumber.Match(doc) {
		dec := json.NewDecoder(bytes.NewReader(doc))
		dec.UseNumber()
		_ = dec.Decode(&value) // it is valid
	}
	return json.Marshal(value)
}

// forgive drops fields that were not asked for, and reads null as empty or absent.
func (v validator) forgive(s *jsonschema.Schema, value any) any {
	if name := path.Base(s.Ref); s.Ref != "" {
		s = cmp.Or(v.schema.Defs[name], v.schema.Definitions[name], s)
	}
	switch value := value.(type) {
	case nil:
		return map[string]any{"string": "", "array": []any{}}[s.Type]
	case string:
		if lower := strings.ToLower(strings.TrimSpace(value)); slices.Contains(s.Enum, any(lower)) {
			return lower
		}
	case []any:
		for i := range value {
			if s.Items != nil {
				value[i] = v.forgive(s.Items, value[i])
			}
		}
	case map[string]any:
		for name := range value {
			if property := s.Properties[name]; property != nil && (value[name] != nil || slices.Contains(s.Required, name)) {
				value[name] = v.forgive(property, value[name])
			} else if s.Properties != nil {
				delete(value, name)
			}
		}
	}
	return value
}
