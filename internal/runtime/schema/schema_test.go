package schema_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/foray/foray/internal/runtime/schema"
)

const (
	draft4 = `"$schema": "http://json-schema.org/draft-04/schema#",`
	draft7 = `"$schema": "http://json-schema.org/draft-07/schema#",`
)

// object returns the schema of an object with the one property v. The keywords end with a comma.
func object(keywords, property string) []byte {
	return fmt.Appendf(nil, `{%s "type": "object", "properties": {"v": %s}}`, keywords, property)
}

func mustCompile(t *testing.T, text []byte) *schema.Schema {
	t.Helper()
	s, err := schema.Compile(text)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestSchemasThatServersSendAreApplied(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ keywords, property, good, bad string }{
		"definitions": {
			draft7 + `"definitions": {"n": {"type": "integer"}},`, `{"$ref": "#/definitions/n"}`, `1`, `"1"`,
		},
		"$defs":              {`"$defs": {"L[int]": {"type": "array"}},`, `{"$ref": "#/$defs/L[int]"}`, `[]`, `1`},
		"recursion":          {``, `{"$ref": "#"}`, `{"v": {}}`, `{"v": 1}`},
		"look-ahead":         {draft7, `{"pattern": "^(?!\\.)(?!.*\\.\\.)[\\w.'+\\-]+@\\w+$"}`, `"a.b@c"`, `"a..b@c"`},
		"look-behind":        {``, `{"pattern": "^\\p{L}+(?<!é)$"}`, `"état"`, `"été"`},
		"back-reference":     {``, `{"pattern": "^(\\u0061)\\1$"}`, `"aa"`, `"ab"`},
		"Python's group":     {``, `{"pattern": "^(?P<year>\\d{4})$"}`, `"2026"`, `"26"`},
		"format":             {draft7, `{"type": "string", "format": "uri"}`, `"acme.example"`, `1`},
		"unknown format":     {``, `{"type": "integer", "format": "uint32", "nullable": true}`, `1`, `1.5`},
		"draft 4's bound":    {draft4, `{"minimum": 0, "exclusiveMinimum": true}`, `1`, `0`},
		"tuple, no draft":    {``, `{"items": [{"type": "string"}, {"type": "number"}]}`, `["a", 1]`, `[1, "a"]`},
		"tuple of 2020":      {``, `{"prefixItems": [{"type": "string"}]}`, `["a"]`, `[1]`},
		"unset keywords":     {`"required": null,`, `{"type": "string", "description": null}`, `"a"`, `1`},
		"null as a constant": {``, `{"const": null}`, `null`, `1`},
		"a field, format":    {``, `{"properties": {"format": {"enum": ["csv"]}}}`, `{"format": "csv"}`, `{"format": "x"}`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := mustCompile(t, object(c.keywords, c.property))
			if _, err := s.Check([]byte(`{"v": ` + c.good + `}`)); err != nil {
				t.Errorf("%s is refused: %v", c.good, err)
			}
			if _, err := s.Check([]byte(`{"v": ` + c.bad + `}`)); err == nil || !strings.Contains(err.Error(), "'/v") {
				t.Errorf("%s gives %v, want an error that names v", c.bad, err)
			}
		})
	}
}

func TestASchemaThatDoesNotCompileIsAnError(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "other.json")
	if err := os.WriteFile(file, []byte(`{"type": "string"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for property, cause := range map[string]string{
		`{"type": "text"}`:          "/properties/v/type",
		`{"minimum": "one"}`:        "/properties/v/minimum",
		`{"pattern": "(a"}`:         "/properties/v/pattern",
		`{"$ref": "#/$defs/gone"}`:  "#/$defs/gone",
		`{"type": "string"`:         "not a JSON object",
		`{"$ref": "urn:acme:user"}`: "only references within the schema",
		fmt.Sprintf(`{"$ref": %q}`, "file://"+filepath.ToSlash(file)): "only references within the schema",
	} {
		_, err := schema.Compile(object("", property))
		if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s gives %v, want one line with %q", property, err, cause)
		}
	}
}

func TestAFaultAlwaysGetsTheSameWords(t *testing.T) {
	t.Parallel()
	s := mustCompile(t, []byte(`{"additionalProperties": false,
		"properties": {"a": {"type": "string"}, "b": {"type": "string"}, "c": {"type": "string"}}}`))
	const want = "additional properties 'x', 'y', 'z' not allowed; at '/a': got number, want string; " +
		"at '/b': got number, want string; and 1 more"
	for range 20 {
		_, err := s.Check([]byte(`{"z": 1, "y": 1, "x": 1, "c": 1, "b": 1, "a": 1}`))
		if err == nil || err.Error() != want {
			t.Fatalf("got %v, want %s", err, want)
		}
	}
}

func TestCheckKeepsEveryDigitAndOrdersFields(t *testing.T) {
	t.Parallel()
	got, err := mustCompile(t, object("", `{"type": "integer"}`)).Check([]byte(`{"v": 9007199254740993, "a": true}`))
	if want := `{"a":true,"v":9007199254740993}`; string(got) != want {
		t.Errorf("got %s and %v, want %s", got, err, want)
	}
}

func TestAnAnswerIsRepaired(t *testing.T) {
	t.Parallel()
	s := mustCompile(t, object(`"$defs": {"row": {"required": ["text", "list"], "properties": {
		"text": {"type": "string"}, "list": {"type": "array"}, "size": {"enum": ["big"]}, "note": {"type": "string"}}}},`,
		`{"items": {"$ref": "#/$defs/row"}}`))
	got, err := s.CheckAnswer([]byte(`{"v": [{"text": null, "list": null, "size": " Big", "note": null}], "extra": 1}`))
	if want := `{"v":[{"list":[],"size":"big","text":""}]}`; string(got) != want {
		t.Errorf("got %s and %v, want %s", got, err, want)
	}
}

func TestAnAnswerKeepsEveryDigit(t *testing.T) {
	t.Parallel()
	s := mustCompile(t, object("", `{"items": {"type": "integer"}}`))
	got, err := s.CheckAnswer([]byte(`{"v": [9007199254740993, 12345678901234567890123, 3.0]}`))
	if want := `{"v":[9007199254740993,12345678901234567890123,3]}`; string(got) != want {
		t.Errorf("got %s and %v, want %s", got, err, want)
	}
}
